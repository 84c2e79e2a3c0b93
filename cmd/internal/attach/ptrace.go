package attach

import (
	"errors"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"
)

const pollInterval = 100 * time.Microsecond

// A signalSet has a bit for each signal, as in the kernel.
type signalSet uint64

const allSignals = ^signalSet(0)

// command makes a request of ptrace that takes only a number.
func (id taskID) command(request, number int) error {
	if _, _, errno := unix.Syscall6(unix.SYS_PTRACE, uintptr(request), uintptr(id), 0, uintptr(number), 0, 0); errno != 0 {
		return errno
	}
	return nil
}

// exchange makes a request of ptrace that reads or writes a value.
func exchange[T any](id taskID, request int, value *T) error {
	_, _, errno := unix.Syscall6(unix.SYS_PTRACE, uintptr(request), uintptr(id), unsafe.Sizeof(*value), uintptr(unsafe.Pointer(value)), 0, 0)
	if errno != 0 {
		return errno
	}
	return nil
}

func (id taskID) registers() (registers unix.PtraceRegs, err error) {
	err = exchange(id, unix.PTRACE_GETREGS, &registers)
	return registers, err
}

func (id taskID) setRegisters(registers unix.PtraceRegs) error {
	return exchange(id, unix.PTRACE_SETREGS, &registers)
}

func (id taskID) block(signals signalSet) error {
	return exchange(id, unix.PTRACE_SETSIGMASK, &signals)
}

// An event is a stop or the end of a traced task.
type event struct{ unix.WaitStatus }

func (e event) cause() int { return int(e.WaitStatus >> 16) }

// isInterruption covers both the stop that the tracer asks for and that of job control.
func (e event) isInterruption() bool { return e.Stopped() && e.cause() == unix.PTRACE_EVENT_STOP }

func (e event) isAtSystemCall() bool { return e.StopSignal() == unix.SIGTRAP|0x80 }

// signal returns the signal that the task was about to take, which is lost unless it is passed on, or 0.
func (e event) signal() int {
	if !e.Stopped() || e.cause() != 0 || e.isAtSystemCall() {
		return 0
	}
	return int(e.StopSignal())
}

// unclaimed holds the latest event of each task, until someone waits for it, and an end for good. The tracer
// must take events from all tasks at once: the kernel hides a process's end until its other threads' are taken.
var unclaimed = map[taskID]event{}

var errLate = errors.New("a thread did not stop in time")

// forever is the deadline of a wait that has none.
var forever time.Time

func (id taskID) nextEvent(deadline time.Time) (event, error) {
	flags := unix.WALL
	if deadline != forever {
		flags |= unix.WNOHANG
	}
	for {
		if next, found := unclaimed[id]; found {
			if next.Stopped() {
				delete(unclaimed, id)
			}
			return next, nil
		}
		var next event
		task, err := unix.Wait4(-1, &next.WaitStatus, flags, nil)
		switch {
		case err == unix.EINTR:
		case err != nil:
			return next, unix.ESRCH
		case task != 0:
			unclaimed[taskID(task)] = next
		case time.Now().After(deadline):
			return next, errLate
		default:
			time.Sleep(pollInterval)
		}
	}
}

// nextStop fails with ESRCH if the task ends instead.
func (id taskID) nextStop(deadline time.Time) (event, error) {
	next, err := id.nextEvent(deadline)
	if err == nil && !next.Stopped() {
		err = unix.ESRCH
	}
	return next, err
}

// interruptAfter resumes a stopped task just far enough to take a signal, or none, and asks it to stop
// again before it runs an instruction.
func (id taskID) interruptAfter(signal int) error {
	if err := id.command(unix.PTRACE_INTERRUPT, 0); err != nil {
		return err
	}
	return id.command(unix.PTRACE_CONT, signal)
}

// awaitInterruption leaves a task where the kernel looks for signals, and has yet to decide whether
// to restart a system call. Signals that come first are delivered.
func (id taskID) awaitInterruption(deadline time.Time) error {
	for {
		stop, err := id.nextStop(deadline)
		if err != nil || stop.isInterruption() {
			return err
		}
		if err := id.interruptAfter(stop.signal()); err != nil {
			return err
		}
	}
}

// kill ends a traced process, and hands it to its parent.
func (id taskID) kill() {
	if last, found := unclaimed[id]; !found || last.Stopped() {
		_ = unix.Kill(int(id), unix.SIGKILL)
	}
	for {
		if _, err := id.nextStop(forever); err != nil {
			return
		}
	}
}
