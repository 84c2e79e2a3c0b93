// Instantiates the templates and operators, whose warnings show only where they are used.
#include <gc_allocator.h>
#include <gc_cpp.h>
#include <gc_inline.h>
#include <tansu.h>

#include <map>
#include <memory>
#include <string>
#include <type_traits>
#include <vector>

#ifdef GC_NAMESPACE
using namespace boehmgc;
#endif

struct Plain : gc {
  int number;
};

struct Cleaned : gc_cleanup {};

// Clients may declare what the header leaves out.
GC_DECLARE_PTRFREE(bool);
GC_DECLARE_PTRFREE(long long);

static_assert(std::is_empty<gc_allocator<int>>::value, "containers rely on empty allocators for their layout");
static_assert(!std::is_trivially_copyable<gc_allocator<int>>::value, "Boehm's allocators are passed in memory");

template <template <class> class Allocator> void fill() {
  std::vector<std::unique_ptr<int>, Allocator<std::unique_ptr<int>>> owners;
  owners.push_back(nullptr);
  std::map<int, long, std::less<int>, Allocator<std::pair<const int, long>>> table{{1, 2}};
  std::basic_string<char, std::char_traits<char>, Allocator<char>> text(100, 'x');
  Allocator<int> converted = Allocator<void>();
  converted = Allocator<int>();
  if (converted == owners.get_allocator())
    std::allocate_shared<int>(converted, 1);
}

void *allocate(void **lists) {
  fill<gc_allocator>();
  fill<gc_allocator_ignore_off_page>();
  fill<traceable_allocator>();
  delete new Plain;
  delete[] new (NoGC) Cleaned[2];
  void *object;
  GC_CONS(object, new (PointerFreeGC) char[10], ::new (GC, nullptr, nullptr) Plain, lists);
  return object;
}
