/* Collected objects in C++.
 *
 *     class Node : public gc { ... };          // new Node is collected
 *     class File : public gc_cleanup { ... };  // and its destructor runs first
 *     int *counts = new (PointerFreeGC) int[100];
 *
 * Link with -lgctba, or with -lgccpp, which also makes the plain operator new
 * allocate memory that is scanned but never collected.
 *
 *   GC_NAMESPACE             put the names in namespace boehmgc
 *   GC_NAME_CONFLICT         do not define GC, the short form of UseGC
 *   GC_ATOMIC_UNCOLLECTABLE  define PointerFreeNoGC
 *   GC_INCLUDE_NEW           throw std::bad_alloc from here, with no library
 *   GC_NEW_ABORTS_ON_OOM     abort instead of throwing, with no library */
#ifndef GC_CPP_H
#define GC_CPP_H

#include "gc.h"

#ifdef GC_INCLUDE_NEW
#include <new>
#endif

#if defined(GC_NEW_ABORTS_ON_OOM) || defined(_LIBCPP_NO_EXCEPTIONS)
#define GC_OP_NEW_FAIL() GC_abort_on_oom()
#elif defined(GC_INCLUDE_NEW)
#define GC_OP_NEW_FAIL() throw std::bad_alloc()
#else
GC_API void GC_throw_bad_alloc();
#define GC_OP_NEW_FAIL() GC_throw_bad_alloc()
#endif

#define GC_OP_NEW_OOM_CHECK(object) \
  do {                              \
    if (!(object))                  \
      GC_OP_NEW_FAIL();             \
  } while (0)

/* Clients test or use these when they write operators of their own. */
#if !defined(GC_NO_OPERATOR_NEW_ARRAY) && !defined(GC_OPERATOR_NEW_ARRAY)
#define GC_OPERATOR_NEW_ARRAY
#endif
#define GC_PLACEMENT_DELETE
#define GC_DECL_NEW_THROW
#define GC_cdecl GC_CALLBACK

#ifdef GC_NAMESPACE
#define GC_NS_QUALIFY(name) boehmgc::name
namespace boehmgc {
#else
#define GC_NS_QUALIFY(name) name
#endif

enum GCPlacement {
  UseGC, /* scanned and collected */
#ifndef GC_NAME_CONFLICT
  GC = UseGC,
#endif
  NoGC,         /* scanned, and never collected */
  PointerFreeGC /* collected, and never scanned */
#ifdef GC_ATOMIC_UNCOLLECTABLE
  ,
  PointerFreeNoGC /* neither */
#endif
};

extern "C" {
typedef void (*GCCleanUpFunc)(void *object, void *client_data);
}

inline void *GC_allocate_placed(size_t size, GCPlacement placement) {
  void *object;
  if (placement == UseGC)
    object = GC_MALLOC(size);
  else if (placement == PointerFreeGC)
    object = GC_MALLOC_ATOMIC(size);
#ifdef GC_ATOMIC_UNCOLLECTABLE
  else if (placement == PointerFreeNoGC)
    object = GC_MALLOC_ATOMIC_UNCOLLECTABLE(size);
#endif
  else
    object = GC_MALLOC_UNCOLLECTABLE(size);
  GC_OP_NEW_OOM_CHECK(object);
  return object;
}

/* Instances of a class derived from gc are collected, without their destructor
 * being run. They may also be deleted. */
class gc {
public:
  void *operator new(size_t size) { return GC_allocate_placed(size, UseGC); }
  void *operator new(size_t size, GCPlacement placement) { return GC_allocate_placed(size, placement); }
  void *operator new(size_t, void *place) GC_NOEXCEPT { return place; }

  void operator delete(void *object) GC_NOEXCEPT { GC_FREE(object); }
  void operator delete(void *object, GCPlacement) GC_NOEXCEPT { GC_FREE(object); }
  void operator delete(void *, void *) GC_NOEXCEPT {}

#ifdef GC_OPERATOR_NEW_ARRAY
  void *operator new[](size_t size) { return GC_allocate_placed(size, UseGC); }
  void *operator new[](size_t size, GCPlacement placement) { return GC_allocate_placed(size, placement); }
  void *operator new[](size_t, void *place) GC_NOEXCEPT { return place; }

  void operator delete[](void *object) GC_NOEXCEPT { GC_FREE(object); }
  void operator delete[](void *object, GCPlacement) GC_NOEXCEPT { GC_FREE(object); }
  void operator delete[](void *, void *) GC_NOEXCEPT {}
#endif
};

/* Instances of a class derived from gc_cleanup are destroyed before they are
 * collected, in the order of GC_register_finalizer_ignore_self. */
class gc_cleanup : virtual public gc {
public:
#ifdef GC_NO_FINALIZATION
  gc_cleanup() {}
  virtual ~gc_cleanup() {}
#else
  gc_cleanup() {
    char *self = reinterpret_cast<char *>(this);
    char *base = static_cast<char *>(GC_base(self));
    if (!base)
      return;
    GC_finalization_proc earlier = GC_finalization_proc();
    void *earlier_data = NULL;
    GC_register_finalizer_ignore_self(base, cleanup, reinterpret_cast<void *>(self - base), &earlier,
                                      &earlier_data);
    /* An enclosing object registered first, and its destructor will run this one. */
    if (earlier)
      GC_register_finalizer_ignore_self(base, earlier, earlier_data, NULL, NULL);
  }

  virtual ~gc_cleanup() {
    if (void *base = GC_base(this))
      GC_register_finalizer_ignore_self(base, NULL, NULL, NULL, NULL);
  }

private:
  static void cleanup(void *base, void *offset) {
    void *self = static_cast<char *>(base) + reinterpret_cast<ptrdiff_t>(offset);
    static_cast<gc_cleanup *>(self)->~gc_cleanup();
  }
#endif
};

#ifdef GC_NAMESPACE
}
#endif

/* new (placement) T, for any type. With UseGC, cleanup(object, client_data) is its finalizer. */
inline void *operator new(size_t size, GC_NS_QUALIFY(GCPlacement) placement,
                          GC_NS_QUALIFY(GCCleanUpFunc) cleanup = NULL, void *client_data = NULL) {
  void *object = GC_NS_QUALIFY(GC_allocate_placed)(size, placement);
#ifdef GC_NO_FINALIZATION
  (void)cleanup;
  (void)client_data;
#else
  if (cleanup && placement == GC_NS_QUALIFY(UseGC))
    GC_REGISTER_FINALIZER_IGNORE_SELF(object, cleanup, client_data, NULL, NULL);
#endif
  return object;
}

/* Runs when the constructor throws. The finalizer must not outlive the object. */
inline void operator delete(void *object, GC_NS_QUALIFY(GCPlacement), GC_NS_QUALIFY(GCCleanUpFunc) cleanup,
                            void *) GC_NOEXCEPT {
  if (cleanup)
    GC_REGISTER_FINALIZER_IGNORE_SELF(object, NULL, NULL, NULL, NULL);
  GC_FREE(object);
}

#ifdef GC_OPERATOR_NEW_ARRAY
inline void *operator new[](size_t size, GC_NS_QUALIFY(GCPlacement) placement,
                            GC_NS_QUALIFY(GCCleanUpFunc) cleanup = NULL, void *client_data = NULL) {
  return ::operator new(size, placement, cleanup, client_data);
}
#endif

#endif
