#include "go_asm.h"
#include "textflag.h"

// The sieve with AVX-512. Vectors of 32 bytes measure faster than those of 64, whose stores all straddle cache lines.
// It uses only the upper sixteen registers, which SSE code never waits for.
//
//	Y16, Y17, Y18  base, size and mask
//	Y19, Y20, Y21  the heap's sixth byte, its lowest fifth byte, and how many more fifth bytes it has
//	SI, CX         the next word, and how many are left
//	DI             the next candidate
//	R8             the places at which a sixth byte means an unaligned pointer: none unless lax
//	R9, R10        those found, and whether the byte before this vector could be a fifth

#define PREPARE \
	VPBROADCASTQ sieve_base(AX), Y16   \
	VPBROADCASTQ sieve_size(AX), Y17   \
	VPBROADCASTQ sieve_mask(AX), Y18   \
	XORL         R8, R8                \
	CMPQ         sieve_mask(AX), $-1   \
	JEQ          prepared              \
	MOVQ         $0xdfdfdfdf, R8     \
	VPBROADCASTB sieve_base+5(AX), Y19 \
	VPBROADCASTB sieve_base+4(AX), Y20 \
	MOVQ         sieve_base(AX), BX    \
	ADDQ         sieve_size(AX), BX    \
	SHRQ         $32, BX               \
	SUBB         sieve_base+4(AX), BX  \
	VPBROADCASTB BX, Y21               \
prepared:

// LOAD gets two granules, or the last one and zeros. A masked load would wait for the cache line beyond the object.
#define LOAD \
	VMOVDQU64    (SI), X22         \
	LEAQ         16(SI), AX        \
	CMPQ         CX, $4            \
	CMOVQCS      SP, AX            \
	VINSERTI64X2 $1, (AX), Y22, Y22

#define FIND_UNALIGNED \
	VPCMPEQB Y19, Y22, K3      \
	VPSUBB   Y20, Y22, Y23     \
	VPCMPUB  $2, Y21, Y23, K4  \
	KMOVD    K4, BX            \
	LEAQ     (R10)(BX*2), AX   \
	SHRQ     $31, BX           \
	MOVQ     BX, R10           \
	KMOVD    K3, BX            \
	ANDQ     BX, AX            \
	ANDQ     R8, AX            \
	ORQ      AX, R9            \
	VPANDQ   Y18, Y22, Y22

#define KEEP \
	VPSUBQ        Y16, Y22, Y22     \
	VPCMPUQ       $1, Y17, Y22, K2  \
	VPCOMPRESSQ   Y22, K2, Y22      \
	VMOVDQU64     Y22, (DI)         \
	KMOVB         K2, AX            \
	POPCNTL       AX, AX            \
	LEAQ          (DI)(AX*8), DI    \
	ADDQ          $32, SI

// A register left with the heap's base, or a piece of an object, would be a root.
#define FINISH(first, count) \
	VPXORQ Y16, Y16, Y16 \
	VPXORQ Y23, Y23, Y23 \
	SUBQ   first, DI     \
	SHRQ   $3, DI        \
	MOVQ   DI, count

TEXT ·sieveWords(SB), NOSPLIT, $0-41
	MOVQ s+0(FP), AX
	PREPARE
	MOVQ start+8(FP), SI
	MOVQ words+16(FP), CX
	MOVQ first+24(FP), DI
	XORL R9, R9
	MOVL $1, R10

	// Long ranges are often nothing but zeros and small numbers. The test for that is made again every 64 words.
skip:
	CMPQ       CX, $16
	JBE        next
	TESTQ      R8, R8
	JNZ        next
	VMOVDQU64  (SI), Y22
	VMOVDQU64  32(SI), Y23
	VPTERNLOGQ $0xfe, 64(SI), Y23, Y22
	VPORQ      96(SI), Y22, Y22
	VPCMPUQ    $5, Y16, Y22, K2
	KORTESTB   K2, K2
	JNZ        next
	ADDQ       $128, SI
	SUBQ       $16, CX
	JMP        skip

next:
	CMPQ      CX, $4
	JB        last
	VMOVDQU64 (SI), Y22

loaded:
	TESTQ R8, R8
	JZ    keep
	FIND_UNALIGNED

keep:
	KEEP
	SUBQ  $4, CX
	JBE   done
	TESTB $60, CX
	JNZ   next
	JMP   skip

done:
	FINISH(first+24(FP), count+32(FP))
	TESTQ R9, R9
	SETNE more+40(FP)
	RET

last:
	MOVL        $0xf, AX
	BZHIL       CX, AX, AX
	KMOVB       AX, K1
	VMOVDQU64.Z (SI), K1, Y22
	JMP         loaded

// PREFETCH starts loading the item at R14, from the heap at R15. Of a described one it knows only the start.
#define PREFETCH(again, done) \
	MOVQ       (R14), AX              \
	ADDQ       $8, R14                \
	MOVL       AX, BX                 \
	SHRQ       $const_offsetShift, AX \
	ADDQ       R15, AX                \
	INCL       BX                     \
	ANDL       $const_codeMask, BX    \
	SHLL       $4, BX                 \
	PREFETCHT0 (AX)                   \
	SUBL       $17, BX                \
	JCS        done                   \
again:                                \
	PREFETCHT0 (AX)(BX*1)             \
	SUBL       $64, BX                \
	JHI        again                  \
done:

TEXT ·prefetchBatch(SB), NOSPLIT, $0-32
	MOVQ base+0(FP), R15
	MOVQ batch_base+8(FP), R14
	MOVQ batch_len+16(FP), CX
	JMP  check

item:
	PREFETCH(line, check)
	DECQ CX
	JGE  item
	RET

TEXT ·sieveBatch(SB), NOSPLIT, $16-56
	MOVQ $0, 0(SP)
	MOVQ $0, 8(SP)
	MOVQ s+0(FP), AX
	PREPARE
	MOVQ sieve_base(AX), R15
	MOVQ batch+8(FP), R11
	MOVQ next+16(FP), R14
	MOVQ length+24(FP), R12
	MOVQ first+32(FP), DI
	MOVQ R11, R13
	LEAQ (R11)(R12*8), R12

item:
	CMPQ  R11, R12
	JAE   done
	PREFETCH(line, prefetched)
	MOVQ  (R11), DX
	ADDQ  $8, R11
	MOVL  DX, CX
	ANDL  $const_codeMask, CX
	LEAL  -1(CX), AX
	CMPL  AX, $(const_codeMask-1)
	JAE   leave
	MOVQ  DX, SI
	SHRQ  $const_offsetShift, SI
	ADDQ  R15, SI
	ADDL  CX, CX
	TESTQ R8, R8
	JNZ   lax

strict:
	LOAD
	KEEP
	SUBQ $4, CX
	JA   strict
	JMP  item

lax:
	XORL R9, R9
	XORL R10, R10

laxVector:
	LOAD
	FIND_UNALIGNED
	KEEP
	SUBQ  $4, CX
	JA    laxVector
	TESTQ R9, R9
	JZ    item

leave:
	MOVQ DX, (R13)
	ADDQ $8, R13
	JMP  item

done:
	FINISH(first+32(FP), count+40(FP))
	SUBQ batch+8(FP), R13
	SHRQ $3, R13
	MOVQ R13, left+48(FP)
	RET
