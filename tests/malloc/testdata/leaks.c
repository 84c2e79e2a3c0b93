/* Leaks for the report to find. The driver looks for the comments that name them. */
#include "blocks.h"

static NOINLINE void load_image(void) {
  KEEP_ALIVE(malloc(100000)); /* planted in load_image */
}

static NOINLINE void open_session(void) {
  KEEP_ALIVE(calloc(10, 100)); /* planted in open_session */
}

static NOINLINE void copy_name(void) {
  KEEP_ALIVE(strdup("a name of thirty-one characters")); /* planted in copy_name */
}

static NOINLINE void fill_cache(void) {
  static void *volatile cache;
  void **entry = malloc(50000);
  *entry = cache;
  cache = entry;
}

static NOINLINE void use_scratch(void) {
  free(filled(70000, LEAKED_BYTE));
}

static NOINLINE void serve(bool leaking) {
  for (int i = 0; i < 100; i++) {
    fill_cache();
    use_scratch();
    if (leaking) {
      copy_name();
      load_image();
      open_session();
    }
  }
  clear_stack();
}

/* Tells the driver that now is the time to ask, and waits until it closes the input. */
static void await_driver(void) {
  printf("ready %d\n", getpid());
  fflush(stdout);
  CHECK_EQ(getchar(), EOF);
}

static void free_disguised_blocks(void) {
  struct batch batch = place_blocks(keep_nowhere);
  await_driver();
  for (int round = 0; round < 2; round++)
    CHECK_EQ(leak_over(batch.kept), 0);
  check_intact(&batch);
  for (size_t i = 0; i < BATCH; i++)
    free(reveal(batch.kept[i]));
}

/* As the coreutils do at exit. The next file then gets stderr's number, and must not get the report. */
static void replace_stderr(void) {
  fclose(stderr);
  CHECK_EQ(open(getenv("OWN_FILE"), O_WRONLY | O_CREAT, 0600), STDERR_FILENO);
}

CASE(planted) {
  serve(true);
}

CASE(planted_and_waits) {
  serve(true);
  await_driver();
}

CASE(planted_and_closes_stderr) {
  serve(true);
  atexit(replace_stderr);
}

CASE(tidy) {
  serve(false);
}

CASE(disguised) {
  free_disguised_blocks();
}
