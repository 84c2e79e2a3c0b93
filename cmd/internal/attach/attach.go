// Package attach takes the snapshot of a running process, and leaves the process as it was.
//
//  1. Take starts a tracer: this executable again, in a session of its own. So nothing that
//     ends the command can leave a thread with borrowed registers.
//  2. The tracer finds the library's beacon (beacon.go), and stops every thread (world.go).
//  3. It makes one thread fork (inject.go, fork.go), and lets them all go on with the calls
//     that they were in (resume.go).
//  4. It has the copy write the snapshot (copy.go), and relays that to Take.
package attach

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"syscall"
	"time"
)

// TracerCommand is the hidden subcommand that must call Trace with its arguments.
const TracerCommand = "trace-process"

const (
	// patience is how long Take keeps trying a process that it finds at a bad moment.
	patience = 30 * time.Second
	// The pause between tries doubles, so that the process is not stopped over and over.
	firstPause, longestPause = time.Millisecond, 250 * time.Millisecond

	// The tracer's exit statuses. It gives the reason on standard error.
	statusFailed, statusBadMoment = 1, 3
)

// A Choice says which heap is meant, of a process that has two.
type Choice string

// The choices.
const (
	PreferCollected Choice = "collected"
	OnlyMalloc      Choice = "malloc"
)

// A badMoment is a failure that another try may not meet.
type badMoment string

func (b badMoment) Error() string { return string(b) }

// Take gives a snapshot of the process to consume. If the stream fails, so must consume,
// which may then be called again with another.
func Take(pid int, choice Choice, consume func(snapshot io.Reader) error) error {
	deadline := time.Now().Add(patience)
	for pause := firstPause; ; pause = min(2*pause, longestPause) {
		err := try(pid, choice, consume)
		if _, again := errors.AsType[badMoment](err); !again {
			return err
		}
		if time.Now().After(deadline) {
			return fmt.Errorf("%w, in every try for %v", err, patience)
		}
		time.Sleep(pause)
	}
}

func try(pid int, choice Choice, consume func(io.Reader) error) error {
	stream := &tracerStream{tracer: exec.Command("/proc/self/exe", TracerCommand, strconv.Itoa(pid), string(choice))}
	stream.tracer.Args[0] = "tansu"
	stream.tracer.Env = []string{}
	stream.tracer.Stderr = &stream.complaint
	stream.tracer.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	var err error
	if stream.pipe, err = stream.tracer.StdoutPipe(); err != nil {
		return err
	}
	if err := stream.tracer.Start(); err != nil {
		return fmt.Errorf("cannot start the tracer: %w", err)
	}
	buffered := bufio.NewReader(stream)
	if _, err = buffered.Peek(1); err == nil {
		err = consume(buffered)
	}
	if stream.end == nil {
		// The closed pipe tells the tracer to clean up.
		stream.pipe.Close()
		_ = stream.tracer.Wait()
	} else if err != nil && stream.end != io.EOF {
		return stream.end
	}
	return err
}

// A tracerStream is the tracer's output, and ends in its failure if it had one.
type tracerStream struct {
	tracer    *exec.Cmd
	pipe      io.ReadCloser
	complaint strings.Builder
	end       error
}

func (s *tracerStream) Read(buffer []byte) (int, error) {
	if s.end != nil {
		return 0, s.end
	}
	count, err := s.pipe.Read(buffer)
	if err != nil {
		s.end = s.outcome()
	}
	return count, s.end
}

func (s *tracerStream) outcome() error {
	err := s.tracer.Wait()
	switch s.tracer.ProcessState.ExitCode() {
	case 0:
		return io.EOF
	case statusBadMoment:
		return badMoment(s.complaint.String())
	case statusFailed:
		return errors.New(s.complaint.String())
	}
	return fmt.Errorf("the tracer ended with %w %s", err, s.complaint.String())
}

// Root returns where a process's files are to be found: "" unless it is in a container.
func Root(pid int) string {
	theirs, err := os.Readlink(taskID(pid).path("ns/mnt"))
	if ours, _ := os.Readlink("/proc/self/ns/mnt"); err != nil || theirs == ours {
		return ""
	}
	return taskID(pid).path("root")
}
