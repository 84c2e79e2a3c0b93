// libgccpp: the global operator new allocates uncollectable memory, so that
// ordinary C++ objects keep collected ones alive. The nothrow forms of the C++
// library call these.
#include <gc/gc_cpp.h>

#include <cstdint>
#include <new>

void *operator new(size_t size) {
  return GC_allocate_placed(size, NoGC);
}

void *operator new[](size_t size) {
  return GC_allocate_placed(size, NoGC);
}

void operator delete(void *object) noexcept {
  GC_free(object);
}

void operator delete[](void *object) noexcept {
  GC_free(object);
}

void operator delete(void *object, size_t) noexcept {
  GC_free(object);
}

void operator delete[](void *object, size_t) noexcept {
  GC_free(object);
}

// There is no aligned uncollectable allocation, so an over-aligned object lies
// inside a larger one, which GC_base finds again.
void *operator new(size_t size, std::align_val_t alignment) {
  auto slack = static_cast<size_t>(alignment);
  if (size > SIZE_MAX - slack)
    GC_throw_bad_alloc();
  auto base = reinterpret_cast<uintptr_t>(GC_allocate_placed(size + slack, NoGC));
  return reinterpret_cast<void *>((base + slack - 1) & ~(slack - 1));
}

void *operator new[](size_t size, std::align_val_t alignment) {
  return operator new(size, alignment);
}

void operator delete(void *object, std::align_val_t) noexcept {
  GC_free(GC_base(object));
}

void operator delete[](void *object, std::align_val_t alignment) noexcept {
  operator delete(object, alignment);
}

void operator delete(void *object, size_t, std::align_val_t alignment) noexcept {
  operator delete(object, alignment);
}

void operator delete[](void *object, size_t, std::align_val_t alignment) noexcept {
  operator delete(object, alignment);
}
