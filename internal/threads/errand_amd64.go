package threads

import (
	"syscall"

	"tansu/internal/sys"
)

// An Errand asks a thread that waits in the kernel to call the collector from the stop signal's
// handler, and then to go on waiting. It mirrors struct tansu_errand. Only one thread sends errands.
type Errand struct {
	state sys.Futex
	wait  Wait
	// waitingSince is the latest time at which the wait can have begun.
	waitingSince sys.Nanos
	stackTop     sys.Addr
	// CanResume is the shim's test of a call and its arguments.
	CanResume sys.CFunc
}

// The values of Errand.state.
const (
	noErrand = iota
	errandSent
	errandTaken
)

// A Wait is a system call in which a thread sleeps, as procfs lists it.
type Wait struct {
	call      sys.Addr
	arguments [6]sys.Addr
	_, pc     sys.Addr // the first is the stack pointer, for the shim
}

// A Sleep says what a thread is doing.
type Sleep int

// The sleeps.
const (
	// Awake is also for a wait of which more will soon be known.
	Awake Sleep = iota
	// Light is a wait that would show an interruption, or of which nothing can be known.
	Light
	// Sound is one that can be resumed.
	Sound
)

// Observe looks at a thread whose wait, if any, began at most doubt before since. It needs no lock.
func (e *Errand) Observe(thread sys.TaskID, since, doubt sys.Nanos) Sleep {
	// A running thread may be closing and opening descriptors, and counting on their numbers.
	if before := thread.CPUTime(); thread.CPUTime() != before {
		return Awake
	}
	var text [256]byte
	line := sys.ReadStart(new(sys.Line).Text("/proc/self/task/").Int(int(thread)).Text("/syscall").String(), text[:])
	if line == "" {
		return Light
	}
	if !e.wait.parse(line) {
		return Awake
	}
	if !e.wait.restartsItself() && !e.CanResume.Test(e.wait.call, sys.AddrOf(&e.wait.arguments), 0) {
		return Light
	}
	// The kernel does not tell what is left of epoll's timeout, so it would end late by the doubt.
	isEpoll := e.wait.call == syscall.SYS_EPOLL_WAIT || e.wait.call == syscall.SYS_EPOLL_PWAIT
	if timeout := sys.Nanos(int32(e.wait.arguments[3])) * sys.Millisecond; isEpoll && timeout >= 0 && doubt > max(timeout/16, 10*sys.Millisecond) {
		return Awake
	}
	e.waitingSince = since
	return Sound
}

// parse reads a line such as "7 0x7ffd5 0x1 …". It fails on "running", and on a thread that waits outside any call.
func (w *Wait) parse(line string) bool {
	words := sys.SliceAt[sys.Addr](sys.AddrOf(w), int(sys.SizeOf[Wait]()/sys.WordSize))
	clear(words)
	call, line := sys.ParseDecimal(line)
	w.call = sys.Addr(call)
	for i := 1; i < len(words) && len(line) > len(" 0x"); i++ {
		words[i], line = sys.ParseHex(line[len(" 0x"):])
	}
	return w.pc != 0
}

// restartsItself knows the calls that the kernel makes again after a handler, and that have done nothing so far.
func (w *Wait) restartsItself() bool {
	switch w.call {
	case syscall.SYS_WAIT4, syscall.SYS_WAITID, syscall.SYS_FLOCK:
		return true
	case syscall.SYS_RECVFROM:
		return w.arguments[3]&syscall.MSG_WAITALL == 0 && !sys.File(w.arguments[0]).HasReceiveTimeout()
	case syscall.SYS_RECVMSG:
		return w.arguments[2]&syscall.MSG_WAITALL == 0 && !sys.File(w.arguments[0]).HasReceiveTimeout()
	case syscall.SYS_READ, syscall.SYS_READV, syscall.SYS_ACCEPT, syscall.SYS_ACCEPT4:
		return !sys.File(w.arguments[0]).HasReceiveTimeout()
	}
	return false
}

// Send gives the errand to the thread last seen in a Sound sleep, and waits until it is over.
// It reports whether the thread took it. It needs no lock.
func (r *Registry) Send(e *Errand, thread sys.TaskID) bool {
	r.claimSignal()
	e.state.Store(errandSent)
	if r.signals.Number.Send(r.process, thread, r.signals.Handler, sys.AddrOf(e)) == sys.Sent {
		e.state.Wait(errandSent, patience)
	}
	if e.state.CompareAndSwap(errandSent, noErrand) {
		return false
	}
	for e.state.Load() != noErrand {
		e.state.Wait(errandTaken, sys.Forever)
	}
	return true
}

// Prepare gives errands a stack, since a signal stack can be too small for a collection. It reports whether there was memory.
func (e *Errand) Prepare() bool {
	const stackSize = 256 * sys.KiB
	if e.stackTop == 0 {
		if stack := sys.Allocate(stackSize); stack != 0 {
			e.stackTop = stack.Plus(stackSize)
		}
	}
	return e.stackTop != 0
}

// CanSendErrands is false if the client chose a stop signal, which it may block or wait for.
func (r *Registry) CanSendErrands() bool { return r.signals.Number == sys.SetIDSignal }
