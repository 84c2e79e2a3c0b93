// Collected C++ objects that point to one another in cycles, and are never deleted.
//
//     c++ graph.cpp -lgctba $(pkg-config --cflags --libs tansu)
#include <gc/gc_allocator.h>
#include <gc/gc_cpp.h>

#include <iostream>
#include <vector>

// `new City` is collected. The vector needs gc_allocator, or its pointers would
// lie in malloc's memory, where the collector does not look.
struct City : gc {
  int number;
  std::vector<City *, gc_allocator<City *>> roads;

  explicit City(int number) : number(number) {}
};

static City *build_ring(int size) {
  City *first = new City(1);
  City *last = first;
  for (int number = 2; number <= size; number++) {
    last->roads.push_back(new City(number));
    last = last->roads.front();
  }
  last->roads.push_back(first);
  return first;
}

int main() {
  GC_INIT();

  City *home = build_ring(1000);
  for (int i = 0; i < 1000; i++)
    build_ring(1000);

  long sum = home->number;
  for (City *city = home->roads.front(); city != home; city = city->roads.front())
    sum += city->number;
  std::cout << "the cities of the first ring add up to " << sum << '\n';
}
