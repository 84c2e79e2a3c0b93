/* A 60 Hz loop over a large scene, which collects in its spare time. Each frame
 * allocates 1 MB: half is soon garbage, and half replaces parts of the scene.
 *
 *     cc frames.c $(pkg-config --cflags --libs tansu)
 *     ./a.out [LIVE_MB [FRAMES]]
 *
 * The defaults, 500 MB for half a minute, replace more than the whole scene. */
#include <gc.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <tansu.h>
#include <time.h>

enum { STEP_MICROSECONDS = 1000, MOST_STEPS_PER_FRAME = 16 };

/* A model takes 16 KB of heap. */
enum { PARTS_PER_MODEL = 256, MODELS_PER_MB = 64 };

static const double frame_ms = 1000.0 / 60;
static const double margin_ms = 3;      /* no step begins this close to the deadline */
static const double idle_step_ms = 0.05; /* a shorter step found nothing to do */

struct part {
  struct part *next;
  double position[3], velocity[3];
};

static struct part **scene;
static long models;

static double *busy_steps; /* the durations of those that did some work */
static long busy_step_count;
static bool work_is_left;
static bool collector_ran; /* in this frame */

static void *checked(void *memory) {
  if (memory == NULL)
    GC_abort_on_oom();
  return memory;
}

static double now_ms(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return now.tv_sec * 1e3 + now.tv_nsec / 1e6;
}

static void sleep_until(double ms) {
  long nanoseconds = (long)(ms * 1e6);
  struct timespec then = {nanoseconds / 1000000000, nanoseconds % 1000000000};
  while (clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &then, NULL) != 0)
    continue; /* a signal came */
}

static struct part *new_model(void) {
  struct part *model = NULL;
  for (int i = 0; i < PARTS_PER_MODEL; i++) {
    struct part *part = checked(GC_NEW(struct part));
    part->next = model;
    model = part;
  }
  return model;
}

static long count_parts(const struct part *model) {
  long parts = 0;
  for (; model != NULL; model = model->next)
    parts++;
  return parts;
}

/* Returns how many short-lived parts it drew. */
static long draw_frame(void) {
  long drawn = 0;
  for (int i = 0; i < MODELS_PER_MB / 2; i++) {
    drawn += count_parts(new_model());
    scene[random() % models] = new_model();
  }
  return drawn;
}

static void collect_until(double deadline) {
  for (int i = 0; i < MOST_STEPS_PER_FRAME && now_ms() < deadline; i++) {
    double start = now_ms();
    work_is_left = tansu_step(STEP_MICROSECONDS);
    double took = now_ms() - start;
    if (work_is_left || took > idle_step_ms) {
      busy_steps[busy_step_count++] = took;
      collector_ran = true;
    }
    if (!work_is_left)
      return;
  }
}

static void note_collection(GC_EventType event) {
  (void)event;
  collector_ran = true;
}

static int by_duration(const void *a, const void *b) {
  double first = *(const double *)a, second = *(const double *)b;
  return (first > second) - (first < second);
}

static void report_steps(void) {
  qsort(busy_steps, busy_step_count, sizeof *busy_steps, by_duration);
  long last = busy_step_count > 0 ? busy_step_count - 1 : 0;
  printf("steps that did work: %ld, 99th percentile %.2f ms, longest %.2f ms\n", busy_step_count,
         busy_steps[last - busy_step_count / 100], busy_steps[last]);
}

static long argument(int argc, char **argv, int index, long fallback) {
  if (index >= argc)
    return fallback;
  char *end;
  long value = strtol(argv[index], &end, 10);
  if (*end != '\0' || value < 1 || value > 1000000) {
    fprintf(stderr, "\"%s\" is not a number from 1 to 1000000\nusage: %s [LIVE_MB [FRAMES]]\n", argv[index], argv[0]);
    exit(2);
  }
  return value;
}

int main(int argc, char **argv) {
  GC_INIT();
  models = argument(argc, argv, 1, 500) * MODELS_PER_MB;
  long frames = argument(argc, argv, 2, 1800);
  busy_steps = checked(calloc(frames * MOST_STEPS_PER_FRAME, sizeof *busy_steps));

  tansu_step(STEP_MICROSECONDS); /* from here on, Tansu keeps its own pauses short too */
  scene = checked(GC_MALLOC(models * sizeof *scene));
  for (long i = 0; i < models; i++)
    scene[i] = new_model();

  size_t minor = tansu_collections(TANSU_MINOR);
  size_t concurrent = tansu_collections(TANSU_CONCURRENT);
  size_t full = tansu_collections(TANSU_FULL);
  GC_set_on_collection_event(note_collection);

  long drawn = 0, late = 0, late_while_collecting = 0;
  double deadline = now_ms();
  for (long i = 0; i < frames; i++) {
    deadline += frame_ms;
    collector_ran = work_is_left; /* allocating helps a collection that is under way */
    drawn += draw_frame();
    collect_until(deadline - margin_ms);
    if (now_ms() > deadline) {
      late++;
      late_while_collecting += collector_ran;
      deadline = now_ms(); /* so that one stall counts once */
    }
    sleep_until(deadline);
  }

  long kept = 0;
  for (long i = 0; i < models; i++)
    kept += count_parts(scene[i]);
  printf("%ld frames drew %ld parts and kept %ld\n", frames, drawn, kept);
  printf("late frames: %ld, of which %ld had collecting in them\n", late, late_while_collecting);
  printf("collections: %zu minor, %zu concurrent, %zu full\n", tansu_collections(TANSU_MINOR) - minor,
         tansu_collections(TANSU_CONCURRENT) - concurrent, tansu_collections(TANSU_FULL) - full);
  report_steps();
  return 0;
}
