/* The exported variables, as Go sees them: pointers of every sort are plain words. */
#include <stdint.h>

extern int GC_all_interior_pointers, GC_dont_expand, GC_dont_gc, GC_dont_precollect, GC_finalize_on_demand;
extern int GC_find_leak, GC_full_freq, GC_gcj_debug_kind, GC_gcj_kind, GC_java_finalization, GC_no_dls;
extern int GC_parallel, GC_use_entire_heap;

extern uintptr_t GC_free_space_divisor, GC_gc_no, GC_max_retries, GC_non_gc_bytes, GC_time_limit;
extern uintptr_t GC_greatest_plausible_heap_addr, GC_least_plausible_heap_addr, GC_stackbottom;
extern uintptr_t GC_finalizer_notifier, GC_on_abort, GC_on_heap_resize, GC_oom_fn, GC_push_other_roots;
