package attach

import (
	"bytes"
	"cmp"
	"errors"
	"os"
	"slices"
	"time"

	"golang.org/x/sys/unix"

	"tansu/internal/snapshot/format"
)

// stopLimit is how long the other threads are kept waiting for one that cannot be interrupted.
const stopLimit = time.Second

// A world is the stopped threads of a process, the oldest first.
type world struct {
	*target
	threads []thread
	// hasBeacon says that the process has not become another program since its beacon was found.
	hasBeacon bool
}

type thread struct {
	id   taskID
	wait *timedWait // nil unless it was asleep in one
}

// stop goes on until no thread is left that could start another.
func (w *world) stop() error {
	seen := map[taskID]bool{}
	deadline := time.Now().Add(stopLimit)
	for {
		ids, err := w.process.threads()
		if err != nil {
			return err
		}
		ids = slices.DeleteFunc(ids, func(id taskID) bool { return seen[id] })
		if len(ids) == 0 && len(w.threads) == 0 {
			return unix.ESRCH
		} else if len(ids) == 0 {
			return nil
		}
		for _, id := range ids {
			seen[id] = true
		}
		if err := w.stopEach(ids, deadline); err != nil {
			return err
		}
	}
}

// stopEach takes the first thread last, and release lets it go first. While that one is traced, the
// kernel queues even the signals that the process ignores, and they would wake a thread that is not.
func (w *world) stopEach(ids []taskID, deadline time.Time) (failure error) {
	var asked []thread
	for _, id := range slices.Backward(ids) {
		next := thread{id, observeWait(id)}
		if err := interrupt(id); err == nil {
			asked = append(asked, next)
		} else if !isGone(err) {
			failure = err
			break
		}
	}
	for _, next := range slices.Backward(asked) {
		switch err := next.id.awaitInterruption(deadline); {
		case err == nil:
			if next.wait != nil && !next.wait.isUnbroken() {
				next.wait = nil
			}
			w.threads = append(w.threads, next)
		case errors.Is(err, errLate):
			failure = badMoment("had a thread that could not be stopped, as in vfork or a wait for a disk")
		case !isGone(err):
			failure = err
		}
	}
	return failure
}

func interrupt(id taskID) error {
	err := id.command(unix.PTRACE_SEIZE, 0)
	if err == nil {
		return id.command(unix.PTRACE_INTERRUPT, 0)
	}
	if id.hasEnded() {
		return unix.ESRCH
	}
	status, _ := id.fields("status")
	if tracer := taskID(status.number("TracerPid")); tracer != 0 {
		return explainTracer(tracer)
	}
	return err
}

func explainTracer(tracer taskID) error {
	command, _ := os.ReadFile(tracer.path("cmdline"))
	if len(command) == 0 || bytes.Contains(command, []byte("\x00"+TracerCommand+"\x00")) {
		return badMoment("was giving another snapshot")
	}
	status, _ := tracer.fields("status")
	return refuse("is already being traced, by process %d (%q)", status.number("Tgid"), status["Name"])
}

// release ignores errors, which only say that the process has been killed. A thread that job control
// had stopped stops again by itself.
func (w *world) release() {
	for _, t := range w.threads {
		_ = w.prepareToResume(t)
	}
	for _, t := range w.threads {
		_ = t.id.command(unix.PTRACE_DETACH, 0)
	}
}

// describe returns what the copy cannot know of the process.
func (w *world) describe() (request format.Request, threads []format.StoppedThread, err error) {
	for _, t := range w.threads {
		var described format.StoppedThread
		status, err := t.id.fields("status")
		err = cmp.Or(err, exchange(t.id, unix.PTRACE_GETREGS, &described.Registers), exchange(t.id, unix.PTRACE_GETFPREGS, &described.Vectors))
		if err != nil {
			return request, nil, err
		}
		described.ID = status.ownID()
		copy(described.Name[:len(described.Name)-1], status["Name"])
		threads = append(threads, described)
		request.Resident = uint64(status.number("VmRSS")) << 10
	}
	status, err := w.process.fields("status")
	request.Process, request.Threads = status.ownID(), uint64(len(threads))
	return request, threads, err
}
