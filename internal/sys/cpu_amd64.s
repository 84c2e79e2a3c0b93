#include "textflag.h"

TEXT ·callC(SB), NOSPLIT, $16-48
	MOVQ f+0(FP), R11
	MOVQ a+8(FP), DI
	MOVQ b+16(FP), SI
	MOVQ c+24(FP), DX
	MOVQ d+32(FP), CX
	MOVQ SP, BX
	ANDQ $~15, SP
	XORL AX, AX // no vector arguments, should the function be variadic
	CALL R11
	MOVQ BX, SP
	MOVQ AX, ret+40(FP)
	RET

TEXT ·rawSyscall(SB), NOSPLIT, $0-64
	MOVQ number+0(FP), AX
	MOVQ a+8(FP), DI
	MOVQ b+16(FP), SI
	MOVQ c+24(FP), DX
	MOVQ d+32(FP), R10
	MOVQ e+40(FP), R8
	MOVQ f+48(FP), R9
	SYSCALL
	MOVQ AX, ret+56(FP)
	RET

TEXT ·fill(SB), NOSPLIT, $0-17
	MOVQ start+0(FP), DI
	MOVQ size+8(FP), CX
	MOVB value+16(FP), AX
	REP; STOSB
	RET

TEXT ·StandIn(SB), NOSPLIT, $0-8
	MOVQ R14, ret+0(FP)
	RET

TEXT ·ThreadPointer(SB), NOSPLIT, $0-8
	MOVQ 0(FS), AX
	MOVQ AX, ret+0(FP)
	RET

TEXT ·Pause(SB), NOSPLIT, $0-0
	PAUSE
	RET

TEXT ·Prefetch(SB), NOSPLIT, $0-32
	MOVQ words+0(FP), SI
	MOVQ count+8(FP), BX
	MOVQ base+16(FP), DI
	MOVQ shift+24(FP), CX
	LEAQ (SI)(BX*8), BX
	JMP  check

next:
	MOVQ       (SI), AX
	SHRQ       CX, AX
	PREFETCHT0 (DI)(AX*1)
	ADDQ       $8, SI

check:
	CMPQ SI, BX
	JB   next
	RET

TEXT ·PrefetchRange(SB), NOSPLIT, $0-16
	MOVQ r_Start+0(FP), AX
	MOVQ r_End+8(FP), BX

next:
	PREFETCHT0 (AX)
	ADDQ       $64, AX
	CMPQ       AX, BX
	JB         next
	RET

TEXT ·PrefetchGranules(SB), NOSPLIT, $0-16
	MOVQ base+0(FP), DI
	MOVQ set+8(FP), BX
	JMP  check

next:
	BSFQ       BX, AX
	ADDL       AX, AX
	PREFETCHT0 (DI)(AX*8)
	LEAQ       -1(BX), AX
	ANDQ       AX, BX

check:
	TESTQ BX, BX
	JNZ   next
	RET

// The rotations add up to nothing; valgrind knows them as its cue.
TEXT ·valgrindRequest(SB), NOSPLIT, $0-8
	MOVQ  request+0(FP), AX
	XORL  DX, DX
	ROLQ  $3, DI
	ROLQ  $13, DI
	ROLQ  $61, DI
	ROLQ  $51, DI
	XCHGQ BX, BX
	RET

TEXT ·crc32c(SB), NOSPLIT, $0-36
	MOVL state+0(FP), AX
	MOVQ data_base+8(FP), SI
	MOVQ data_len+16(FP), CX

words:
	CMPQ   CX, $8
	JB     bytes
	CRC32Q (SI), AX
	ADDQ   $8, SI
	SUBQ   $8, CX
	JMP    words

bytes:
	TESTQ  CX, CX
	JZ     done
	CRC32B (SI), AX
	INCQ   SI
	DECQ   CX
	JMP    bytes

done:
	MOVL AX, ret+32(FP)
	RET
