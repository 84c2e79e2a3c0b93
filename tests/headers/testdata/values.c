/* Prints every public layout, constant and macro. The output must not depend
 * on whether the headers are Boehm's or ours. */
#include "family.h"

#include <stdio.h>

#define VALUE(expression) printf("%s = %ld, of %zu bytes\n", #expression, (long)(expression), sizeof(expression))
#define TYPE(type) printf("%s: size %zu, alignment %zu\n", #type, sizeof(type), _Alignof(type))
#define FIELD(type, name) printf("  %s: offset %zu, size %zu\n", #name, offsetof(type, name), sizeof(((type *)0)->name))

/* For macros that stand for a call: prints the call, without its spaces. */
#define EXPANSION(use) print_expansion(#use, QUOTE(use))
#define QUOTE(...) #__VA_ARGS__

static void print_expansion(const char *use, const char *expansion) {
  printf("%s -> ", use);
  for (; *expansion != '\0'; expansion++) {
    if (*expansion != ' ')
      putchar(*expansion);
  }
  putchar('\n');
}

static void print_layouts(void) {
  TYPE(GC_word);
  TYPE(GC_signed_word);
  TYPE(GC_hidden_pointer);
  TYPE(GC_descr);
  TYPE(GC_EventType);
  TYPE(GC_ToggleRefStatus);
  TYPE(GC_ref_kind);
  TYPE(struct GC_timeval_s);
  FIELD(struct GC_timeval_s, tv_ms);
  FIELD(struct GC_timeval_s, tv_nsec);
  TYPE(struct GC_stack_base);
  FIELD(struct GC_stack_base, mem_base);
  TYPE(struct GC_ms_entry);
  FIELD(struct GC_ms_entry, opaque);
  TYPE(struct GC_finalizer_closure);
  FIELD(struct GC_finalizer_closure, proc);
  FIELD(struct GC_finalizer_closure, cd);
  TYPE(struct GC_prof_stats_s);
  FIELD(struct GC_prof_stats_s, heapsize_full);
  FIELD(struct GC_prof_stats_s, free_bytes_full);
  FIELD(struct GC_prof_stats_s, unmapped_bytes);
  FIELD(struct GC_prof_stats_s, bytes_allocd_since_gc);
  FIELD(struct GC_prof_stats_s, allocd_bytes_before_gc);
  FIELD(struct GC_prof_stats_s, non_gc_bytes);
  FIELD(struct GC_prof_stats_s, gc_no);
  FIELD(struct GC_prof_stats_s, markers_m1);
  FIELD(struct GC_prof_stats_s, bytes_reclaimed_since_gc);
  FIELD(struct GC_prof_stats_s, reclaimed_bytes_before_gc);
  FIELD(struct GC_prof_stats_s, expl_freed_bytes_since_gc);
  FIELD(struct GC_prof_stats_s, obtained_from_os_bytes);
}

static void print_constants(void) {
  VALUE(GC_VERSION_MAJOR);
  VALUE(GC_VERSION_MINOR);
  VALUE(GC_VERSION_MICRO);
  VALUE(GC_TMP_VERSION_MAJOR);
  VALUE(GC_TMP_VERSION_MINOR);
  VALUE(GC_TMP_VERSION_MICRO);
  VALUE(GC_SUCCESS);
  VALUE(GC_DUPLICATE);
  VALUE(GC_NO_MEMORY);
  VALUE(GC_NO_THREADS);
  VALUE(GC_UNIMPLEMENTED);
  VALUE(GC_NOT_FOUND);
  VALUE(GC_TIME_UNLIMITED);
  VALUE(GC_PROTECTS_NONE);
  VALUE(GC_PROTECTS_POINTER_HEAP);
  VALUE(GC_PROTECTS_PTRFREE_HEAP);
  VALUE(GC_PROTECTS_STATIC_DATA);
  VALUE(GC_PROTECTS_STACK);
  VALUE(GC_EVENT_START);
  VALUE(GC_EVENT_MARK_START);
  VALUE(GC_EVENT_MARK_END);
  VALUE(GC_EVENT_RECLAIM_START);
  VALUE(GC_EVENT_RECLAIM_END);
  VALUE(GC_EVENT_END);
  VALUE(GC_EVENT_PRE_STOP_WORLD);
  VALUE(GC_EVENT_POST_STOP_WORLD);
  VALUE(GC_EVENT_PRE_START_WORLD);
  VALUE(GC_EVENT_POST_START_WORLD);
  VALUE(GC_EVENT_THREAD_SUSPENDED);
  VALUE(GC_EVENT_THREAD_UNSUSPENDED);
  VALUE(GC_TOGGLE_REF_DROP);
  VALUE(GC_TOGGLE_REF_STRONG);
  VALUE(GC_TOGGLE_REF_WEAK);
  VALUE(GC_UNREFERENCED);
  VALUE(GC_NO_SPACE);
  VALUE(GC_REFD_FROM_ROOT);
  VALUE(GC_REFD_FROM_REG);
  VALUE(GC_REFD_FROM_HEAP);
  VALUE(GC_FINALIZER_REFD);
  VALUE(GC_PROC_BYTES);
  VALUE(GC_LOG_MAX_MARK_PROCS);
  VALUE(GC_MAX_MARK_PROCS);
  VALUE(GC_RESERVED_MARK_PROCS);
  VALUE(GC_GCJ_RESERVED_MARK_PROC_INDEX);
  VALUE(GC_DS_TAG_BITS);
  VALUE(GC_DS_TAGS);
  VALUE(GC_DS_LENGTH);
  VALUE(GC_DS_BITMAP);
  VALUE(GC_DS_PROC);
  VALUE(GC_DS_PER_OBJECT);
  VALUE(GC_INDIR_PER_OBJ_BIAS);
  VALUE(GC_TYPE_DESCR_LEN);
  VALUE(GC_WORDSZ);
  VALUE(GC_GRANULE_BYTES);
  VALUE(GC_GRANULE_WORDS);
  VALUE(GC_TINY_FREELISTS);
  VALUE(GC_I_PTRFREE);
  VALUE(GC_I_NORMAL);
}

