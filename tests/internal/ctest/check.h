/* The harness of the C and C++ test programs. Include it once; it supplies main.
 *
 *     CASE(keeps_a_list) { CHECK(...); }
 *     CASE(counts_cycles, .not_under_stress = "counts collections") { ... }
 *
 * `PROGRAM NAME` runs one case, so each starts with an untouched collector.
 * `PROGRAM --list` prints the table, a case a line, with tabs between its fields. */
#ifndef CHECK_H
#define CHECK_H

#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define NOINLINE __attribute__((noinline))
#define UNUSED __attribute__((unused))
#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))
#define KIB ((size_t)1 << 10)
#define MIB ((size_t)1 << 20)
#define GIB ((size_t)1 << 30)

/* Checks. A failure names its place and ends the process, from any thread. */

#define FAIL(...)                                   \
  do {                                              \
    fprintf(stdout, "%s:%d: ", __FILE__, __LINE__); \
    fprintf(stdout, __VA_ARGS__);                   \
    fputc('\n', stdout);                            \
    fflush(stdout);                                 \
    _exit(1);                                       \
  } while (0)

#define CHECK(condition)              \
  do {                                \
    if (!(condition))                 \
      FAIL("failed: %s", #condition); \
  } while (0)

/* Compares two integers or pointers as signed words, and prints both on failure. */
#define CHECK_RELATION(left, relation, right)                                 \
  do {                                                                        \
    intptr_t left_value = (intptr_t)(left);                                   \
    intptr_t right_value = (intptr_t)(right);                                 \
    if (!(left_value relation right_value))                                   \
      FAIL("failed: %s %s %s, with %ld and %ld", #left, #relation, #right,    \
           (long)left_value, (long)right_value);                              \
  } while (0)

#define CHECK_EQ(left, right) CHECK_RELATION(left, ==, right)
#define CHECK_NE(left, right) CHECK_RELATION(left, !=, right)
#define CHECK_LT(left, right) CHECK_RELATION(left, <, right)
#define CHECK_LE(left, right) CHECK_RELATION(left, <=, right)
#define CHECK_GT(left, right) CHECK_RELATION(left, >, right)
#define CHECK_GE(left, right) CHECK_RELATION(left, >=, right)

#define CHECK_CONTAINS(text, part)                                  \
  do {                                                              \
    const char *whole_text = (text);                                \
    const char *wanted_part = (part);                               \
    if (strstr(whole_text, wanted_part) == NULL)                    \
      FAIL("failed: no \"%s\" in:\n%s", wanted_part, whole_text);   \
  } while (0)

/* Pointers that the collector must not see. */

typedef uintptr_t hidden_pointer;

/* Out of line, so that the compiler cannot keep the plain pointer instead. */
static NOINLINE UNUSED hidden_pointer hide(const void *pointer) {
  volatile hidden_pointer hidden = ~(uintptr_t)pointer;
  return hidden;
}

static NOINLINE UNUSED void *reveal(hidden_pointer hidden) {
  volatile hidden_pointer copy = hidden;
  return (void *)~copy;
}

/* Holds a pointer in a register or on the stack up to this point. */
#define KEEP_ALIVE(pointer) __asm__ volatile("" : : "r"(pointer) : "memory")

/* Zeroes the scratch registers, which the kernel saves when a signal stops the thread. */
static inline void clear_scratch_registers(void) {
#define CLEAR_INTEGER(name) __asm__ volatile("xor %%" #name ", %%" #name : : : #name, "cc");
#define CLEAR_VECTOR(n) __asm__ volatile("pxor %%xmm" #n ", %%xmm" #n : : : "xmm" #n);
  CLEAR_INTEGER(rax) CLEAR_INTEGER(rcx) CLEAR_INTEGER(rdx) CLEAR_INTEGER(rsi) CLEAR_INTEGER(rdi)
  CLEAR_INTEGER(r8) CLEAR_INTEGER(r9) CLEAR_INTEGER(r10) CLEAR_INTEGER(r11)
  CLEAR_VECTOR(0) CLEAR_VECTOR(1) CLEAR_VECTOR(2) CLEAR_VECTOR(3)
  CLEAR_VECTOR(4) CLEAR_VECTOR(5) CLEAR_VECTOR(6) CLEAR_VECTOR(7)
  CLEAR_VECTOR(8) CLEAR_VECTOR(9) CLEAR_VECTOR(10) CLEAR_VECTOR(11)
  CLEAR_VECTOR(12) CLEAR_VECTOR(13) CLEAR_VECTOR(14) CLEAR_VECTOR(15)
#undef CLEAR_INTEGER
#undef CLEAR_VECTOR
}

/* Wipes what calls that have returned left behind. It needs 32 KB of stack. */
static NOINLINE UNUSED void clear_stack(void) {
  char below[32 * KIB];
  memset(below, 0, sizeof below);
  KEEP_ALIVE(below);
  clear_scratch_registers();
}

/* The table of cases. In C++, give the options in the order of the fields. */

struct test_case {
  const char *name;
  void (*run)(void);
  const char *tansu_only;       /* why Boehm is not asked to pass */
  const char *not_under_stress; /* why TANSU_STRESS is left out */
  struct test_case *next;
};

static struct test_case *first_case;

static UNUSED void add_case(struct test_case *added) {
  struct test_case **end = &first_case;
  while (*end != NULL)
    end = &(*end)->next;
  *end = added;
}

#pragma GCC diagnostic ignored "-Wmissing-field-initializers"

#define CASE(id, ...)                                                               \
  static void case_##id(void);                                                      \
  __attribute__((constructor)) static void add_case_##id(void) {                    \
    static struct test_case entry = {.name = #id, .run = case_##id, __VA_ARGS__};   \
    add_case(&entry);                                                               \
  }                                                                                 \
  static void case_##id(void)

/* Ends the case as passed. The driver wants this line as well as the status, so that an early exit fails. */
__attribute__((noreturn)) static void pass_case(void) {
  puts("\npassed");
  exit(0);
}

static void list_cases(void) {
  for (const struct test_case *c = first_case; c != NULL; c = c->next)
    printf("%s\t%s\t%s\n", c->name, c->tansu_only ? c->tansu_only : "",
           c->not_under_stress ? c->not_under_stress : "");
}

int main(int argc, char **argv) {
  if (argc != 2) {
    fprintf(stderr, "usage: %s CASE | --list\n", argv[0]);
    return 2;
  }
  if (strcmp(argv[1], "--list") == 0) {
    list_cases();
    return 0;
  }
  for (const struct test_case *c = first_case; c != NULL; c = c->next) {
    if (strcmp(argv[1], c->name) == 0) {
      c->run();
      pass_case();
    }
  }
  fprintf(stderr, "%s: no case is named %s; --list prints the names\n", argv[0], argv[1]);
  return 2;
}

#endif
