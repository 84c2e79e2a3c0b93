package attach

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"

	"tansu/internal/snapshot/format"
)

const (
	// outputDescriptor is above the standard streams, to which a hook might print.
	outputDescriptor = 3
	pipeSize         = 1 << 20

	// A copy that writes nothing is stuck if it is asleep at two looks in a row, or after the last look.
	lookInterval = 250 * time.Millisecond
	maxLooks     = 120

	errCollecting badMoment = "was in the middle of a collection or an allocation"
	errStuck      badMoment = "had a hook of the collector's waiting for a lock"
)

// writeSnapshot runs the twin to its end.
func (t *twin) writeSnapshot(original *target, output io.Writer) error {
	// If memory runs out the kernel should kill the copy. Its own session keeps the job's signals away.
	_ = os.WriteFile(t.id.path("oom_score_adj"), []byte("1000"), 0)
	_, _ = t.call(unix.SYS_SETSID)

	process, err := os.FindProcess(int(t.id))
	if err != nil {
		return err
	}
	pipe, err := t.start(original.beacon.Entry)
	if err != nil {
		return refuse("has a copy that cannot be started: %v", err)
	}
	defer pipe.Close()
	relayed := make(chan error)
	go func() {
		_, err := io.CopyBuffer(struct{ io.Writer }{output}, watchedPipe{pipe, t.id}, make([]byte, pipeSize))
		if err != nil {
			_ = process.Kill()
		}
		relayed <- err
	}()
	outcome := t.awaitEnd()
	return cmp.Or(<-relayed, outcome)
}

// start calls entry on a new stack, with the request above it, and returns the pipe that it writes to.
func (t *twin) start(entry address) (*os.File, error) {
	const requestSize, threadSize = uint64(unsafe.Sizeof(t.request)), uint64(unsafe.Sizeof(t.threads[0]))
	page := uint64(os.Getpagesize())
	size := (format.StackSize + requestSize + t.request.Threads*threadSize + page - 1) / page * page
	start, err := t.call(unix.SYS_MMAP, 0, size, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_PRIVATE|unix.MAP_ANONYMOUS, ^uint64(0), 0)
	if err != nil {
		return nil, err
	}
	pipe, err := t.openPipe(start)
	if err != nil {
		return nil, err
	}
	t.request.Output, t.request.OwnStart, t.request.OwnEnd = outputDescriptor, start, start+size
	request := start + format.StackSize

	const returnAddressSize, directionFlag = 8, 1 << 10
	r, err := t.id.registers()
	r.Rip, r.Rdi, r.Rsp, r.Orig_rax = entry, request, request-returnAddressSize, noSystemCall
	r.Eflags &^= directionFlag
	if err := cmp.Or(err, poke(t.id, request, t.request), poke(t.id, request+requestSize, t.threads...), t.id.setRegisters(r)); err != nil {
		return nil, err
	}
	return pipe, t.id.command(unix.PTRACE_CONT, 0)
}

// openPipe leaves the twin, which has no descriptors, with just outputDescriptor. It returns the other end.
func (t *twin) openPipe(scratch address) (*os.File, error) {
	const readEnd, writeEnd = 0, 1
	for _, call := range [][]uint64{
		{unix.SYS_PIPE2, scratch, 0},
		{unix.SYS_DUP2, writeEnd, outputDescriptor},
		{unix.SYS_CLOSE_RANGE, readEnd, writeEnd, 0},
	} {
		if _, err := t.call(call[0], call[1:]...); err != nil {
			return nil, err
		}
	}
	// A smaller pipe is only slower.
	_, _ = t.call(unix.SYS_FCNTL, outputDescriptor, unix.F_SETPIPE_SZ, pipeSize)
	return os.Open(t.id.path(fmt.Sprint("fd/", outputDescriptor)))
}

func (t *twin) awaitEnd() error {
	for {
		next, err := t.id.nextEvent(forever)
		switch {
		case err != nil:
			return err
		case next.Signaled():
			return refuse("had its copy ended by %s, perhaps for lack of memory", unix.SignalName(next.Signal()))
		case next.Exited() && next.ExitStatus() == format.Written:
			return nil
		case next.Exited() && next.ExitStatus() == format.Busy:
			return errCollecting
		case next.Exited():
			return refusal("had a copy that could not write the snapshot: it lacked memory, or could not read /proc/self/maps")
		case next.signal() != 0 && next.StopSignal() != unix.SIGSTOP:
			t.id.kill()
			return badMoment("had its copy crash with " + unix.SignalName(next.StopSignal()))
		}
		_ = t.id.command(unix.PTRACE_CONT, 0)
	}
}

// A watchedPipe fails when its writer is stuck: a lock that another thread held is never released in the copy.
type watchedPipe struct {
	pipe   *os.File
	writer taskID
}

func (p watchedPipe) Read(buffer []byte) (int, error) {
	wasAsleep := false
	for range maxLooks {
		_ = p.pipe.SetReadDeadline(time.Now().Add(lookInterval))
		if count, err := p.pipe.Read(buffer); !errors.Is(err, os.ErrDeadlineExceeded) {
			return count, err
		}
		status, _ := p.writer.fields("status")
		if wasAsleep && status.inState("S") {
			break
		}
		wasAsleep = status.inState("S")
	}
	return 0, errStuck
}
