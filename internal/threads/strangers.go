package threads

import (
	"strings"

	"tansu/internal/sys"
)

// A stranger is a thread that has never called the collector. It is found in procfs, and its signal carries a
// record for it to park by. Nothing is known of its stacks, so only a scan of all memory can make use of stopping it.

// warnedOfProcfs is guarded by the collector's lock.
var warnedOfProcfs bool

// StopStrangers follows StopAll, and reports whether it found and parked them all.
func (r *Registry) StopStrangers(text []byte) bool {
	r.claimSignal()
	r.roll++
	r.seen.Clear()
	for t := range r.All {
		if !r.seen.Add(keyOf(t.ID), struct{}{}) {
			return false
		}
	}
	// One that has not yet stopped may make another.
	for before := 0; before != r.seen.Len(); {
		before = r.seen.Len()
		complete, foundSelf, self := true, false, sys.ThreadID()
		listed := sys.EachNumberIn("/proc/self/task\x00", text, func(number int) {
			id := sys.TaskID(number)
			foundSelf = foundSelf || id == self
			complete = complete && (id == self || r.seen.Find(keyOf(id)) != nil || r.askStranger(id))
		})
		// A procfs from another namespace has other numbers.
		if (!listed || !foundSelf) && !warnedOfProcfs {
			warnedOfProcfs = true
			new(sys.Line).Message("the threads cannot be listed from /proc; nothing is freed until they can").Warn()
		}
		if !listed || !complete || !foundSelf {
			return false
		}
		for t := range r.Strangers {
			if !r.await(t) {
				return false
			}
		}
	}
	r.strangers.Retain(func(entry *sys.Entry[*Thread]) bool {
		// Until its thread is gone, a handler may still look at the record.
		gone := entry.Value.roll != r.roll && sys.Signal(0).Send(r.process, entry.Value.ID, 0, 0) == sys.NoSuchThread
		if gone {
			sys.Delete(entry.Value)
		}
		return !gone
	})
	return true
}

func keyOf(id sys.TaskID) sys.Addr { return sys.Addr(id) * sys.Addr(sys.WordSize) }

func (r *Registry) askStranger(id sys.TaskID) bool {
	if r.strangers.Find(keyOf(id)) == nil {
		t := sys.New[Thread]()
		if t == nil || !r.strangers.Add(keyOf(id), t) {
			sys.Delete(t)
			return false
		}
		t.ID, t.stranger = id, true
	}
	t := *r.strangers.Find(keyOf(id))
	t.roll = r.roll
	t.stop.Store(asked)
	if r.ask(t) == sys.NoSuchThread {
		t.stop.Store(running)
	}
	return r.seen.Add(keyOf(id), struct{}{})
}

// Strangers visits their records, which may be of threads that are gone or known by now.
func (r *Registry) Strangers(yield func(*Thread) bool) {
	for _, entry := range r.strangers.Entries() {
		if !yield(entry.Value) {
			return
		}
	}
}

// runsNoCode knows a first thread that has exited, and the kernel's workers for io_uring.
func runsNoCode(id sys.TaskID) bool {
	var text [64]byte
	status := sys.ReadStart(new(sys.Line).Text("/proc/self/task/").Int(int(id)).Text("/stat").String(), text[:])
	return strings.Contains(status, ") Z ") || strings.Contains(status, " (iou-")
}
