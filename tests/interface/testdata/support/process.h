/* Child processes, captured output, and what the kernel says about this process. */
#ifndef PROCESS_H
#define PROCESS_H

#include <fcntl.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/wait.h>

static UNUSED int new_scratch_file(void) {
  int file = memfd_create("scratch", 0);
  CHECK_GE(file, 0);
  return file;
}

/* Reads a file from its start, and closes it. */
static UNUSED char *read_and_close(int file) {
  CHECK_GE(file, 0);
  char *text;
  size_t length;
  FILE *stream = open_memstream(&text, &length);
  char part[4096];
  lseek(file, 0, SEEK_SET);
  for (ssize_t size; (size = read(file, part, sizeof part)) > 0;)
    fwrite(part, 1, (size_t)size, stream);
  fclose(stream);
  close(file);
  return text;
}

static UNUSED char *read_file(const char *path) {
  return read_and_close(open(path, O_RDONLY));
}

static UNUSED size_t count_occurrences(const char *text, const char *part) {
  size_t count = 0;
  for (; (text = strstr(text, part)) != NULL; text += strlen(part))
    count++;
  return count;
}

static UNUSED size_t count_lines(const char *text) {
  return count_occurrences(text, "\n");
}

static UNUSED char *address_text(const void *address) {
  char *text;
  CHECK_GT(asprintf(&text, "%p", address), 0);
  return text;
}

#define CHECK_EMPTY(text)                           \
  do {                                              \
    const char *printed = (text);                   \
    if (*printed != '\0')                           \
      FAIL("%s is not empty:\n%s", #text, printed); \
  } while (0)

struct capture {
  int descriptor, saved, file;
};

static UNUSED struct capture begin_capture(int descriptor) {
  struct capture capture = {descriptor, dup(descriptor), new_scratch_file()};
  CHECK_EQ(dup2(capture.file, descriptor), descriptor);
  return capture;
}

static UNUSED char *end_capture(struct capture capture) {
  CHECK_EQ(dup2(capture.saved, capture.descriptor), capture.descriptor);
  close(capture.saved);
  return read_and_close(capture.file);
}

/* What a statement writes to a descriptor. */
#define OUTPUT_OF(descriptor, statement)                \
  ({                                                    \
    struct capture capture = begin_capture(descriptor); \
    statement;                                          \
    end_capture(capture);                               \
  })
#define STDOUT_OF(statement) OUTPUT_OF(STDOUT_FILENO, statement)
#define STDERR_OF(statement) OUTPUT_OF(STDERR_FILENO, statement)

static UNUSED int wait_for_child(pid_t child) {
  CHECK_GT(child, 0);
  int status;
  CHECK_EQ(TEMP_FAILURE_RETRY(waitpid(child, &status, 0)), child);
  return status;
}

struct outcome {
  int status;
  char *out, *err;
};

/* Runs a function in a forked child, which then calls exit and dumps no core. */
static UNUSED struct outcome run_in_child(void (*function)(void)) {
  int out = new_scratch_file();
  int err = new_scratch_file();
  fflush(stdout);
  pid_t child = fork();
  if (child == 0) {
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
    dup2(out, STDOUT_FILENO);
    dup2(err, STDERR_FILENO);
    function();
    exit(0);
  }
  int status = wait_for_child(child);
  return (struct outcome){status, read_and_close(out), read_and_close(err)};
}

#define CHECK_ENDING(run, expected)                                                           \
  ({                                                                                          \
    struct outcome ending = (run);                                                            \
    if ((ending.status & ~WCOREFLAG) != (expected))                                           \
      FAIL("%s: wait status %#x, not %#x\n%s%s", #run, ending.status, (expected), ending.out, \
           ending.err);                                                                       \
    ending;                                                                                   \
  })
#define CHECK_EXITS(run, code) CHECK_ENDING(run, W_EXITCODE(code, 0))
#define CHECK_SUCCEEDS(run) CHECK_EXITS(run, 0)
#define CHECK_ABORTS(run) CHECK_ENDING(run, SIGABRT)

static UNUSED size_t status_field(const char *name) {
  char *status = read_file("/proc/self/status");
  CHECK_CONTAINS(status, name);
  size_t value = strtoul(strstr(status, name) + strlen(name), NULL, 10);
  free(status);
  return value;
}

static UNUSED size_t thread_count(void) {
  return status_field("Threads:");
}

static UNUSED size_t resident_bytes(void) {
  return status_field("VmRSS:") * KIB;
}

/* Zeroed memory that is no root until it is declared. */
static UNUSED void *map_memory(size_t size) {
  void *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  CHECK(memory != MAP_FAILED);
  return memory;
}

#endif
