/* Allocators for the standard containers. They need no library but libgc.
 *
 *   gc_allocator                  scanned and collected
 *   gc_allocator_ignore_off_page  the same, by GC_malloc_ignore_off_page
 *   traceable_allocator           scanned, and freed only by the container: for
 *                                 containers that the collector cannot see
 *
 * The first two do not scan elements of a type named in GC_DECLARE_PTRFREE. */
#ifndef GC_ALLOCATOR_H
#define GC_ALLOCATOR_H

#include "gc.h"

#include <new>

#if defined(GC_NEW_ABORTS_ON_OOM) || !defined(__cpp_exceptions)
#define GC_ALLOCATOR_THROW_OR_ABORT() GC_abort_on_oom()
#else
#define GC_ALLOCATOR_THROW_OR_ABORT() throw std::bad_alloc()
#endif

struct GC_true_type {};
struct GC_false_type {};

template <class T> struct GC_type_traits {
  GC_false_type GC_is_ptr_free;
};

#define GC_DECLARE_PTRFREE(type)            \
  template <> struct GC_type_traits<type> { \
    GC_true_type GC_is_ptr_free;            \
  }

/* Clients declare the other arithmetic types themselves, so this list cannot grow. */
GC_DECLARE_PTRFREE(char);
GC_DECLARE_PTRFREE(signed char);
GC_DECLARE_PTRFREE(unsigned char);
GC_DECLARE_PTRFREE(short);
GC_DECLARE_PTRFREE(unsigned short);
GC_DECLARE_PTRFREE(int);
GC_DECLARE_PTRFREE(unsigned);
GC_DECLARE_PTRFREE(long);
GC_DECLARE_PTRFREE(unsigned long);
GC_DECLARE_PTRFREE(float);
GC_DECLARE_PTRFREE(double);
GC_DECLARE_PTRFREE(long double);

namespace GC_detail {

/* Sources of memory. The second argument says whether the elements are pointer-free. */

struct collected {
  static void *allocate(size_t size, GC_false_type) { return GC_MALLOC(size); }
  static void *allocate(size_t size, GC_true_type) { return GC_MALLOC_ATOMIC(size); }
};

struct collected_ignoring_off_page {
  static void *allocate(size_t size, GC_false_type) { return GC_MALLOC_IGNORE_OFF_PAGE(size); }
  static void *allocate(size_t size, GC_true_type) { return GC_MALLOC_ATOMIC_IGNORE_OFF_PAGE(size); }
};

struct uncollected {
  template <class Any> static void *allocate(size_t size, Any) { return GC_MALLOC_UNCOLLECTABLE(size); }
};

/* An allocator of void has no references. */
template <class T> struct references {
  typedef T &reference;
  typedef const T &const_reference;
};
template <> struct references<void> {};

/* Everything that the three allocators have in common. */
template <class T, template <class> class Allocator, class Source>
class allocator_base : public references<T> {
public:
  typedef T value_type;
  typedef T *pointer;
  typedef const T *const_pointer;
  typedef size_t size_type;
  typedef ptrdiff_t difference_type;

  template <class U> struct rebind {
    typedef Allocator<U> other;
  };

  /* Not trivial, because that decides how an allocator is passed and returned,
   * which must match code that was compiled with Boehm's headers. */
  GC_CONSTEXPR ~allocator_base() GC_NOEXCEPT {}
#if __cplusplus >= 201103L
  allocator_base() = default;
  allocator_base(const allocator_base &) = default;
  allocator_base &operator=(const allocator_base &) = default;
#endif

  T *allocate(size_t count, const void * = NULL) {
    void *memory = NULL;
    if (count <= max_size())
      memory = Source::allocate(count * sizeof(T), GC_type_traits<T>().GC_is_ptr_free);
    if (!memory)
      GC_ALLOCATOR_THROW_OR_ABORT();
    return static_cast<T *>(memory);
  }

  void deallocate(T *memory, size_t) GC_NOEXCEPT { GC_FREE(memory); }

  GC_CONSTEXPR size_t max_size() const GC_NOEXCEPT { return static_cast<size_t>(-1) / sizeof(T); }

  template <class U> GC_CONSTEXPR U *address(U &value) const { return &value; }
  template <class U> void destroy(U *place) { place->~U(); }

#if __cplusplus >= 201103L
  template <class U, class... Arguments> void construct(U *place, Arguments &&...arguments) {
    ::new (const_cast<void *>(static_cast<const void *>(place))) U(static_cast<Arguments &&>(arguments)...);
  }
#else
  template <class U> void construct(T *place, const U &value) { ::new (static_cast<void *>(place)) T(value); }
#endif
};

} /* namespace GC_detail */

/* Allocators have no state, so any two of one family are equal. */
#define GC_DEFINE_ALLOCATOR(name, source)                                                        \
  template <class T> class name : public GC_detail::allocator_base<T, name, GC_detail::source> { \
  public:                                                                                        \
    GC_CONSTEXPR name() GC_NOEXCEPT {}                                                           \
    template <class U> GC_CONSTEXPR name(const name<U> &) GC_NOEXCEPT {}                         \
  };                                                                                             \
  template <class T, class U>                                                                    \
  GC_CONSTEXPR inline bool operator==(const name<T> &, const name<U> &) GC_NOEXCEPT {            \
    return true;                                                                                 \
  }                                                                                              \
  template <class T, class U>                                                                    \
  GC_CONSTEXPR inline bool operator!=(const name<T> &, const name<U> &) GC_NOEXCEPT {            \
    return false;                                                                                \
  }

GC_DEFINE_ALLOCATOR(gc_allocator, collected)
GC_DEFINE_ALLOCATOR(gc_allocator_ignore_off_page, collected_ignoring_off_page)
GC_DEFINE_ALLOCATOR(traceable_allocator, uncollected)

#undef GC_DEFINE_ALLOCATOR

#endif
