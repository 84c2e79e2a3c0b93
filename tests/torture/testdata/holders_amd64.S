/* Holders: void *holder(void **place) moves a pointer from place to one register, keeps it
 * there alone for a whole collection, and returns it. Each adds itself to a table that
 * registers_amd64.c reads. */

/* What a holder needs; the same as enum need. */
#define NOTHING 0
#define OTHER_THREAD 1
#define AVX2 2
#define AVX512 3

        .section .data.rel.ro, "aw"
        .balign 8
        .globl  holders
holders:

/* Leaves the pointer in rax, and the stack aligned with a free word on top. */
.macro begin_holder name, need
        .section .rodata
1:      .asciz  "\name"
        .section .data.rel.ro
        .quad   1b, 2f, \need
        .text
2:
.irp saved, rbx, rbp, r12, r13, r14, r15
        push    %\saved
.endr
        push    $0
        xor     %eax, %eax
        xchg    %rax, (%rdi)
.endm

.macro end_holder
        pop     %rcx
.irp saved, r15, r14, r13, r12, rbp, rbx
        pop     %\saved
.endr
        ret
.endm

.macro spin_until_collected scratch=rcx
        mov     $1, %\scratch
        lock xadd %\scratch, tickets_taken(%rip)
3:      pause
        cmp     %\scratch, tickets_served(%rip)
        jbe     3b
.endm

.macro general_holder register, scratch=rcx
        begin_holder \register, OTHER_THREAD
.ifnc \register, rax
        mov     %rax, %\register
        xor     %eax, %eax
.endif
        spin_until_collected \scratch
        mov     %\register, %rax
        end_holder
.endm

.irp register, rax, rbx, rdx, rsi, rdi, rbp, r8, r9, r10, r11, r12, r13, r14, r15
        general_holder \register
.endr
        general_holder rcx, rdx

.irp register, rbx, rbp, r12, r13, r14, r15
        begin_holder "\register of the collecting thread", NOTHING
        mov     %rax, %\register
        xor     %eax, %eax
        xor     %edi, %edi
        call    collect@PLT
        mov     %\register, %rax
        end_holder
.endr

.irp depth, 8, 64, 128
        begin_holder "the red zone at depth \depth", OTHER_THREAD
        mov     %rax, -\depth(%rsp)
        xor     %eax, %eax
        spin_until_collected
        mov     -\depth(%rsp), %rax
        end_holder
.endr

.irp n, 0, 1, 7, 8, 14, 15
        begin_holder "the low half of xmm\n", OTHER_THREAD
        movq    %rax, %xmm\n
        xor     %eax, %eax
        spin_until_collected
        movq    %xmm\n, %rax
        end_holder
.endr

.irp n, 2, 15
        begin_holder "the high half of xmm\n", OTHER_THREAD
        pinsrq  $1, %rax, %xmm\n
        xor     %eax, %eax
        spin_until_collected
        pextrq  $1, %xmm\n, %rax
        end_holder

        begin_holder "the high half of ymm\n", AVX2
        vmovq   %rax, %xmm\n
        vpermq  $0x15, %ymm\n, %ymm\n /* the low word goes to the top, zeroes to the rest */
        xor     %eax, %eax
        spin_until_collected
        vpermq  $0x03, %ymm\n, %ymm\n
        vmovq   %xmm\n, %rax
        vzeroupper
        end_holder
.endr

.irp n, 3, 31
        begin_holder "the top word of zmm\n", AVX512
        vmovq   %rax, %xmm\n
        valignq $1, %zmm\n, %zmm\n, %zmm\n
        xor     %eax, %eax
        spin_until_collected
        valignq $7, %zmm\n, %zmm\n, %zmm\n
        vmovq   %xmm\n, %rax
        vzeroupper
        end_holder
.endr

        .section .data.rel.ro
        .quad   0, 0, 0

        .text
        .globl  wipe_scratch_registers
wipe_scratch_registers:
.irp register, rax, rcx, rdx, rsi, rdi, r8, r9, r10, r11
        xor     %\register, %\register
.endr
.irp n, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15
        pxor    %xmm\n, %xmm\n
.endr
        ret

        .section .note.GNU-stack, "", @progbits
