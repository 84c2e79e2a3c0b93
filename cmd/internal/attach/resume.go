package attach

import "golang.org/x/sys/unix"

// Results that only a tracer sees. The kernel acts on them before the thread runs again.
const (
	restartAlways         unix.Errno = 513
	restartUnlessSignaled unix.Errno = 514 // becomes EINTR if a handler runs
)

const redZone = 128

func failedWith(errno unix.Errno) uint64 { return -uint64(errno) }

// prepareToResume undoes what any stop does to a system call: EINTR for epoll_wait, sigtimedwait, semop
// and sockets with a timeout, and a short count for a write. The kernel restarts other calls by itself,
// with what is left of their time.
func (w *world) prepareToResume(t thread) error {
	r, err := t.id.registers()
	switch call := int64(r.Orig_rax); {
	case err != nil || call < 0:
		return err
	case call == unix.SYS_CLOSE: // it has closed the descriptor all the same
		return nil
	case r.Rax == failedWith(unix.EINTR):
		if t.wait != nil && t.wait.call == call && sparesArguments(w.mappings, r.Rip) {
			shortenTimeout(t.id, &r, t.wait.elapsed())
		}
	case (call == unix.SYS_WRITE || call == unix.SYS_SENDTO) && int64(r.Rax) > 0 && r.Rax < r.Rdx && w.hasBeacon:
		if err := w.divertToRemainder(t.id, &r); err != nil {
			return err
		}
	default:
		return nil
	}
	r.Rax = failedWith(restartUnlessSignaled)
	return t.id.setRegisters(r)
}

// divertToRemainder has the library's code write the rest, add up the counts and go back to the program.
func (w *world) divertToRemainder(id taskID, r *unix.PtraceRegs) error {
	written := r.Rax
	frame := []uint64{written, r.Rsi, r.Rdx, r.Rip}
	r.Rsp -= redZone + 8*uint64(len(frame))
	r.Rsi, r.Rdx, r.Rip = r.Rsi+written, r.Rdx-written, w.beacon.SystemCall+systemCallSize
	return poke(id, r.Rsp, frame...)
}
