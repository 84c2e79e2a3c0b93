// Package weak keeps the references that do not keep their objects alive.
//
// Methods need the collector's lock.
package weak

import (
	"tansu/internal/compact"
	"tansu/internal/heap"
	"tansu/internal/sys"
)

// A Status is a result code of gc.h.
type Status int32

// The statuses.
const (
	Success       Status = 0
	Duplicate     Status = 1
	NoMemory      Status = 2
	Unimplemented Status = 3
	NotFound      Status = 4
)

// Links are words to be zeroed when their targets die.
type Links struct {
	targets sys.Table[sys.Addr] // by the link's address
}

// Register makes link disappear with target, in place of any earlier target.
func (l *Links) Register(link, target sys.Addr) Status {
	if found := l.targets.Change(link); found != nil {
		*found = target
		return Duplicate
	}
	if !l.targets.Add(link, target) {
		return NoMemory
	}
	return Success
}

// Unregister reports whether the link was registered.
func (l *Links) Unregister(link sys.Addr) bool { return l.targets.Remove(link) }

// Move moves a registration to another word.
func (l *Links) Move(from, to sys.Addr) Status {
	found := l.targets.Find(from)
	switch {
	case found == nil:
		return NotFound
	case from == to:
		return Success
	case l.targets.Find(to) != nil:
		return Duplicate
	}
	target := *found
	l.targets.Remove(from)
	l.targets.Add(to, target) // in the room just made
	return Success
}

// Registered views the links and their targets.
func (l *Links) Registered() []sys.Entry[sys.Addr] { return l.targets.Entries() }

// Pin keeps the links and their targets from moving. The client may have disguised what it stored in them.
func (l *Links) Pin(round *compact.Round) {
	for _, entry := range l.targets.Entries() {
		round.Pin(entry.Key)
		round.Pin(entry.Value)
	}
}

// Shed gives back the memory that links have left.
func (l *Links) Shed() { l.targets.Shed() }

// isDead reports whether a is in the heap, but not in a marked object.
func isDead(h *heap.Heap, a sys.Addr) bool {
	if !h.Has(a) || h.IsMarked(a) {
		return false
	}
	object := h.ObjectAt(a).Start
	return object == 0 || !h.IsMarked(object)
}

// ClearDead zeroes and forgets the links whose targets are unmarked. A minor marking leaves the old ones marked.
func (l *Links) ClearDead(h *heap.Heap, minor bool) {
	l.targets.Review(minor, func(entry *sys.Entry[sys.Addr]) bool {
		if !isDead(h, entry.Value) {
			return true
		}
		entry.Key.Store(0)
		return false
	})
}

// ClearWithin zeroes and forgets the links that lie in any of the ranges.
func (l *Links) ClearWithin(ranges *sys.RangeSet[struct{}]) {
	// Removing one by one copies few of a child process's pages.
	for i := l.targets.Len() - 1; i >= 0; i-- {
		if link := l.targets.Entries()[i].Key; ranges.Covers(link.Span(sys.WordSize)) {
			link.Store(0)
			l.targets.Remove(link)
		}
	}
}

// ForgetInsideDead forgets the links that lie in unmarked objects, whose memory is about to be used again.
func (l *Links) ForgetInsideDead(h *heap.Heap, minor bool) {
	l.targets.Review(minor, func(entry *sys.Entry[sys.Addr]) bool { return !isDead(h, entry.Key) })
	l.targets.EndReview()
}
