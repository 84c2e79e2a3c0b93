/* What the other headers derive from the compiler and the client's switches.
 *
 * GC_BUILD is for the library's own source. It declares the thread calls, and
 * turns off the redirecting macros and the deprecated and nonnull attributes. */
#ifndef GC_CONFIG_MACROS_H
#define GC_CONFIG_MACROS_H

#if !defined(__linux__) || !defined(__x86_64__) || defined(__ILP32__)
#error "Tansu supports only 64-bit Linux on x86-64"
#endif

#define __GC

/* Every spelling of "this program has threads" implies the others. */
#if defined(GC_THREADS) || defined(GC_LINUX_THREADS) || defined(LINUX_THREADS) || defined(GC_BUILD)
#ifndef GC_THREADS
#define GC_THREADS
#endif
#ifndef GC_LINUX_THREADS
#define GC_LINUX_THREADS
#endif
#ifndef GC_PTHREADS
#define GC_PTHREADS
#endif
#ifndef _REENTRANT
#define _REENTRANT 1
#endif
#ifndef GC_HAVE_PTHREAD_EXIT
#define GC_HAVE_PTHREAD_EXIT
#define GC_PTHREAD_EXIT_ATTRIBUTE GC_ATTRIBUTE(__noreturn__)
#endif
#endif

#if defined(USE_LD_WRAP) && !defined(GC_USE_LD_WRAP)
#define GC_USE_LD_WRAP
#endif

/* After _REENTRANT, which changes what features.h selects. */
#include <features.h>
#include <stddef.h>

#if !defined(GC_HAVE_BUILTIN_BACKTRACE) && !defined(GC_MISSING_EXECINFO_H)
#define GC_HAVE_BUILTIN_BACKTRACE
#endif
#define GC_CAN_SAVE_CALL_STACKS

#ifdef __GNUC__
#define GC_GNUC_PREREQ(major, minor) \
  (__GNUC__ > (major) || (__GNUC__ == (major) && __GNUC_MINOR__ >= (minor)))
#define GC_ATTRIBUTE(attribute) __attribute__((attribute))
#else
#define GC_GNUC_PREREQ(major, minor) 0
#define GC_ATTRIBUTE(attribute)
#endif

#ifndef GC_API
#ifdef GC_BUILD
#define GC_API extern GC_ATTRIBUTE(__visibility__("default"))
#else
#define GC_API extern
#endif
#endif

/* Calling conventions, which clients put on their callbacks. Linux has only one. */
#ifndef GC_CALL
#define GC_CALL
#endif
#ifndef GC_CALLBACK
#define GC_CALLBACK GC_CALL
#endif

/* A client whose out-of-memory hook returns an object that is already in use
 * defines GC_OOM_FUNC_RETURNS_ALIAS. */
#ifndef GC_ATTR_MALLOC
#ifdef GC_OOM_FUNC_RETURNS_ALIAS
#define GC_ATTR_MALLOC
#else
#define GC_ATTR_MALLOC GC_ATTRIBUTE(__malloc__)
#endif
#endif

#ifndef GC_ATTR_ALLOC_SIZE
#define GC_ATTR_ALLOC_SIZE(position) GC_ATTRIBUTE(__alloc_size__(position))
#undef GC_ATTR_CALLOC_SIZE
#define GC_ATTR_CALLOC_SIZE(count, size) GC_ATTRIBUTE(__alloc_size__(count, size))
#elif !defined(GC_ATTR_CALLOC_SIZE)
#define GC_ATTR_CALLOC_SIZE(count, size)
#endif

/* Marks a function that returns a new object, whose size is the given argument. */
#define GC_ALLOCATES(position) GC_ATTR_MALLOC GC_ATTR_ALLOC_SIZE(position)

#ifndef GC_ATTR_CONST
#define GC_ATTR_CONST GC_ATTRIBUTE(__const__)
#endif

/* In the library, nonnull would let the compiler delete the checks for NULL. */
#ifndef GC_ATTR_NONNULL
#ifdef GC_BUILD
#define GC_ATTR_NONNULL(position)
#else
#define GC_ATTR_NONNULL(position) GC_ATTRIBUTE(__nonnull__(position))
#endif
#endif

#ifndef GC_ATTR_DEPRECATED
#ifdef GC_BUILD
#define GC_ATTR_DEPRECATED
#else
#define GC_ATTR_DEPRECATED GC_ATTRIBUTE(__deprecated__)
#endif
#endif

#ifdef __cplusplus

#define GC_BEGIN_DECLS extern "C" {
#define GC_END_DECLS }

#ifndef GC_NOEXCEPT
#if __cplusplus >= 201103L
#define GC_NOEXCEPT noexcept
#else
#define GC_NOEXCEPT throw()
#endif
#endif

#ifndef GC_CONSTEXPR
#if __cplusplus >= 202002L
#define GC_CONSTEXPR constexpr
#else
#define GC_CONSTEXPR
#endif
#endif

#else

#define GC_BEGIN_DECLS
#define GC_END_DECLS

#endif

#endif
