/* Part of gc.h: figures. The calls that return one figure take no lock, so
 * callbacks may use them. Sizes are in bytes. */

/* The number of collections so far. */
GC_API GC_word GC_get_gc_no(void);
GC_API GC_ATTR_DEPRECATED GC_word GC_gc_no;

/* The heap and the free part of it, both without memory returned to the system. */
GC_API size_t GC_get_heap_size(void);
GC_API size_t GC_get_free_bytes(void);

/* Memory returned to the system, and all that was ever taken from it. */
GC_API size_t GC_get_unmapped_bytes(void);
GC_API size_t GC_get_obtained_from_os_bytes(void);

/* Allocated since the last collection, and since the start. */
GC_API size_t GC_get_bytes_since_gc(void);
GC_API size_t GC_get_total_bytes(void);

/* Given to GC_free since the last collection. */
GC_API size_t GC_get_expl_freed_bytes_since_gc(void);

/* The size of the blocks in use. This one takes the lock. */
GC_API size_t GC_get_memory_use(void);

/* Five of the figures above, read together under the lock. Any pointer may be NULL. */
GC_API void GC_get_heap_usage_safe(GC_word *heap_size, GC_word *free_bytes, GC_word *unmapped_bytes,
                                   GC_word *bytes_since_gc, GC_word *total_bytes);

struct GC_prof_stats_s {
  GC_word heapsize_full;   /* with the unmapped bytes */
  GC_word free_bytes_full; /* with the unmapped bytes */
  GC_word unmapped_bytes;
  GC_word bytes_allocd_since_gc;
  GC_word allocd_bytes_before_gc;
  GC_word non_gc_bytes;
  GC_word gc_no;
  GC_word markers_m1; /* as GC_get_parallel */
  GC_word bytes_reclaimed_since_gc;
  GC_word reclaimed_bytes_before_gc;
  GC_word expl_freed_bytes_since_gc;
  GC_word obtained_from_os_bytes;
};

/* Fills size bytes of *stats, with all ones past the fields that the library
 * knows, and returns how many bytes it knew. The unsafe form takes no lock. */
GC_API size_t GC_get_prof_stats(struct GC_prof_stats_s *stats, size_t size);
#ifdef GC_THREADS
GC_API size_t GC_get_prof_stats_unsafe(struct GC_prof_stats_s *stats, size_t size);
#endif

/* The size that a small request is rounded up to, or (size_t)-1 if it is not small. */
GC_API size_t GC_get_size_map_at(int request);

/* The milliseconds spent in full collections since measurement was started. */
GC_API void GC_start_performance_measurement(void);
GC_API unsigned long GC_get_full_gc_total_time(void);
