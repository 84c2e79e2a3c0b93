/* glibc reserves 64 MB of addresses for each thread that calls malloc, which Go's threads all do once.
 * The command and its observer must fit within the RLIMIT_AS that was meant for the program. */
#include <malloc.h>

__attribute__((constructor)) static void share_one_arena(void) {
  mallopt(M_ARENA_MAX, 1);
}
