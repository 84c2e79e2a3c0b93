#include "gc/gc.h"
