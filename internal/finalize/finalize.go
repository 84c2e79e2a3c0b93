// Package finalize keeps finalizers, and decides which are due after a marking.
//
// Methods need the collector's lock unless they say otherwise.
package finalize

import (
	"sync/atomic"

	"tansu/internal/heap"
	"tansu/internal/mark"
	"tansu/internal/sys"
)

// An Order says which other finalizers must wait for this one.
type Order uint8

// The orders of gc.h.
const (
	// Topological holds back whatever the object reaches. An object that reaches itself is never finalized.
	Topological Order = iota
	// IgnoreSelf is Topological, except for the object's pointers into itself.
	IgnoreSelf
	// Unordered holds back only the LastResort finalizers.
	Unordered
	// LastResort is Topological, and also waits for Unordered objects that reach it.
	LastResort
)

// A Finalizer is a function to call with a dead object and Data.
type Finalizer struct {
	Func  sys.CFunc
	Data  sys.Addr
	Order Order
	// Offset is added to the object's address for the call, to step over a debugging header.
	Offset uint32
}

// A Job is a finalizer that is due.
type Job struct {
	Object sys.Addr
	Finalizer
}

// A Set has the registered finalizers, and the queue of those that are due.
type Set struct {
	registered sys.Table[Finalizer]
	queue      sys.Vec[Job]
	// The jobs before head have been taken, and those before announced given to Announce.
	head, announced int
	// survivors counts the finalizers that the latest marking left registered.
	survivors int
	// Pending is true while the queue has a job. It may be read without the lock.
	Pending atomic.Bool
	// InCycle is an object that the latest marking found to reach itself, or 0.
	InCycle sys.Addr
}

// Register sets an object's finalizer, or removes it if Func is null. It returns
// the one before, and false if there was no memory, in which case nothing has changed.
func (s *Set) Register(object sys.Addr, finalizer Finalizer) (former Finalizer, ok bool) {
	found := s.registered.Change(object)
	if found == nil {
		return Finalizer{}, finalizer.Func == 0 || s.registered.Add(object, finalizer)
	}
	former, *found = *found, finalizer
	if finalizer.Func == 0 {
		s.registered.Remove(object)
	}
	return former, true
}

// Follow keeps a finalizer with an object that has moved.
func (s *Set) Follow(from, to sys.Addr) {
	if found := s.registered.Find(from); found != nil {
		finalizer := *found
		s.registered.Remove(from)
		s.registered.Add(to, finalizer) // in the room just made
	}
}

// Shed gives back the memory that finalizers have left.
func (s *Set) Shed() {
	s.registered.Shed()
	s.queue.Shed()
}

// Registered views the finalizers that are not yet due.
func (s *Set) Registered() []sys.Entry[Finalizer] { return s.registered.Entries() }

// Growth returns the memory that the finalizers registered since the latest marking will have taken when they are due.
func (s *Set) Growth() sys.Size {
	return sys.Size(max(s.registered.Len()-s.survivors, 0)) * (sys.SizeOf[sys.Entry[Finalizer]]() + sys.SizeOf[Job]())
}

// Next takes the oldest job.
func (s *Set) Next() (job Job, ok bool) {
	if s.head == s.queue.Len() {
		return Job{}, false
	}
	job = s.queue.Items[s.head]
	if s.head++; s.head == s.queue.Len() {
		s.compact()
	}
	return job, true
}

func (s *Set) compact() {
	items := s.queue.Items
	s.queue.Items = items[:copy(items, items[s.head:])]
	s.head, s.announced = 0, max(s.announced-s.head, 0)
	s.Pending.Store(s.queue.Len() > 0)
}

// Announce calls the client's function, if any, with each object that has become due since last time.
func (s *Set) Announce(awaiting sys.CFunc) {
	for i := max(s.announced, s.head); awaiting != 0 && i < s.queue.Len(); i++ {
		awaiting.Notify(s.queue.Items[i].Object)
	}
	s.announced = s.queue.Len()
}

