/* Everything that the programs of this folder share. */
#ifndef SUPPORT_H
#define SUPPORT_H

/* The deprecated part of the interface is tested too, and so are sizes that cannot be met. */
#pragma GCC diagnostic ignored "-Wdeprecated-declarations"
#ifndef __clang__
#pragma GCC diagnostic ignored "-Walloc-size-larger-than="
#endif

#include <gc/gc.h>
#include <gc/gc_disclaim.h>
#include <gc/gc_gcj.h>
#include <gc/gc_inline.h>
#include <gc/gc_mark.h>
#include <gc/gc_typed.h>
#include <gc/javaxfc.h>

#include <errno.h>
#include <stdatomic.h>
#include <stdbool.h>

#include "check.h"

/* Exported, and used by clients, but not declared by Boehm's public headers under this compiler. */
extern GC_abort_func GC_on_abort;
extern GC_push_other_roots_proc GC_push_other_roots;
void GC_noop1(GC_word value);
void GC_printf(const char *format, ...);
void GC_err_printf(const char *format, ...);
void GC_log_printf(const char *format, ...);
void GC_incr_bytes_allocd(size_t bytes);
void GC_incr_bytes_freed(size_t bytes);

enum { KIND_UNCOLLECTABLE = 2, KIND_ATOMIC_UNCOLLECTABLE = 3 };

#define COUNTS_COLLECTIONS "depends on when collections happen"
#define TOO_BIG "too big to collect all the time"

#include "objects.h"
#include "process.h"
#include "witness.h"

#include "threading.h"

#endif