static void print_arithmetic(void) {
  struct wide {
    long numbers[70];
    void *pointer;
  };
  GC_word bitmap[2] = {0};
  GC_set_bit(bitmap, 70);
  VALUE(bitmap[1]);
  VALUE(GC_get_bit(bitmap, 70));
  VALUE(GC_get_bit(bitmap, 6));
  VALUE(GC_WORD_OFFSET(struct wide, pointer));
  VALUE(GC_WORD_LEN(struct wide));
  VALUE(GC_BITMAP_SIZE(struct wide));
  VALUE(GC_MAKE_PROC(9, 0x12345678));
  VALUE(GC_WORDS_TO_GRANULES(7));
  VALUE(GC_WORDS_TO_WHOLE_GRANULES(7));
  VALUE(GC_RAW_BYTES_FROM_INDEX(1 + 2));
  VALUE(GC_HIDE_POINTER(5));
  VALUE(GC_REVEAL_POINTER(5));
  VALUE(GC_USR_PTR_FROM_BASE(4096));
  VALUE(GC_EXPECT(3, 0));
  VALUE(GC_GNUC_PREREQ(4, 99));
  VALUE(GC_GNUC_PREREQ(99, 0));

  long *start = GC_malloc(10 * sizeof(long));
  long *cursor = start;
  GC_PTR_STORE(start, 77);
  VALUE(GC_NEXT(start));
  VALUE(GC_PTR_ADD(cursor, 2) - start);
  VALUE(GC_PRE_INCR(cursor, 3) - start);
  VALUE(GC_POST_INCR(cursor) - start);
  VALUE(GC_POST_DECR(cursor) - start);
  VALUE(cursor - start);
}

static void print_calls(void) {
  EXPANSION(GC_EXTRAS);
  EXPANSION(GC_MALLOC(n));
  EXPANSION(GC_MALLOC_ATOMIC(n));
  EXPANSION(GC_MALLOC_UNCOLLECTABLE(n));
  EXPANSION(GC_MALLOC_ATOMIC_UNCOLLECTABLE(n));
  EXPANSION(GC_MALLOC_IGNORE_OFF_PAGE(n));
  EXPANSION(GC_MALLOC_ATOMIC_IGNORE_OFF_PAGE(n));
  EXPANSION(GC_MALLOC_STUBBORN(n));
  EXPANSION(GC_REGISTER_DISPLACEMENT(n));
  EXPANSION(GC_NEW(t));
  EXPANSION(GC_NEW_ATOMIC(t));
  EXPANSION(GC_NEW_UNCOLLECTABLE(t));
  EXPANSION(GC_NEW_STUBBORN(t));
  EXPANSION(GC_FREE(p));
  EXPANSION(GC_STRDUP(p));
  EXPANSION(GC_CHANGE_STUBBORN(p));
  EXPANSION(GC_END_STUBBORN_CHANGE(p));
  EXPANSION(GC_REALLOC(p, n));
  EXPANSION(GC_STRNDUP(p, n));
  EXPANSION(GC_PTR_STORE_AND_DIRTY(p, q));
  EXPANSION(GC_REGISTER_FINALIZER(p, f, d, of, od));
  EXPANSION(GC_REGISTER_FINALIZER_IGNORE_SELF(p, f, d, of, od));
  EXPANSION(GC_REGISTER_FINALIZER_NO_ORDER(p, f, d, of, od));
  EXPANSION(GC_REGISTER_FINALIZER_UNREACHABLE(p, f, d, of, od));
  EXPANSION(GC_GENERAL_REGISTER_DISAPPEARING_LINK(l, p));
  EXPANSION(GC_REGISTER_LONG_LINK(l, p));
  EXPANSION(GC_GENERIC_OR_SPECIAL_MALLOC(n, k));
  EXPANSION(GC_MALLOC_EXPLICITLY_TYPED(n, d));
  EXPANSION(GC_CALLOC_EXPLICITLY_TYPED(c, n, d));
  EXPANSION(GC_GCJ_MALLOC(n, t));
  EXPANSION(GC_GCJ_MALLOC_IGNORE_OFF_PAGE(n, t));
  EXPANSION(GC_malloc_kind_global);
  EXPANSION(GC_alloc_lock());
  EXPANSION(GC_alloc_unlock());
  EXPANSION(HIDE_POINTER(p));
  EXPANSION(REVEAL_POINTER(p));
  EXPANSION(GC_SUSPEND_THREAD_ID);
  EXPANSION(GC_PTHREAD_CREATE_CONST);
  EXPANSION(pthread_create);
  EXPANSION(pthread_join);
  EXPANSION(pthread_detach);
  EXPANSION(pthread_cancel);
  EXPANSION(pthread_exit);
  EXPANSION(pthread_sigmask);
  EXPANSION(dlopen);
}

