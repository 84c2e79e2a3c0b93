/* The library that comes and goes. */
#include "torture.h"

void *static_places[MAX_LANES];
__thread void *thread_local_places[MAX_LANES];
