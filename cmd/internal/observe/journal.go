package observe

import (
	"os"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"

	"tansu/internal/snapshot/format"
)

// A processID is as the process knows itself.
type processID int32

// An instant is on CLOCK_MONOTONIC.
type instant = time.Duration

func monotonicNow() instant {
	var now unix.Timespec
	_ = unix.ClockGettime(unix.CLOCK_MONOTONIC, &now)
	return instant(now.Nano())
}

// kindNames is indexed by an Event's Kind.
var kindNames = [...]string{"full", "minor", "concurrent"}

type runKey struct {
	process processID
	heap    format.Heap
}

// A run is the life of one heap in one process, from exec or fork until exit or the next exec.
type run struct {
	runKey
	program          string // empty until known
	forked           bool
	exited, reported bool

	began, latest instant
	collections   [len(kindNames)]int
	pauses, stops spells
	// These are in bytes, at the latest collection or at exit.
	live, resident, allocated uint64
	allocatedAtCollection     uint64
	events                    []format.Event
}

type spells struct {
	count          int
	total, longest time.Duration
}

func (s *spells) add(took time.Duration) {
	s.count, s.total, s.longest = s.count+1, s.total+took, max(s.longest, took)
}

func (r *run) add(event format.Event) {
	took := time.Duration(event.Took)
	r.latest = max(r.latest, instant(event.Began)+took)
	switch event.Sort {
	case format.Paused:
		r.pauses.add(took)
	case format.Stopped:
		r.stops.add(took)
	case format.Ended:
		r.collections[event.Kind]++
		r.allocatedAtCollection = event.Allocated
	case format.Exited:
		r.exited = true
	}
	if event.Sort == format.Ended || event.Sort == format.Exited {
		r.live, r.allocated, r.resident = event.Live, event.Allocated, event.Resident
	}
}

func (r *run) collectionCount() (count int) {
	for _, ofKind := range r.collections {
		count += ofKind
	}
	return count
}

// isNotable leaves out forked copies, and the helpers that only --malloc puts on Tansu, unless they collected.
func (r *run) isNotable() bool {
	return r.collectionCount() > 0 || r.heap == format.Collected && !r.forked
}

// A journal sorts the events of all processes into runs.
type journal struct {
	file       *os.File
	offset     int64
	keepEvents bool
	runs       []*run
	current    map[runKey]*run
}

// read takes the new events, and gives their disk space back.
func (j *journal) read() {
	const eventSize = int(unsafe.Sizeof(format.Event{}))
	var events [1024]format.Event
	start := j.offset
	for {
		length, _ := j.file.ReadAt(unsafe.Slice((*byte)(unsafe.Pointer(&events)), unsafe.Sizeof(events)), j.offset)
		if length < eventSize {
			break
		}
		for _, event := range events[:length/eventSize] {
			j.add(event)
		}
		j.offset += int64(length - length%eventSize)
	}
	if j.offset > start {
		_ = unix.Fallocate(int(j.file.Fd()), unix.FALLOC_FL_PUNCH_HOLE|unix.FALLOC_FL_KEEP_SIZE, 0, j.offset)
	}
}

func (j *journal) add(event format.Event) {
	if event.Sort > format.Exited || event.Heap > format.MallocReport || int(event.Kind) >= len(kindNames) || event.Process <= 0 || event.Took < 0 {
		return // a full disk has cut an earlier one short
	}
	key := runKey{processID(event.Process), event.Heap}
	r := j.current[key]
	// A second exit is that of a new process with the same ID.
	if r == nil || event.Sort == format.Started || event.Sort == format.Exited && r.exited {
		r = j.begin(key, instant(event.Began))
		r.forked = event.Sort != format.Started
	}
	r.add(event)
	if j.keepEvents {
		r.events = append(r.events, event)
	}
}

func (j *journal) begin(key runKey, now instant) *run {
	r := &run{runKey: key, began: now, latest: now}
	j.runs, j.current[key] = append(j.runs, r), r
	return r
}

// runOf returns the run of a process that is waiting for the observer.
func (j *journal) runOf(key runKey) *run {
	j.read()
	if r := j.current[key]; r != nil {
		return r
	}
	r := j.begin(key, monotonicNow())
	r.forked = true
	return r
}
