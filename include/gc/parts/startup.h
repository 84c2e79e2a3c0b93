/* Part of gc.h: initialization. */

/* The interface version, as (major << 16) | (minor << 8) | micro. */
GC_API unsigned GC_get_version(void);

/* Initializes the collector, as the first allocation also does. Later calls do nothing. */
GC_API void GC_init(void);
GC_API int GC_is_init_called(void);

/* Declares that the program has finished with the collector. */
GC_API void GC_deinit(void);

/* GC_init, with the settings that the program chose by defining the macros
 * tested below. It is a bare block because programs omit the semicolon. */
#define GC_INIT()                        \
  {                                      \
    GC_APPLY_DONT_EXPAND;                \
    GC_APPLY_FORCE_UNMAP_ON_GCOLLECT;    \
    GC_APPLY_MAX_RETRIES;                \
    GC_APPLY_ALLOCD_BYTES_PER_FINALIZER; \
    GC_APPLY_FREE_SPACE_DIVISOR;         \
    GC_APPLY_FULL_FREQ;                  \
    GC_APPLY_TIME_LIMIT;                 \
    GC_APPLY_MARKERS;                    \
    GC_APPLY_SIG_SUSPEND;                \
    GC_APPLY_SIG_THR_RESTART;            \
    GC_APPLY_MAXIMUM_HEAP_SIZE;          \
    GC_init();                           \
    GC_APPLY_IGNORE_WARN;                \
    GC_APPLY_INITIAL_HEAP_SIZE;          \
  }

#ifdef GC_DONT_EXPAND
#define GC_APPLY_DONT_EXPAND GC_set_dont_expand(1)
#else
#define GC_APPLY_DONT_EXPAND (void)0
#endif

#ifdef GC_FORCE_UNMAP_ON_GCOLLECT
#define GC_APPLY_FORCE_UNMAP_ON_GCOLLECT GC_set_force_unmap_on_gcollect(1)
#else
#define GC_APPLY_FORCE_UNMAP_ON_GCOLLECT (void)0
#endif

#ifdef GC_DONT_GC /* with no collections there is nothing to retry */
#define GC_APPLY_MAX_RETRIES (void)(GC_dont_gc = 1)
#elif defined(GC_MAX_RETRIES)
#define GC_APPLY_MAX_RETRIES GC_set_max_retries(GC_MAX_RETRIES)
#else
#define GC_APPLY_MAX_RETRIES (void)0
#endif

#ifdef GC_ALLOCD_BYTES_PER_FINALIZER
#define GC_APPLY_ALLOCD_BYTES_PER_FINALIZER \
  GC_set_allocd_bytes_per_finalizer(GC_ALLOCD_BYTES_PER_FINALIZER)
#else
#define GC_APPLY_ALLOCD_BYTES_PER_FINALIZER (void)0
#endif

#ifdef GC_FREE_SPACE_DIVISOR
#define GC_APPLY_FREE_SPACE_DIVISOR GC_set_free_space_divisor(GC_FREE_SPACE_DIVISOR)
#else
#define GC_APPLY_FREE_SPACE_DIVISOR (void)0
#endif

#ifdef GC_FULL_FREQ
#define GC_APPLY_FULL_FREQ GC_set_full_freq(GC_FULL_FREQ)
#else
#define GC_APPLY_FULL_FREQ (void)0
#endif

#ifdef GC_TIME_LIMIT
#define GC_APPLY_TIME_LIMIT GC_set_time_limit(GC_TIME_LIMIT)
#else
#define GC_APPLY_TIME_LIMIT (void)0
#endif

#if defined(GC_MARKERS) && defined(GC_THREADS)
#define GC_APPLY_MARKERS GC_set_markers_count(GC_MARKERS)
#else
#define GC_APPLY_MARKERS (void)0
#endif

#if defined(GC_SIG_SUSPEND) && defined(GC_THREADS)
#define GC_APPLY_SIG_SUSPEND GC_set_suspend_signal(GC_SIG_SUSPEND)
#else
#define GC_APPLY_SIG_SUSPEND (void)0
#endif

#if defined(GC_SIG_THR_RESTART) && defined(GC_THREADS)
#define GC_APPLY_SIG_THR_RESTART GC_set_thr_restart_signal(GC_SIG_THR_RESTART)
#else
#define GC_APPLY_SIG_THR_RESTART (void)0
#endif

#ifdef GC_MAXIMUM_HEAP_SIZE
#define GC_APPLY_MAXIMUM_HEAP_SIZE GC_set_max_heap_size(GC_MAXIMUM_HEAP_SIZE)
#else
#define GC_APPLY_MAXIMUM_HEAP_SIZE (void)0
#endif

#ifdef GC_IGNORE_WARN
#define GC_APPLY_IGNORE_WARN GC_set_warn_proc(GC_ignore_warn_proc)
#else
#define GC_APPLY_IGNORE_WARN (void)0
#endif

#ifdef GC_INITIAL_HEAP_SIZE
#define GC_APPLY_INITIAL_HEAP_SIZE                                      \
  do {                                                                  \
    size_t GC_size_now = GC_get_heap_size();                            \
    if (GC_size_now < (size_t)(GC_INITIAL_HEAP_SIZE))                   \
      (void)GC_expand_hp((size_t)(GC_INITIAL_HEAP_SIZE) - GC_size_now); \
  } while (0)
#else
#define GC_APPLY_INITIAL_HEAP_SIZE (void)0
#endif
