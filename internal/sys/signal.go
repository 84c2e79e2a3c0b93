package sys

import (
	"syscall"
	"unsafe"
)

// A Signal is a signal's number. Zero is the signal that only tests for a thread.
type Signal int32

// The two signals that glibc keeps for itself, and lets no program block.
const (
	cancelSignal Signal = 32
	SetIDSignal  Signal = 33
)

// A SignalMask has bit n-1 set for signal n.
type SignalMask uint64

// BlockSignals blocks every signal but faults and glibc's own, and returns the earlier mask.
func BlockSignals() (earlier SignalMask) {
	const block = 0
	const spared = (1<<syscall.SIGSEGV | 1<<syscall.SIGBUS | 1<<syscall.SIGILL | 1<<syscall.SIGFPE |
		1<<syscall.SIGTRAP | 1<<syscall.SIGSYS | 1<<cancelSignal | 1<<SetIDSignal) >> 1
	mask := ^SignalMask(spared)
	rawSyscall(syscall.SYS_RT_SIGPROCMASK, block, uintptr(unsafe.Pointer(&mask)), uintptr(unsafe.Pointer(&earlier)), 8, 0, 0)
	return earlier
}

// Restore makes this the calling thread's mask.
func (mask SignalMask) Restore() {
	const set = 2
	rawSyscall(syscall.SYS_RT_SIGPROCMASK, set, uintptr(unsafe.Pointer(&mask)), 0, 8, 0, 0)
}

// A SignalAction is the kernel's struct sigaction.
type SignalAction struct {
	Handler  CFunc
	Flags    uint64
	Restorer CFunc
	Mask     SignalMask
}

// Action returns what the signal does now. It asks the kernel, since glibc hides its own signals.
func (s Signal) Action() (action SignalAction) {
	rawSyscall(syscall.SYS_RT_SIGACTION, uintptr(s), 0, uintptr(unsafe.Pointer(&action)), 8, 0, 0)
	return action
}

// Handle installs a three-argument handler that runs with all signals blocked, on the signal stack if there is one.
func (s Signal) Handle(handler, restorer CFunc) bool {
	const withInfo, hasRestorer, onStack, restart = 0x4, 0x4000000, 0x8000000, 0x10000000
	action := SignalAction{handler, withInfo | hasRestorer | onStack | restart, restorer, ^SignalMask(0)}
	return rawSyscall(syscall.SYS_RT_SIGACTION, uintptr(s), uintptr(unsafe.Pointer(&action)), 0, 8, 0, 0) == 0
}

// A Delivery is the outcome of sending a signal.
type Delivery int

// The outcomes.
const (
	Sent Delivery = iota
	NoSuchThread
	Refused
)

// Send queues the signal for a thread, with a value and the handler that it is meant for.
func (s Signal) Send(process, thread TaskID, handler CFunc, value Addr) Delivery {
	const queued = -1
	info := struct {
		signal, errno, code, _ int32
		sender                 TaskID
		_                      int32
		value                  Addr
		_                      [96]byte
	}{signal: int32(s), errno: int32(handler | 1), code: queued, sender: process, value: value}
	result := rawSyscall(syscall.SYS_RT_TGSIGQUEUEINFO, uintptr(process), uintptr(thread), uintptr(s), uintptr(unsafe.Pointer(&info)), 0, 0)
	switch {
	case result == 0:
		return Sent
	case failed(result, syscall.ESRCH):
		return NoSuchThread
	}
	return Refused
}

// A SignalStack is the kernel's stack_t.
type SignalStack struct {
	Start Addr
	_     int64
	Size  Size
}

// Range is empty when the thread has no signal stack.
func (s *SignalStack) Range() Range { return s.Start.Span(s.Size) }

// CurrentSignalStack returns the calling thread's signal stack.
func CurrentSignalStack() Range {
	var stack SignalStack
	rawSyscall(syscall.SYS_SIGALTSTACK, 0, uintptr(unsafe.Pointer(&stack)), 0, 0, 0, 0)
	return stack.Range()
}
