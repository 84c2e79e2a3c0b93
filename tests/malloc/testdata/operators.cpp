// C++'s new and delete, which reach malloc through libstdc++. The same cases run on glibc.
#include "blocks.h"

#include <map>
#include <memory>
#include <new>
#include <set>
#include <stdexcept>
#include <string>
#include <vector>

static volatile size_t too_much = size_t{1} << 47;

struct alignas(256) Aligned {
  char bytes[300];
};

CASE(alignment_is_honoured) {
  for (size_t count = 1; count < 500; count *= 3) {
    auto one = std::make_unique<Aligned>();
    auto many = std::make_unique<Aligned[]>(count);
    CHECK_EQ(~hide(one.get()) % alignof(Aligned), 0);
    CHECK_EQ(~hide(many.get()) % alignof(Aligned), 0);
  }
}

static bool throws_bad_alloc(void *(*allocate)()) {
  try {
    KEEP_ALIVE(allocate());
  } catch (const std::bad_alloc &) {
    return true;
  }
  return false;
}

CASE(failure_throws) {
  CHECK(throws_bad_alloc([] { return operator new(too_much); }));
  CHECK(throws_bad_alloc([] { return operator new[](too_much, std::align_val_t{PAGE}); }));
  CHECK_EQ(operator new(too_much, std::nothrow), nullptr);
}

CASE(failure_calls_the_new_handler) {
  static int calls;
  std::set_new_handler([] {
    if (++calls == 3)
      std::set_new_handler(nullptr);
  });
  CHECK(throws_bad_alloc([] { return operator new(too_much); }));
  CHECK_EQ(calls, 3);
}

CASE(containers_survive, .tansu_only = "collects") {
  auto text = [](int i) { return std::string(20 + i % 100, 'a' + i % 26); };
  std::map<int, std::vector<std::string>> table;
  // The pointer to such an array is past the count at the start of its block.
  auto strings = std::make_unique<std::string[]>(1000);
  for (int i = 0; i < 1000; i++)
    table[i % 100].push_back(strings[i] = text(i));
  await_collection();
  for (int i = 0; i < 1000; i++)
    CHECK(table[i % 100][i / 100] == text(i) && strings[i] == text(i));
}

CASE(exception_in_flight_survives, .tansu_only = "collects") {
  struct CollectsOnUnwinding {
    ~CollectsOnUnwinding() { await_collection(); }
  };
  try {
    CollectsOnUnwinding guard;
    throw std::runtime_error(std::string(60, 'x'));
  } catch (const std::runtime_error &error) {
    CHECK(error.what() == std::string(60, 'x'));
  }
}

CASE(shared_pointer_cycles_are_reclaimed, .tansu_only = "collects") {
  struct Node {
    std::shared_ptr<Node> other;
    char payload[1000];
  };
  std::set<hidden_pointer> seen;
  for (bool is_fresh = true; is_fresh;) {
    CHECK_LT(seen.size(), 100000);
    auto node = std::make_shared<Node>();
    node->other = std::make_shared<Node>();
    node->other->other = node;
    is_fresh = seen.insert(hide(node.get())).second;
  }
}
