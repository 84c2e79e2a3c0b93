package attach

import (
	"cmp"
	"errors"
	"math"

	"golang.org/x/sys/unix"

	"tansu/internal/snapshot/format"
)

// A twin is the copy of a process. It never runs the program's code but for the collector's hooks.
type twin struct {
	puppet
	request format.Request
	threads []format.StoppedThread
	// asChild is its ID in the process, if that must reap it, or else 0.
	asChild uint64
}

// fork copies the process. If it returns a twin, even with an error, that must be removed.
func (w *world) fork() (copied *twin, err error) {
	if w.isCollecting() {
		return nil, errCollecting
	}
	request, threads, err := w.describe()
	if err != nil {
		return nil, err
	}
	err = w.borrow(func(parent *puppet) (err error) {
		if request.Process == 1 || parent.isSubreaper() {
			copied, err = parent.clone(0)
		} else {
			copied, err = parent.cloneOrphan()
		}
		return err
	})
	if err != nil {
		return copied, err
	}
	copied.request, copied.threads = request, threads
	// Before the process goes on: a file that it closes must really close, and unlock.
	_, err = copied.call(unix.SYS_CLOSE_RANGE, 0, math.MaxUint32, 0)
	return copied, err
}

// isSubreaper tells whether orphans would come back to the process, as children that signal their end.
func (p *puppet) isSubreaper() bool {
	registers, _ := p.id.registers()
	saved, err := peek[int32](p.id, registers.Rsp)
	if err != nil {
		return true
	}
	_, err = p.call(unix.SYS_PRCTL, unix.PR_GET_CHILD_SUBREAPER, registers.Rsp)
	answer, _ := peek[int32](p.id, registers.Rsp)
	return cmp.Or(err, poke(p.id, registers.Rsp, saved)) != nil || answer != 0
}

// clone makes a traced child with no exit signal, which a plain wait does not see. It dies with the tracer.
func (p *puppet) clone(flags uint64) (*twin, error) {
	asChild, err := p.call(unix.SYS_CLONE, flags)
	switch {
	case errors.Is(err, unix.ENOMEM):
		return nil, refuse("cannot fork, which a snapshot needs: %v (see vm.overcommit_memory)", err)
	case errors.Is(err, unix.EAGAIN):
		return nil, refusal("cannot fork, which a snapshot needs: it is at its limit of processes (RLIMIT_NPROC or pids.max)")
	case err != nil && !isGone(err):
		return nil, refuse("cannot fork, which a snapshot needs: %v", err)
	case err != nil:
		return nil, err
	}
	child := &twin{puppet: puppet{id: p.born, systemCall: p.systemCall, options: p.options | unix.PTRACE_O_EXITKILL}, asChild: asChild}
	return child, cmp.Or(child.id.awaitInterruption(forever), child.id.command(unix.PTRACE_SETOPTIONS, child.options))
}

// cloneOrphan makes a copy that is no child of the process. The go-between shares the memory,
// so that the page tables are copied only once.
func (p *puppet) cloneOrphan() (orphan *twin, err error) {
	between, err := p.clone(unix.CLONE_VM | unix.CLONE_FILES)
	if between == nil {
		return nil, err
	}
	if err == nil {
		orphan, err = between.clone(0)
	}
	if orphan != nil {
		orphan.asChild = 0
	}
	between.id.kill()
	return orphan, cmp.Or(err, p.reap(between))
}

func (p *puppet) reap(child *twin) error {
	_, err := p.call(unix.SYS_WAIT4, child.asChild, 0, unix.WALL|unix.WNOHANG)
	if errors.Is(err, unix.ECHILD) {
		return nil
	}
	return err
}

// remove ends the twin. A process that adopts orphans is stopped once more, to reap it.
func (t *twin) remove(original *target) {
	t.id.kill()
	if t.asChild != 0 {
		// A failure leaves only a zombie, which is no reason to throw a snapshot away.
		_ = original.whileStopped(func(stopped *world) error {
			return stopped.borrow(func(parent *puppet) error { return parent.reap(t) })
		})
	}
}
