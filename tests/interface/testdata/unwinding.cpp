// C++ exceptions, and the unwinding of an exiting thread, that cross the library's frames.
#include <gc/gc.h>
#include <gc/gc_mark.h>
#include <gc/gc_typed.h>

#include <initializer_list>
#include <new>

#include "check.h"

namespace {

constexpr size_t impossible = size_t{1} << 60;

void *throw_bad_alloc(size_t) {
  throw std::bad_alloc();
}

template <typename Action> bool throws_bad_alloc(Action action) {
  try {
    KEEP_ALIVE(action());
  } catch (const std::bad_alloc &) {
    return true;
  }
  return false;
}

void init_as_nix_does() {
  GC_INIT();
  GC_allow_register_threads();
  GC_set_warn_proc(GC_ignore_warn_proc);
  GC_set_oom_fn(throw_bad_alloc);
}

void check_collects() {
  GC_word before = GC_get_gc_no();
  GC_gcollect();
  CHECK_EQ(GC_get_gc_no(), before + 1);
  CHECK(GC_malloc(16) != nullptr);
}

int finalized;

void throw_from_finalizer(void *, void *) {
  throw ++finalized;
}

struct CountsDestruction {
  int *count;
  ~CountsDestruction() {
    ++*count;
  }
};

void *exit_thread(void *result) {
  GC_pthread_exit(result);
}

void *exit_while_active(void *result) {
  return GC_call_with_gc_active(exit_thread, result);
}

void *exit_through_the_library(void *count) {
  CountsDestruction guard{static_cast<int *>(count)};
  return GC_do_blocking(exit_while_active, count);
}

} // namespace

CASE(out_of_memory_hook_may_throw_from_any_allocator) {
  init_as_nix_does();
  GC_word bitmap = 2;
  GC_descr descriptor = GC_make_descriptor(&bitmap, 2);
  CHECK(throws_bad_alloc([] { return GC_malloc(impossible); }));
  CHECK(throws_bad_alloc([] { return GC_malloc_atomic(impossible); }));
  CHECK(throws_bad_alloc([] { return GC_malloc_uncollectable(impossible); }));
  CHECK(throws_bad_alloc([] { return GC_malloc_ignore_off_page(impossible); }));
  CHECK(throws_bad_alloc([] { return GC_malloc_many(impossible); }));
  CHECK(throws_bad_alloc([] { return GC_memalign(64, impossible); }));
  CHECK(throws_bad_alloc([] { return GC_realloc(GC_malloc(8), impossible); }));
  CHECK(throws_bad_alloc([] { return GC_generic_malloc(impossible, 1); }));
  CHECK(throws_bad_alloc([] { return GC_debug_malloc(impossible, GC_EXTRAS); }));
  CHECK(throws_bad_alloc([=] { return GC_malloc_explicitly_typed(impossible, descriptor); }));
  check_collects();
}

CASE(out_of_memory_hook_may_throw_from_a_small_allocation, .not_under_stress = "fills the heap") {
  GC_set_max_heap_size(8 * MIB);
  init_as_nix_does();
  GC_disable();
  for (auto allocate : {GC_malloc, GC_malloc_atomic}) {
    for (size_t count = 0; !throws_bad_alloc([=] { return allocate(24); }); count++)
      CHECK_LT(count, MIB);
  }
  GC_enable();
  check_collects();
}

CASE(finalizer_may_throw) {
  GC_set_finalize_on_demand(1);
  GC_INIT();
  for (int i = 0; i < 100; i++)
    GC_register_finalizer(GC_malloc(16), throw_from_finalizer, nullptr, nullptr, nullptr);
  clear_stack();
  GC_gcollect();
  int caught = 0;
  while (GC_should_invoke_finalizers()) {
    try {
      GC_invoke_finalizers();
    } catch (int number) {
      CHECK_EQ(number, ++caught);
    }
  }
  CHECK_GE(caught, 90);
  check_collects();
}

CASE(exception_crosses_call_with_stack_base) {
  GC_INIT();
  CHECK(throws_bad_alloc([] {
    return GC_call_with_stack_base([](GC_stack_base *, void *) { return throw_bad_alloc(0); },
                                   nullptr);
  }));
  check_collects();
}

CASE(thread_exit_unwinds_through_blocking_calls) {
  GC_INIT();
  int destructions = 0;
  pthread_t thread;
  void *result;
  CHECK_EQ(GC_pthread_create(&thread, nullptr, exit_through_the_library, &destructions), 0);
  CHECK_EQ(GC_pthread_join(thread, &result), 0);
  CHECK_EQ(result, &destructions);
  CHECK_EQ(destructions, 1);
  check_collects();
}
