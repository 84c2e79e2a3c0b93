#include "private.h"

#include <sys/platform/x86.h>

/* glibc has asked the processor already, which is slow in a virtual machine. */
int tansu_has_vectors(void) {
    return CPU_FEATURE_ACTIVE(AVX512BW) && CPU_FEATURE_ACTIVE(AVX512DQ) && CPU_FEATURE_ACTIVE(AVX512VL) && CPU_FEATURE_ACTIVE(BMI2);
}
