/* The stub that cgo writes for each export calls Go's runtime. The linker's --wrap sends that call here instead. */

#define ENTRY_SP 40 /* in struct tansu_local */

	.text
	.globl __wrap_crosscall2

/* crosscall2(fn, args) calls fn(args) by Go's internal convention, which preserves no register.
   The saved ones are where a collection's scan of this stack begins. */
	.type __wrap_crosscall2, @function
	.p2align 4
__wrap_crosscall2:
	.cfi_startproc
	push %rbp
	.cfi_def_cfa_offset 16
	.cfi_offset %rbp, -16
	mov %rsp, %rbp
	.cfi_def_cfa_register %rbp
	push %rbx
	push %r12
	push %r13
	push %r14
	push %r15
	mov %fs:0, %r14
	add tansu_local@gottpoff(%rip), %r14
	push ENTRY_SP(%r14)
	mov %rsp, ENTRY_SP(%r14)
	sub $16, %rsp /* the callee's spill slot */
	/* Go reloads the goroutine from here after each call to assembly. */
	mov tansu_goroutine@gottpoff(%rip), %rax
	mov %r14, %fs:(%rax)
	xorps %xmm15, %xmm15
	mov %rsi, %rax
	call *%rdi
	add $16, %rsp
	pop ENTRY_SP(%r14)
	pop %r15
	pop %r14
	pop %r13
	pop %r12
	pop %rbx
	pop %rbp
	.cfi_def_cfa %rsp, 8
	ret
	.cfi_endproc
	.size __wrap_crosscall2, . - __wrap_crosscall2

/* Debuggers and unwinders know a signal frame by this name and these two instructions. */
	.globl tansu_return_from_signal
	.type __restore_rt, @function
	.p2align 4
	nop
tansu_return_from_signal:
__restore_rt:
	mov $15, %rax
	syscall
	.size __restore_rt, . - __restore_rt

/* The command sends a thread here to finish a write that a stop cut short. Below the red zone it has
   pushed where to go on, the call's rdx and rsi, and how much was written. */
	.globl tansu_system_call
	.type tansu_system_call, @function
tansu_system_call:
	.cfi_startproc
	.cfi_def_cfa_offset 160
	.cfi_offset %rip, -136
	syscall
	test %rax, %rax
	jns 1f
	xor %eax, %eax
1:	add (%rsp), %rax
	mov 8(%rsp), %rsi
	mov 16(%rsp), %rdx
	mov 24(%rsp), %rcx
	lea 160(%rsp), %rsp
	.cfi_def_cfa_offset 0
	.cfi_register %rip, %rcx
	jmp *%rcx
	.cfi_endproc
	.size tansu_system_call, . - tansu_system_call

/* tansu_resume_wait(mask, retry, call, arguments) sets the signal mask and makes a call of up to
   four arguments. Between its two labels it keeps retry in r8, for a nested handler to find. */
	.globl tansu_resume_wait, tansu_resume_wait_start, tansu_resume_wait_end
	.type tansu_resume_wait, @function
tansu_resume_wait:
	.cfi_startproc
	push %rdx
	.cfi_adjust_cfa_offset 8
	mov %rcx, %r9
	mov %rsi, %r8
	mov %rdi, %rsi
	mov $2, %edi /* SIG_SETMASK */
	xor %edx, %edx
	mov $8, %r10d
	mov $14, %eax /* rt_sigprocmask */
	syscall
tansu_resume_wait_start:
	pop %rax
	.cfi_adjust_cfa_offset -8
	mov (%r9), %rdi
	mov 8(%r9), %rsi
	mov 16(%r9), %rdx
	mov 24(%r9), %r10
	syscall
tansu_resume_wait_end:
	ret
	.cfi_endproc
	.size tansu_resume_wait, . - tansu_resume_wait

/* tansu_call_on_stack(function, stack_top, argument) */
	.globl tansu_call_on_stack
	.type tansu_call_on_stack, @function
tansu_call_on_stack:
	.cfi_startproc
	push %rbp
	.cfi_def_cfa_offset 16
	.cfi_offset %rbp, -16
	mov %rsp, %rbp
	.cfi_def_cfa_register %rbp
	mov %rsi, %rsp
	xchg %rdx, %rdi
	call *%rdx
	leave
	.cfi_def_cfa %rsp, 8
	ret
	.cfi_endproc
	.size tansu_call_on_stack, . - tansu_call_on_stack

/* A context's function returns here, with its successor in rbx. */
	.globl tansu_leave_context
	.type tansu_leave_context, @function
	.cfi_startproc
	.cfi_undefined %rip
	nop
tansu_leave_context:
	mov %rbx, %rdi
	and $-16, %rsp
	call tansu_follow_context
	.cfi_endproc
	.size tansu_leave_context, . - tansu_leave_context

	.section .note.GNU-stack, "", @progbits
