/* Part of gc.h: tuning. Tansu sizes its heap by itself, and only keeps and
 * returns some of these; its compatibility page says which. The variables are
 * older spellings of the calls beside them. */

/* A larger divisor trades time for a smaller heap. */
GC_API void GC_set_free_space_divisor(GC_word divisor);
GC_API GC_word GC_get_free_space_divisor(void);
GC_API GC_ATTR_DEPRECATED GC_word GC_free_space_divisor;

/* The least allocation between two automatic collections. */
GC_API void GC_set_min_bytes_allocd(size_t size);
GC_API size_t GC_get_min_bytes_allocd(void);

/* Collect rather than grow when finalizers come more often than one in this many bytes. */
GC_API void GC_set_allocd_bytes_per_finalizer(GC_word size);
GC_API GC_word GC_get_allocd_bytes_per_finalizer(void);

/* Grow the heap only when asked to, or when a collection did not help. */
GC_API void GC_set_dont_expand(int enabled);
GC_API int GC_get_dont_expand(void);
GC_API GC_ATTR_DEPRECATED int GC_dont_expand;

/* Fill the heap before collecting. */
GC_API GC_ATTR_DEPRECATED int GC_use_entire_heap;

/* How many more collections to try before reporting that memory ran out. */
GC_API void GC_set_max_retries(GC_word count);
GC_API GC_word GC_get_max_retries(void);
GC_API GC_ATTR_DEPRECATED GC_word GC_max_retries;

/* The bytes in uncollectable objects. */
GC_API void GC_set_non_gc_bytes(GC_word size);
GC_API GC_word GC_get_non_gc_bytes(void);
GC_API GC_ATTR_DEPRECATED GC_word GC_non_gc_bytes;

/* Do not collect during initialization. */
GC_API void GC_set_dont_precollect(int enabled);
GC_API int GC_get_dont_precollect(void);
GC_API GC_ATTR_DEPRECATED int GC_dont_precollect;

/* Let objects hold machine code. Set it before GC_INIT(). */
GC_API void GC_set_pages_executable(int enabled);
GC_API int GC_get_pages_executable(void);

/* Make GC_gcollect act as GC_gcollect_and_unmap. */
GC_API void GC_set_force_unmap_on_gcollect(int enabled);
GC_API int GC_get_force_unmap_on_gcollect(void);

/* The rest concern incremental mode. */

/* The number of partial collections between two full ones. */
GC_API void GC_set_full_freq(int count);
GC_API int GC_get_full_freq(void);
GC_API GC_ATTR_DEPRECATED int GC_full_freq;

/* The pause to aim for. */
#define GC_TIME_UNLIMITED 999999
GC_API void GC_set_time_limit(unsigned long milliseconds);
GC_API unsigned long GC_get_time_limit(void);
GC_API GC_ATTR_DEPRECATED unsigned long GC_time_limit;

struct GC_timeval_s {
  unsigned long tv_ms;
  unsigned long tv_nsec; /* below one million */
};
GC_API void GC_set_time_limit_tv(struct GC_timeval_s limit);
GC_API struct GC_timeval_s GC_get_time_limit_tv(void);

/* How many pages of work GC_collect_a_little does. */
GC_API void GC_set_rate(int pages);
GC_API int GC_get_rate(void);

/* How often a pause may be cut short before marking runs to its end. */
GC_API void GC_set_max_prior_attempts(int count);
GC_API int GC_get_max_prior_attempts(void);

/* The client reports its own writes, with GC_end_stubborn_change. */
GC_API void GC_set_manual_vdb_allowed(int allowed);
GC_API int GC_get_manual_vdb_allowed(void);
