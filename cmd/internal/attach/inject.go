package attach

import (
	"cmp"
	"fmt"
	"strconv"

	"golang.org/x/sys/unix"
)

const (
	systemCallSize = 2
	noSystemCall   = ^uint64(0)
)

// A puppet is a stopped task, with its signals blocked, that makes system calls for the tracer.
type puppet struct {
	id         taskID
	systemCall address
	options    int
	// born is the task that its latest clone made.
	born taskID
}

// call returns the result of a system call, or its Errno, and leaves the registers as they were.
func (p *puppet) call(number uint64, arguments ...uint64) (result uint64, err error) {
	saved, err := p.id.registers()
	if err != nil {
		return 0, err
	}
	defer func() { err = cmp.Or(p.id.setRegisters(saved), err) }()
	for {
		r := saved
		r.Rip, r.Rax, r.Orig_rax = p.systemCall, number, noSystemCall
		all := append(arguments, make([]uint64, 6)...)
		r.Rdi, r.Rsi, r.Rdx, r.R10, r.R8, r.R9 = all[0], all[1], all[2], all[3], all[4], all[5]
		// It stops on the way into the call, and on the way out.
		if err := cmp.Or(p.id.setRegisters(r), p.advance(), p.advance()); err != nil {
			return 0, err
		}
		r, err := p.id.registers()
		const maxErrno = 4095
		switch {
		case err != nil:
			return 0, err
		case r.Rax == failedWith(restartAlways): // SIGSTOP or SIGCONT came during a clone
		case -r.Rax <= maxErrno && r.Rax != 0:
			return 0, unix.Errno(-r.Rax)
		default:
			return r.Rax, nil
		}
	}
}

// advance runs the task until it next enters or leaves a system call.
func (p *puppet) advance() error {
	for signal := 0; ; {
		if err := p.id.command(unix.PTRACE_SYSCALL, signal); err != nil {
			return err
		}
		stop, err := p.id.nextStop(forever)
		if err != nil || stop.isAtSystemCall() {
			return err
		}
		if stop.cause() == unix.PTRACE_EVENT_CLONE {
			child, _ := unix.PtraceGetEventMsg(int(p.id))
			p.born = taskID(child)
		}
		// SIGSTOP cannot be blocked. Any other is a fault that the injected call caused.
		if signal = stop.signal(); signal != 0 && signal != int(unix.SIGSTOP) {
			return fmt.Errorf("a system call in it raised %s", unix.SignalName(unix.Signal(signal)))
		}
	}
}

// borrow makes a puppet of the oldest thread while act runs, and then puts it back in the same stop.
func (w *world) borrow(act func(*puppet) error) (err error) {
	p := &puppet{id: w.threads[0].id, systemCall: w.beacon.SystemCall, options: unix.PTRACE_O_TRACESYSGOOD | unix.PTRACE_O_TRACECLONE}
	status, err := p.id.fields("status")
	if err != nil {
		return err
	}
	if err := p.passFilter(status, w.beacon.BornFiltered); err != nil {
		return err
	}
	// In a call such as sigsuspend, ptrace gives the thread's own mask, and procfs that of the call.
	var own signalSet
	current, _ := strconv.ParseUint(status["SigBlk"], 16, 64)
	if err := cmp.Or(p.id.command(unix.PTRACE_SETOPTIONS, p.options), exchange(p.id, unix.PTRACE_GETSIGMASK, &own), abortSequence(p.id)); err != nil {
		return err
	}
	if err := p.id.block(allSignals); err != nil {
		return err
	}
	err = act(p)
	if own != signalSet(current) {
		return cmp.Or(err, p.reenterMaskedWait(own))
	}
	return cmp.Or(err, p.id.interruptAfter(0), p.id.awaitInterruption(forever), p.id.block(own))
}

// reenterMaskedWait makes the thread's call again and interrupts it, which is the only way to give
// it both of its masks back.
func (p *puppet) reenterMaskedWait(own signalSet) error {
	r, err := p.id.registers()
	if err != nil {
		return err
	}
	r.Rip, r.Rax, r.Orig_rax = r.Rip-systemCallSize, r.Orig_rax, noSystemCall
	return cmp.Or(p.id.setRegisters(r), p.advance(), p.id.block(own), p.id.interruptAfter(0), p.id.awaitInterruption(forever))
}

// passFilter makes sure that no seccomp filter will kill the thread for an injected call. One is taken
// to be harmless if it came with the surroundings, as in a container, where others fork under it.
func (p *puppet) passFilter(status fields, bornFiltered bool) error {
	if status.number("Seccomp") == 0 {
		return nil
	}
	if p.id.command(unix.PTRACE_SETOPTIONS, unix.PTRACE_O_SUSPEND_SECCOMP) == nil {
		p.options |= unix.PTRACE_O_SUSPEND_SECCOMP
		return nil
	}
	const filters = "Seccomp_filters"
	tracer, _ := taskID(unix.Gettid()).fields("status")
	parent, _ := taskID(status.number("PPid")).fields("status")
	if bornFiltered && status.number(filters) <= max(tracer.number(filters), parent.number(filters)) {
		return nil
	}
	return refusal("has a seccomp filter of its own, which might kill it for forking: " +
		"only a user with CAP_SYS_ADMIN, such as root, can suspend that")
}

// abortSequence sends a thread that is in a restartable sequence to its abort handler. The kernel
// would, but forgets to once the thread has run elsewhere.
func abortSequence(id taskID) error {
	var configuration struct {
		area address
		_    [4]uint32
	}
	if exchange(id, unix.PTRACE_GET_RSEQ_CONFIGURATION, &configuration) != nil || configuration.area == 0 {
		return nil
	}
	area, _ := peek[struct{ _, sequence address }](id, configuration.area)
	sequence, _ := peek[struct{ _, start, size, abort address }](id, area.sequence)
	registers, err := id.registers()
	if err != nil || registers.Rip-sequence.start >= sequence.size {
		return err
	}
	registers.Rip = sequence.abort
	return id.setRegisters(registers)
}
