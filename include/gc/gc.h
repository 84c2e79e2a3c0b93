/* The main interface of the collector, compatible with Boehm 8.2.
 *
 * Call GC_INIT() once, allocate with GC_MALLOC, and free nothing. A program
 * with threads defines GC_THREADS before it includes this file; GC_DEBUG makes
 * the upper-case macros use the checking allocator.
 *
 * "The lock" is the collector's one allocation lock. A callback that runs under
 * it must not allocate, nor call a function that takes it. */
#ifndef GC_H
#define GC_H

#include "gc_config_macros.h"
#include "gc_version.h"

GC_BEGIN_DECLS

/* Integers as wide as a pointer. */
typedef unsigned long GC_word;
typedef long GC_signed_word;

typedef void *GC_PTR;

/* A function that the collector calls on the client's behalf. */
typedef void *(*GC_fn_type)(void *client_data);

/* Results of the calls that register something. */
#define GC_SUCCESS 0
#define GC_DUPLICATE 1
#define GC_NO_MEMORY 2
#define GC_NO_THREADS 2 /* never returned */
#define GC_UNIMPLEMENTED 3
#define GC_NOT_FOUND 4

#include "parts/allocation.h"
#include "parts/collection.h"
#include "parts/debugging.h"
#include "parts/finalization.h"
#include "parts/roots.h"
#include "parts/settings.h"
#include "parts/startup.h"
#include "parts/statistics.h"
#include "parts/threads.h"

GC_END_DECLS

#ifdef GC_PTHREADS
#include "gc_pthread_redirects.h"
#endif

#endif
