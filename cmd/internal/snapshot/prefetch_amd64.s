#include "textflag.h"

TEXT ·prefetch(SB), NOSPLIT, $0-8
	MOVQ       value+0(FP), AX
	PREFETCHT0 (AX)
	RET
