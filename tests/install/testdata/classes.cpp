// The C++ interface. REPLACES_NEW says that libgccpp is linked.
#include <gc/gc_allocator.h>
#include <gc/gc_cpp.h>
#include <gc/gc_inline.h>
#include <gc/gc_mark.h>

#include <map>
#include <memory>
#include <stdexcept>
#include <utility>
#include <vector>

#include "check.h"

namespace {

// A stale word may keep a few dead objects, so the cases ask only that most go.
constexpr int MANY = 1000;
constexpr int MOST = MANY * 9 / 10;

int destroyed;

struct Counted : gc_cleanup {
  int value;
  explicit Counted(int value = 0) : value(value) {}
  ~Counted() override {
    value = -1;
    destroyed++;
  }
};

void collect() {
  for (int i = 0; i < 3; i++) {
    clear_stack();
    GC_gcollect();
    GC_invoke_finalizers();
  }
}

template <class Action> NOINLINE void repeat(Action action) {
  for (int i = 0; i < MANY; i++)
    action(i);
}

int kind_of(const void *object) {
  return GC_get_kind_and_size(GC_base(const_cast<void *>(object)), nullptr);
}

template <class Exception, class Action> bool throws(Action action) {
  try {
    action();
  } catch (const Exception &) {
    return true;
  }
  return false;
}

// Whether objects live on when only the holder points to them.
template <class Holder> void check_keeps_alive(Holder &holder) {
  repeat([&](int i) { holder[i] = new Counted(i); });
  collect();
  CHECK_EQ(destroyed, 0);
  repeat([&](int i) { CHECK_EQ(holder[i]->value, i); });
}

struct Link : gc {
  Link *next = nullptr;
  Counted *payload = new Counted;
};

} // namespace

CASE(gc_objects_are_scanned_and_collected) {
  Link *list = nullptr;
  repeat([&](int) {
    Link *link = new Link;
    link->next = list;
    list = link;
  });
  collect();
  CHECK_EQ(destroyed, 0);
  for (Link *link = list; link != nullptr;)
    link = std::exchange(link->next, nullptr);
  collect();
  CHECK_GE(destroyed, MOST);
}

CASE(placements_choose_the_kind) {
  struct Plain : gc {};
  int uncollectable = kind_of(GC_MALLOC_UNCOLLECTABLE(8));
  CHECK_EQ(kind_of(new Plain), GC_I_NORMAL);
  CHECK_EQ(kind_of(new Plain[3]), GC_I_NORMAL);
  CHECK_EQ(kind_of(new (PointerFreeGC) Plain), GC_I_PTRFREE);
  CHECK_EQ(kind_of(new (NoGC) Plain), uncollectable);
  CHECK_EQ(kind_of(new (GC) long), GC_I_NORMAL);
  CHECK_EQ(kind_of(new (PointerFreeGC) long[3]), GC_I_PTRFREE);
  CHECK_EQ(kind_of(new (NoGC) long), uncollectable);
}

CASE(deleted_and_automatic_objects_are_destroyed_once) {
  repeat([](int) { delete new Counted; });
  repeat([](int) { Counted automatic; });
  collect();
  CHECK_EQ(destroyed, 2 * MANY);
}

CASE(cleanup_finds_a_base_at_an_offset) {
  struct First {
    virtual ~First() = default;
    long padding[5] = {};
  };
  struct Both : First, Counted {
    Counted member;
  };
  repeat([](int) { new Both; });
  collect();
  CHECK_GE(destroyed, 2 * MOST);
  CHECK_LE(destroyed, 2 * MANY);
}

CASE(placement_new_takes_a_cleanup_function) {
  GCCleanUpFunc add = [](void *object, void *sum) { *static_cast<int *>(sum) += *static_cast<int *>(object); };
  repeat([&](int) { new (GC, add, &destroyed) int(1); });
  collect();
  CHECK_GE(destroyed, MOST);
}

CASE(gc_allocator_keeps_elements_alive) {
  std::map<int, Counted *, std::less<int>, gc_allocator<std::pair<const int, Counted *>>> table;
  check_keeps_alive(table);
}

CASE(gc_allocator_ignore_off_page_keeps_elements_alive) {
  std::vector<Counted *, gc_allocator_ignore_off_page<Counted *>> row(MANY);
  check_keeps_alive(row);
}

CASE(gc_allocator_does_not_scan_numbers) {
  CHECK_EQ(kind_of(gc_allocator<double>().allocate(9)), GC_I_PTRFREE);
  CHECK_EQ(kind_of(gc_allocator<double *>().allocate(9)), GC_I_NORMAL);
}

CASE(traceable_allocator_is_a_root_until_freed) {
  using Row = std::vector<Counted *, traceable_allocator<Counted *>>;
  Row *row = new (malloc(sizeof(Row))) Row(MANY);
  check_keeps_alive(*row);
  row->~Row();
  collect();
  CHECK_GE(destroyed, MOST);
}

CASE(running_out_of_memory_throws) {
  GC_set_warn_proc(GC_ignore_warn_proc);
  static volatile size_t huge = SIZE_MAX / 4;
  CHECK(throws<std::bad_alloc>([] { KEEP_ALIVE(new (GC) char[huge]); }));
  CHECK(throws<std::bad_alloc>([] { KEEP_ALIVE(gc_allocator<char>().allocate(huge)); }));
  CHECK(throws<std::bad_alloc>([] { KEEP_ALIVE(traceable_allocator<char>().allocate(huge)); }));
}

#ifndef BOEHM_HEADERS
CASE(a_count_that_overflows_throws) {
  CHECK(throws<std::bad_alloc>([] { KEEP_ALIVE(gc_allocator<long>().allocate(SIZE_MAX / 8 + 2)); }));
}

CASE(a_constructor_that_throws_cancels_the_cleanup) {
  struct Refusing {
    Refusing() { throw std::runtime_error("refused"); }
  };
  GCCleanUpFunc count = [](void *, void *) { destroyed++; };
  repeat([&](int) { CHECK(throws<std::runtime_error>([&] { new (GC, count) Refusing; })); });
  collect();
  CHECK_EQ(destroyed, 0);
}
#endif

#ifdef REPLACES_NEW
CASE(plain_new_is_a_root_until_deleted) {
  auto row = std::make_unique<std::vector<Counted *>>(MANY);
  check_keeps_alive(*row);
  row.reset();
  collect();
  CHECK_GE(destroyed, MOST);
}
#else
CASE(plain_new_is_left_alone) {
  GC_INIT();
  CHECK(!GC_is_heap_ptr(std::make_unique<long>().get()));
}
#endif

#ifdef REPLACES_ALIGNED_NEW
CASE(aligned_new_is_a_root_until_deleted) {
  struct alignas(256) Aligned {
    Counted *slots[MANY];
  };
  auto aligned = std::make_unique<Aligned>();
  CHECK_EQ(reinterpret_cast<uintptr_t>(aligned.get()) % 256, 0);
  check_keeps_alive(aligned->slots);
  aligned.reset();
  collect();
  CHECK_GE(destroyed, MOST);
}
#endif
