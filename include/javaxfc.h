#include "gc/javaxfc.h"