// ScanRoots marks the finalizers' data, and the objects in the queue. If onlyNew, the older data are marked already.
func (s *Set) ScanRoots(marker *mark.Marker, onlyNew bool) {
	entries := s.registered.ToReview(onlyNew)
	for i := range entries {
		marker.MarkWord(entries[i].Value.Data, mark.Stack)
	}
	for _, job := range s.queue.Items[s.head:] {
		marker.MarkWord(job.Object, mark.Stack)
		marker.MarkWord(job.Data, mark.Stack)
	}
}

// QueueDead ends a marking. It queues the finalizers of unmarked objects that no
// other must precede, and marks all that any finalizer could see. It returns the size of the objects queued.
func (s *Set) QueueDead(h *heap.Heap, tracer *mark.Tracer, minor bool) (queued sys.Size) {
	s.compact()
	s.InCycle = 0
	entries := s.registered.ToReview(minor)
	for i := range entries {
		if entry := &entries[i]; entry.Value.Order != Unordered && h.IsWhite(entry.Key) {
			s.holdBack(h, tracer, entry.Key, entry.Value.Order)
		}
	}
	first, anyLastResort := s.queue.Len(), false
	s.registered.Review(minor, func(entry *sys.Entry[Finalizer]) bool {
		if !h.IsWhite(entry.Key) {
			return h.IsMarked(entry.Key) // or else it was freed by hand
		}
		if entry.Value.Order == LastResort {
			anyLastResort = true
			return true
		}
		return !s.enqueue(tracer, entry)
	})
	for _, job := range s.queue.Items[first:] {
		// holdBack has scanned the others.
		if job.Order == Unordered {
			tracer.MarkWord(job.Object, mark.Stack)
		} else {
			tracer.MarkScanned(job.Object)
		}
		queued += h.SlotFrom(job.Object).Size
	}
	tracer.Finish(0)
	if anyLastResort {
		s.queueLastResorts(h, tracer)
	}
	s.registered.EndReview()
	s.survivors = s.registered.Len()
	s.Pending.Store(s.queue.Len() > 0)
	return queued
}

// enqueue reports whether there was memory. If not, the object lives until a later collection.
func (s *Set) enqueue(tracer *mark.Tracer, entry *sys.Entry[Finalizer]) bool {
	if s.queue.Push(Job{entry.Key, entry.Value}) {
		return true
	}
	tracer.MarkWord(entry.Key, mark.Stack)
	return false
}

// queueLastResorts queues those that the other queued objects did not turn out to reach.
func (s *Set) queueLastResorts(h *heap.Heap, tracer *mark.Tracer) {
	s.registered.Retain(func(entry *sys.Entry[Finalizer]) bool {
		dead := h.IsWhite(entry.Key) && s.enqueue(tracer, entry)
		h.Mark(entry.Key) // holdBack has scanned it
		return !dead
	})
	tracer.Finish(0)
}

// holdBack marks what a dead object reaches.
func (s *Set) holdBack(h *heap.Heap, tracer *mark.Tracer, object sys.Addr, order Order) {
	if order == IgnoreSelf {
		h.Mark(object)
	}
	tracer.ScanObject(h.SlotFrom(object))
	if order == IgnoreSelf {
		h.Unmark(object)
	}
	if tracer.HasWork() {
		tracer.Finish(0)
	}
	if h.IsMarked(object) {
		s.InCycle = object
	}
}

// QueueAll queues every finalizer, dead or not, and reports whether there was any.
func (s *Set) QueueAll() bool {
	before := s.queue.Len()
	s.registered.Retain(func(entry *sys.Entry[Finalizer]) bool { return !s.queue.Push(Job{entry.Key, entry.Value}) })
	s.Pending.Store(s.queue.Len() > s.head)
	return s.queue.Len() > before
}
