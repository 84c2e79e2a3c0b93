package attach

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/signal"
	"runtime"
	"strconv"

	"golang.org/x/sys/unix"
)

// Trace is the tracer's whole life: one try, whose snapshot goes to standard output. It returns the exit status.
func Trace(pid, choice string) int {
	// The kernel takes requests only from the thread that attached.
	runtime.LockOSThread()
	signal.Ignore(unix.SIGHUP, unix.SIGINT, unix.SIGQUIT, unix.SIGTERM, unix.SIGPIPE, unix.SIGTSTP)

	id, err := strconv.Atoi(pid)
	if err == nil {
		err = trace(taskID(id), Choice(choice))
	}
	if err == nil {
		return 0
	}
	fmt.Fprintf(os.Stderr, "process %s %s", pid, explain(err))
	if _, again := errors.AsType[badMoment](err); again {
		return statusBadMoment
	}
	return statusFailed
}

// A refusal is a failure in words for the user. Like a badMoment, it completes "process PID …".
type refusal string

func (r refusal) Error() string { return string(r) }

func refuse(format string, args ...any) error { return refusal(fmt.Sprintf(format, args...)) }

func explain(err error) string {
	switch err.(type) {
	case refusal, badMoment:
		return err.Error()
	}
	switch {
	case isGone(err):
		return "does not exist, or has ended"
	case errors.Is(err, fs.ErrPermission):
		return "may not be debugged by you: permission denied (be its owner or root; " +
			"kernel.yama.ptrace_scope and a container's profile can forbid it too)"
	}
	return "cannot be copied: " + err.Error()
}

func isGone(err error) bool { return errors.Is(err, unix.ESRCH) || errors.Is(err, fs.ErrNotExist) }

func trace(id taskID, choice Choice) error {
	target, err := findTarget(id, choice)
	if err != nil {
		return err
	}
	target.awaitRest()
	var copied *twin
	err = target.whileStopped(func(stopped *world) (err error) {
		copied, err = stopped.fork()
		return err
	})
	if err == nil {
		err = copied.writeSnapshot(target, os.Stdout)
	}
	if copied != nil {
		copied.remove(target)
	}
	return err
}
