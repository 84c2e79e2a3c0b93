/* Warnings, aborts, logs and dumps. Their wording is free: only what they name is checked. */
#include "support/support.h"

CASE(print_calls_go_to_their_descriptors) {
  GC_INIT();
  CHECK_CONTAINS(STDOUT_OF(GC_printf("%s %d %lu\n", "out", -1, 2UL)), "out -1 2\n");
  CHECK_CONTAINS(STDERR_OF(GC_err_printf("%s %#x\n", "err", 255)), "err 0xff\n");
  CHECK_CONTAINS(STDERR_OF(GC_log_printf("%s %.1f\n", "log", 1.5)), "log 1.5\n");
}

CASE(log_can_be_sent_elsewhere) {
  GC_INIT();
  int log = new_scratch_file();
  GC_set_log_fd(log);
  CHECK_EMPTY(STDERR_OF(GC_log_printf("moved\n")));
  CHECK_CONTAINS(STDERR_OF(GC_err_printf("stayed\n")), "stayed");
  CHECK_EQ(strcmp(read_and_close(log), "moved\n"), 0);
}

static void do_ordinary_work(void) {
  GC_INIT();
  join_thread(start_thread((thread_function *)GC_clear_stack, NULL));
  drop_finalizable(count_finalized);
  check_collector_works();
}

CASE(ordinary_work_prints_nothing) {
  struct outcome outcome = CHECK_SUCCEEDS(run_in_child(do_ordinary_work));
  CHECK_EMPTY(outcome.out);
  CHECK_EMPTY(outcome.err);
}

static void provoke_a_warning(void) {
  CHECK(GC_malloc((size_t)1 << 60) == NULL);
}

CASE(warnings_go_to_stderr_unless_ignored) {
  GC_INIT();
  CHECK_GT(count_lines(STDERR_OF(provoke_a_warning())), 0);
  GC_set_warn_proc(GC_ignore_warn_proc);
  CHECK(GC_get_warn_proc() == GC_ignore_warn_proc);
  CHECK_EMPTY(STDERR_OF(provoke_a_warning()));
}

static GC_warn_proc default_warn;
static char *kept_format, *copy_of_format;
static GC_word kept_argument;

static void keep_warning(char *format, GC_word argument) {
  kept_format = format;
  kept_argument = argument;
  copy_of_format = strdup(format);
}

/* As w3m does, which prints its warnings later. */
CASE(warning_is_a_lasting_format_with_one_argument) {
  GC_INIT();
  default_warn = GC_get_warn_proc();
  GC_set_warn_proc(keep_warning);
  CHECK_EMPTY(STDERR_OF(provoke_a_warning()));
  CHECK(kept_format != NULL);
  check_collector_works();
  CHECK_EQ(strcmp(kept_format, copy_of_format), 0);
  CHECK_LE(count_occurrences(kept_format, "%"), 1);
  char expected[1000];
  snprintf(expected, sizeof expected, kept_format, kept_argument);
  CHECK_EQ(strcmp(STDERR_OF(default_warn(kept_format, kept_argument)), expected), 0);
}

static GC_abort_func default_abort;

static void announce_abort(const char *message) {
  GC_printf("hook got %s\n", message == NULL ? "nothing" : "a message");
  default_abort(message);
}

static void install_abort_hook(void) {
  GC_INIT();
  default_abort = GC_get_abort_func();
  CHECK(default_abort != NULL);
  GC_set_abort_func(announce_abort);
  CHECK(GC_get_abort_func() == announce_abort);
}

static void make_fatal_mistake(void) {
  GC_same_obj(GC_malloc(8), GC_malloc(8));
}

CASE(abort_hook_runs_before_an_abort) {
  install_abort_hook();
  struct outcome outcome = CHECK_ABORTS(run_in_child(make_fatal_mistake));
  CHECK_CONTAINS(outcome.out, "hook got a message");
  CHECK_GT(count_lines(outcome.err), 0);
}

