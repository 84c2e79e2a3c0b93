/* The command line, and what the seed makes of a round. */
#include "torture.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

struct plan plan;

/* Undeclared fibers are rare because they widen the roots, which hides other faults. */
static const struct {
  const char *name;
  unsigned percent_of_rounds;
} features[FEATURE_COUNT] = {
    [THREADS] = {"threads", 85},
    [SELF_REGISTERED_THREADS] = {"self-registered-threads", 50},
    [UNKNOWN_THREADS] = {"unknown-threads", 50},
    [REGISTERS] = {"registers", 80},
    [THREAD_LOCALS] = {"thread-locals", 50},
    [KEYS] = {"keys", 50},
    [SIGNALS] = {"signals", 50},
    [SIGNAL_STACKS] = {"signal-stacks", 50},
    [FORKS] = {"forks", 30},
    [UNDECLARED_FIBERS] = {"undeclared-fibers", 12},
    [REGISTERED_FIBERS] = {"registered-fibers", 30},
    [ROOT_RANGE_FIBERS] = {"root-range-fibers", 15},
    [FINALIZERS] = {"finalizers", 60},
    [LINKS] = {"links", 75},
    [FREEING] = {"freeing", 60},
    [LARGE_OBJECTS] = {"large-objects", 40},
    [INTERIOR_POINTERS] = {"interior-pointers", 70},
    [CLIENT_KINDS] = {"client-kinds", 40},
    [LIBRARIES] = {"libraries", 40},
    [UNLOADING] = {"unloading", 80},
    [BALLAST] = {"ballast", 12},
    [STEPS] = {"steps", 40},
    [ONE_MARKER] = {"one-marker", 30},
    [NO_TRACKING] = {"no-tracking", 8},
    [MOVABLE_OBJECTS] = {"movable-objects", 60},
    [RELEASING] = {"releasing", 50},
    [WEAK_REFERENCES] = {"weak-references", 50},
    [INSTANCES] = {"instances", 50},
};

const char *const cycles_names[CYCLES_COUNT] = {"none", "full", "minor", "concurrent"};

void fail(const char *format, ...) {
  char message[512];
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(message, sizeof message, format, arguments);
  va_end(arguments);
  dprintf(STDERR_FILENO, "torture: seed %lu: %s\n", plan.seed, message);
  _exit(1);
}

__attribute__((noreturn)) static void usage(const char *problem, const char *argument) {
  fprintf(stderr, "torture: %s%s\n", problem, argument);
  fputs("usage: torture SEED LIBRARY [cycles=none|full|minor|concurrent | +FEATURE | -FEATURE]...\nfeatures:", stderr);
  for (int feature = 0; feature < FEATURE_COUNT; feature++)
    fprintf(stderr, " %s", features[feature].name);
  fputc('\n', stderr);
  exit(2);
}

static void override_feature(const char *argument) {
  if (argument[0] != '+' && argument[0] != '-')
    usage("a feature needs + or - before it: ", argument);
  for (int feature = 0; feature < FEATURE_COUNT; feature++) {
    if (strcmp(argument + 1, features[feature].name) == 0) {
      plan.has[feature] = argument[0] == '+';
      return;
    }
  }
  usage("no such feature: ", argument + 1);
}

/* Whoever asks for a kind wants it to run, so tracking stays on. */
static void override_cycles(const char *name) {
  for (int cycles = 0; cycles < CYCLES_COUNT; cycles++) {
    if (strcmp(name, cycles_names[cycles]) == 0) {
      plan.cycles = cycles;
      plan.has[NO_TRACKING] = false;
      return;
    }
  }
  usage("no such kind of cycles: ", name);
}

static void override(const char *argument) {
  static const char prefix[] = "cycles=";
  if (strncmp(argument, prefix, strlen(prefix)) == 0)
    override_cycles(argument + strlen(prefix));
  else
    override_feature(argument);
}

static void print_plan(void) {
  printf("seed %lu: %u lanes, %u shifts, %u steps, cycles=%s;", plan.seed, plan.lanes, plan.shifts, plan.steps,
         cycles_names[plan.cycles]);
  for (int feature = 0; feature < FEATURE_COUNT; feature++) {
    if (plan.has[feature])
      printf(" %s", features[feature].name);
  }
  putchar('\n');
  fflush(stdout);
}

void make_plan(int argc, char **argv) {
  if (argc < 3)
    usage("too few arguments", "");
  char *end;
  errno = 0;
  plan.seed = strtoull(argv[1], &end, 10);
  if (errno != 0 || end == argv[1] || *end != '\0')
    usage("the seed is not a number: ", argv[1]);
  plan.library = argv[2];

  struct random random = {mix(plan.seed)};
  for (int feature = 0; feature < FEATURE_COUNT; feature++)
    plan.has[feature] = below(&random, 100) < features[feature].percent_of_rounds;
  static const enum cycles mixture[] = {UNFORCED, UNFORCED, FULL, MINOR, MINOR, CONCURRENT, CONCURRENT};
  plan.cycles = mixture[below(&random, COUNT_OF(mixture))];
  for (int i = 3; i < argc; i++)
    override(argv[i]);

  unsigned lanes = 1 + below(&random, MAX_LANES);
  plan.lanes = plan.has[THREADS] ? lanes : 1;
  plan.shifts = 1 + below(&random, 4);
  plan.steps = (50000 + below(&random, 300000)) / (plan.lanes * plan.shifts);
  if (plan.has[BALLAST] && plan.cycles == MINOR)
    plan.steps /= 4; /* see build_ballast */
  /* Events force collections: with few of them, allocation sets the pace instead. */
  unsigned event_odds = one_in(&random, 4) ? 20000 : 1500;
  plan.event_odds = plan.has[BALLAST] ? 10000 : event_odds;
  print_plan();
}
