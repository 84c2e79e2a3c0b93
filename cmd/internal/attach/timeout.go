package attach

import (
	"bytes"
	"math"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"
)

// timeoutOf returns the register that holds the timeout of a call that would start it afresh, or nil.
// It holds milliseconds, or else the address of a timespec.
func timeoutOf(call int64, registers *unix.PtraceRegs) (timeout *uint64, inMilliseconds bool) {
	switch call {
	case unix.SYS_EPOLL_WAIT, unix.SYS_EPOLL_PWAIT:
		return &registers.R10, true
	case unix.SYS_EPOLL_PWAIT2, unix.SYS_SEMTIMEDOP:
		return &registers.R10, false
	case unix.SYS_RT_SIGTIMEDWAIT:
		return &registers.Rdx, false
	}
	return nil, false
}

// The collector goes on with a wait that its own signal has cut short.
var knownWrappers = regexp.MustCompile(`/(libc\.so\.6|libgc\.so\.1|libtansu-malloc\.so)`)

// sparesArguments tells whether the code that makes a call is known to have no further use for its
// arguments' registers. Other code may count on the kernel to leave them as they were.
func sparesArguments(mappings []mapping, code address) bool {
	return slices.ContainsFunc(mappings, func(m mapping) bool {
		return m.start <= code && code < m.end && knownWrappers.MatchString(m.name)
	})
}

func shortenTimeout(id taskID, registers *unix.PtraceRegs, elapsed time.Duration) {
	timeout, inMilliseconds := timeoutOf(int64(registers.Orig_rax), registers)
	if inMilliseconds {
		if whole := int32(*timeout); whole > 0 {
			*timeout = uint64(max(0, int64(whole)-elapsed.Milliseconds()))
		}
		return
	}
	whole, err := peek[unix.Timespec](id, *timeout)
	if err != nil || whole.Sec > math.MaxInt32 {
		return
	}
	// The program's own timespec must not change. The new one lies where a signal's frame would,
	// and a signal ends the call.
	left := unix.NsecToTimespec(max(0, whole.Nano()-elapsed.Nanoseconds()))
	if spare := registers.Rsp - redZone - uint64(unsafe.Sizeof(left)); poke(id, spare, left) == nil {
		*timeout = spare
	}
}

// A timedWait is a call that a thread was asleep in, and whose deadline the kernel forgets at a stop.
// The scheduler's record of when the thread last ran tells how long it has waited.
type timedWait struct {
	call      int64
	processor int
	began     time.Duration // on that processor's clock
	thread    taskID
	sleeps    int
}

func observeWait(id taskID) *timedWait {
	text, _ := os.ReadFile(id.path("syscall"))
	number, _, _ := strings.Cut(string(text), " ")
	call, err := strconv.ParseInt(number, 10, 64)
	if timeout, _ := timeoutOf(call, &unix.PtraceRegs{}); err != nil || timeout == nil {
		return nil
	}
	wait := &timedWait{call: call, thread: id}
	wait.began, wait.sleeps = lastRun(id)
	const stateColumn, processorColumn = 0, 36 // after the name
	text, _ = os.ReadFile(id.path("stat"))
	columns := strings.Fields(string(text[bytes.LastIndexByte(text, ')')+1:]))
	if wait.began == 0 || len(columns) <= processorColumn || columns[stateColumn] != "S" {
		return nil
	}
	wait.processor, _ = strconv.Atoi(columns[processorColumn])
	return wait
}

// lastRun gives zeros on a kernel that does not tell.
func lastRun(id taskID) (when time.Duration, sleeps int) {
	record, _ := id.fields("sched")
	when, _ = time.ParseDuration(record["se.exec_start"] + "ms")
	return when, record.number("nr_voluntary_switches")
}

// isUnbroken tells, just after the thread has stopped, that it did not begin another wait meanwhile.
func (w *timedWait) isUnbroken() bool {
	_, sleeps := lastRun(w.thread)
	return sleeps == w.sleeps+1
}

// elapsed errs on the short side, so that no wait ends early. Each processor's clock leaves out
// its own interrupts and stolen time, so the tracer moves there to read it.
func (w *timedWait) elapsed() time.Duration {
	var usual, there unix.CPUSet
	there.Set(w.processor)
	if unix.SchedGetaffinity(0, &usual) != nil || unix.SchedSetaffinity(0, &there) != nil {
		return 0
	}
	now, _ := lastRun(taskID(unix.Gettid()))
	_ = unix.SchedSetaffinity(0, &usual)
	return max(0, now-w.began)
}