CASE(abort_on_oom_exits_with_status_one) {
  install_abort_hook();
  struct outcome outcome = CHECK_EXITS(run_in_child(GC_abort_on_oom), 1);
  CHECK_CONTAINS(outcome.out, "hook got nothing");
  CHECK_CONTAINS(outcome.err, "memory");
}

static void make_fatal_mistake_with_an_alarm(void) {
  ualarm(200000, 0);
  make_fatal_mistake();
}

CASE(abort_can_wait_for_a_debugger) {
  setenv("GC_LOOP_ON_ABORT", "1", 1);
  CHECK_ENDING(run_in_child(make_fatal_mistake_with_an_alarm), SIGALRM);
}

static void make_kinds_without_end(void) {
  for (int i = 0; i < 100000; i++)
    GC_new_kind(GC_new_free_list(), GC_DS_LENGTH, 1, 1);
}

static void make_procedures_without_end(void) {
  for (int i = 0; i <= GC_MAX_MARK_PROCS; i++)
    GC_new_proc(NULL);
}

CASE(running_out_of_kinds_or_procedures_says_so) {
  GC_INIT();
  CHECK_CONTAINS(CHECK_ABORTS(run_in_child(make_kinds_without_end)).err, "kinds");
  CHECK_CONTAINS(CHECK_ABORTS(run_in_child(make_procedures_without_end)).err, "procedures");
}

CASE(dump_shows_the_roots_and_the_collection_number) {
  GC_INIT();
  void **range = map_memory(sizeof holders);
  GC_add_roots(range, range + GROUP_SIZE);
  while (GC_get_gc_no() < 137)
    GC_gcollect();
  char *dump = STDOUT_OF(GC_dump());
  CHECK_CONTAINS(dump, address_text(range));
  CHECK_CONTAINS(dump, "137");
}

CASE(named_dump_shows_its_name_and_takes_no_lock) {
  GC_INIT();
  GC_allow_register_threads();
  GC_alloc_lock();
  CHECK_CONTAINS(STDOUT_OF(GC_dump_named("before tea")), "before tea");
  CHECK_GT(count_lines(STDOUT_OF(GC_dump_named(NULL))), 0);
  GC_alloc_unlock();
}

CASE(region_dump_shows_a_large_object) {
  GC_INIT();
  holders[0] = GC_malloc(10 * MIB);
  CHECK_CONTAINS(STDOUT_OF(GC_dump_regions()), address_text(holders[0]));
}

CASE(finalization_dump_shows_objects_and_links) {
  GC_INIT();
  static void *links[2];
  hold_in(holders);
  GC_register_finalizer(holders[0], count_finalized, NULL, NULL, NULL);
  GC_general_register_disappearing_link(&links[0], holders[1]);
  GC_register_long_link(&links[1], holders[2]);
  char *dump = STDOUT_OF(GC_dump_finalization());
  CHECK_CONTAINS(dump, address_text(holders[0]));
  CHECK_CONTAINS(dump, address_text(&links[0]));
  CHECK_CONTAINS(dump, address_text(&links[1]));
}

CASE(free_list_dump_shows_free_objects_only) {
  GC_set_all_interior_pointers(0);
  GC_INIT();
  FILL_HOLDERS(GC_malloc(48));
  char *live = address_text(holders[0]);
  char *freed[GROUP_SIZE / 2];
  for (size_t i = 0; i < COUNT_OF(freed); i++) {
    freed[i] = address_text(holders[2 * i + 1]);
    GC_free(holders[2 * i + 1]);
  }
  char *dump = STDOUT_OF(GC_print_free_list(GC_I_NORMAL, 3));
  size_t shown = 0;
  for (size_t i = 0; i < COUNT_OF(freed); i++)
    shown += count_occurrences(dump, freed[i]);
  CHECK_GT(shown, 0);
  CHECK_EQ(count_occurrences(dump, live), 0);
}
