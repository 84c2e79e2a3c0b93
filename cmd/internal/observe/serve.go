package observe

import (
	"encoding/gob"
	"errors"
	"net"
	"os"
	"os/signal"
	"sync"
	"time"

	"golang.org/x/sys/unix"

	"tansu/cmd/internal/snapshot"
)

const (
	// journalInterval keeps the journal of a program that runs for months from filling a disk.
	journalInterval = time.Second
	// lastCall is how long a process that is still sending may keep the observer, once the top one is gone.
	lastCall = time.Minute
)

type server struct {
	assignment
	began time.Time

	// mutex guards the rest. It is not held while a process sends.
	mutex          sync.Mutex
	journal        journal
	atExit, onOOM  series
	anyoneReported bool

	profiled        []*snapshot.Snapshot
	profilesWritten int
	traceIsCurrent  bool
	tracedUpTo      int64         // an offset in the journal
	rewriting       time.Duration // spent so far on the trace and the profile
}

// Serve is the observer's whole life.
func Serve() error {
	// What ends the program must leave the observer to tell of it.
	signal.Ignore(unix.SIGHUP, unix.SIGINT, unix.SIGQUIT, unix.SIGTERM, unix.SIGPIPE)
	s := &server{began: time.Now()}
	if err := gob.NewDecoder(os.Stdin).Decode(&s.assignment); err != nil {
		return err
	}
	defer os.RemoveAll(s.Folder)
	s.journal = journal{file: inherited(journalDescriptor), keepEvents: s.Trace != "", current: map[runKey]*run{}}
	s.atExit.path, s.onOOM.path = s.SnapshotAtExit, s.SnapshotOnOOM

	socket := inherited(socketDescriptor)
	listener, err := net.FileListener(socket)
	if err != nil {
		return err
	}
	socket.Close()
	var visits sync.WaitGroup
	visits.Go(func() {
		for {
			connection, err := listener.Accept()
			if errors.Is(err, net.ErrClosed) {
				return
			} else if err != nil { // out of descriptors, until a visit ends
				time.Sleep(10 * time.Millisecond)
				continue
			}
			visits.Go(func() { s.serve(connection) })
		}
	})
	s.awaitTop()
	listener.Close()
	waitAtMost(&visits, lastCall)
	s.finish()
	return nil
}

func (s *server) awaitTop() {
	for {
		if ready, _ := unix.Poll([]unix.PollFd{{Fd: topDescriptor, Events: unix.POLLIN}}, int(journalInterval.Milliseconds())); ready > 0 {
			return
		}
		s.mutex.Lock()
		s.journal.read()
		s.mutex.Unlock()
	}
}

func waitAtMost(group *sync.WaitGroup, limit time.Duration) {
	done := make(chan struct{})
	go func() {
		group.Wait()
		close(done)
	}()
	select {
	case <-done:
	case <-time.After(limit):
	}
}