/* From here on, the calls that macros make are printed. */
#define TRACE(name, argument) printf("  %s(%ld)\n", #name, (long)(argument))

#define GC_generic_malloc_many(size, kind, list) (TRACE(refill, size), GC_generic_malloc_many(size, kind, list))
#define GC_malloc_kind(size, kind) (TRACE(malloc_kind, size), GC_malloc_kind(size, kind))
#define GC_end_stubborn_change(object) TRACE(barrier, 0)

static void print_inline_allocation(void) {
  static void *lists[GC_TINY_FREELISTS], *pointer_free_lists[GC_TINY_FREELISTS];
  void *object;

  lists[5] = (void *)1;
  for (int i = 0; i < 6; i++) {
    GC_FAST_MALLOC_GRANS(object, 5, lists, 20, GC_I_NORMAL, NULL, GC_NEXT(object) = NULL);
    VALUE(GC_size(object));
    VALUE(GC_is_heap_ptr(lists[5]) ? -1 : (long)lists[5]);
  }
  for (size_t words = 0; words < 52; words += 7) {
    GC_MALLOC_WORDS(object, words, lists);
    VALUE(GC_size(object));
    VALUE(GC_NEXT(object));
    GC_MALLOC_ATOMIC_WORDS(object, words, pointer_free_lists);
    VALUE(GC_get_kind_and_size(object, NULL));
  }
  GC_MALLOC_WORDS_KIND(object, 2, lists, GC_I_NORMAL, GC_NEXT(object) = (void *)3);
  VALUE(GC_NEXT(object));
  GC_CONS(object, 11, 22, lists);
  VALUE(((long *)object)[0]);
  VALUE(((long *)object)[1]);
}

#define GC_mark_and_push(pointer, top, limit, source) ((top) + 1)

static void print_mark_filter(void) {
  char *least = GC_least_plausible_heap_addr;
  char *greatest = GC_greatest_plausible_heap_addr;
  VALUE(GC_MARK_AND_PUSH(least - 1, 0, 0, 0));
  VALUE(GC_MARK_AND_PUSH(least, 0, 0, 0));
  VALUE(GC_MARK_AND_PUSH(greatest, 0, 0, 0));
  VALUE(GC_MARK_AND_PUSH(greatest + 1, 0, 0, 0));
}

#define GC_init() TRACE(init, GC_dont_gc)
#define GC_get_heap_size() 100
#define GC_set_warn_proc(receiver) TRACE(set_warn_proc, receiver == GC_ignore_warn_proc)
#define GC_expand_hp(value) TRACE(expand_hp, value)
#define GC_set_dont_expand(value) TRACE(set_dont_expand, value)
#define GC_set_force_unmap_on_gcollect(value) TRACE(set_force_unmap_on_gcollect, value)
#define GC_set_max_retries(value) TRACE(set_max_retries, value)
#define GC_set_allocd_bytes_per_finalizer(value) TRACE(set_allocd_bytes_per_finalizer, value)
#define GC_set_free_space_divisor(value) TRACE(set_free_space_divisor, value)
#define GC_set_full_freq(value) TRACE(set_full_freq, value)
#define GC_set_time_limit(value) TRACE(set_time_limit, value)
#define GC_set_markers_count(value) TRACE(set_markers_count, value)
#define GC_set_suspend_signal(value) TRACE(set_suspend_signal, value)
#define GC_set_thr_restart_signal(value) TRACE(set_thr_restart_signal, value)
#define GC_set_max_heap_size(value) TRACE(set_max_heap_size, value)

static void print_initialization(void) {
  GC_INIT();
}

#include <gc/leak_detector.h>

static void print_leak_detector(void) {
  EXPANSION(malloc(n));
  EXPANSION(calloc(c, n));
  EXPANSION(realloc(p, n));
  EXPANSION(free(p));
  EXPANSION(strdup(p));
  EXPANSION(strndup(p, n));
  EXPANSION(memalign(a, n));
  EXPANSION(posix_memalign(p, a, n));
  EXPANSION(malloc_usable_size(p));
  EXPANSION(CHECK_LEAKS());
}

int main(void) {
  (GC_init)();
  print_layouts();
  print_constants();
  print_arithmetic();
  print_calls();
  print_inline_allocation();
  print_mark_filter();
  print_initialization();
  print_leak_detector();
  return 0;
}
