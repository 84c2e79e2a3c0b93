// Package threads keeps the record of every thread that may hold pointers, and stops them.
//
// Methods need the collector's lock unless they say otherwise.
package threads

import (
	"sync/atomic"

	"tansu/internal/heap"
	"tansu/internal/sys"
)

// A Handle is a pthread_t, which in glibc is also the address of the thread's control block.
type Handle sys.Addr

// A Thread's first fields, up to Cache, mirror struct tansu_thread.
type Thread struct {
	// stop is one of running, asked and parked.
	stop sys.Futex
	// signalled is set while a stop signal is on its way to the handler.
	signalled atomic.Bool
	// busy is set while the thread changes its Cache in more than one step. The
	// handler then sets deferred and returns, and the thread stops itself afterwards.
	busy, deferred uint32
	// context is the signal frame of a thread that is parked, or on an errand.
	context *sys.SignalContext
	// Destroying is the size of what the thread's list of dying instances keeps.
	Destroying sys.Size
	Cache      heap.Cache

	Handle Handle
	ID     sys.TaskID
	// Name is set only in a debugger's copy of the process.
	Name string
	// Registered is false for a thread that was adopted, or is exiting.
	Registered bool
	// Adopted threads stay known after they unregister.
	Adopted bool
	// Primordial marks the thread whose stack bottom is an exported variable.
	Primordial bool
	// Suspended threads stay parked between collections.
	Suspended bool
	warned    bool
	// A stranger's record is in no list. Roll is the latest call that found it.
	stranger bool
	roll     int
	// ExitRounds counts the rounds of key destructors that the exiting thread has been through.
	ExitRounds uint8
	// SampleWeight is what the object just allocated stands for in the profile, or 0.
	SampleWeight sys.Size
	// signalledAt is when the last signal was sent.
	signalledAt sys.Nanos

	Stacks
	// Blocked is where the thread left off in GC_do_blocking. Its SP is 0 otherwise.
	Blocked Position
	// Launch is set from the start of a thread made by GC_pthread_create until it has a result.
	Launch *Launch

	previous, next *Thread
}

// Stacks says where a thread's stacks and thread-local variables are.
type Stacks struct {
	// Own is the stack that the thread began on. If Grows, Own.Start is only the lowest address seen so far.
	Own   sys.Range
	Grows bool
	// Bottom is the cold end of the current stack, as the client last declared it.
	Bottom sys.Addr
	// SignalStack is the one that the client declared.
	SignalStack sys.Range
	// ParkedAt is the stack pointer on Own while the thread runs a registered fiber, or 0.
	ParkedAt sys.Addr
	// StaticTLS holds the thread-local variables that lie at fixed offsets.
	StaticTLS sys.Range
	// FakeStack is AddressSanitizer's handle for the frames that it moved off the stack.
	FakeStack sys.Addr
}

// A Position is where a thread is, while it is not running.
type Position struct {
	SP sys.Addr
	// PC is 0 unless the thread was interrupted.
	PC sys.Addr
	// Registers is where they were saved, unless that is above SP.
	Registers sys.Range
	// Interrupted says that the red zone below SP is in use, and is not part of Registers.
	Interrupted bool
	SignalStack sys.Range
}

// Position returns where a thread of the stopped world is. It is not for the collecting thread.
func (t *Thread) Position() Position {
	if t.stop.Load() != parked {
		return t.Blocked
	}
	return t.InterruptedAt()
}

// InterruptedAt is Position for a thread that is in the signal handler.
func (t *Thread) InterruptedAt() Position {
	frame, signalStack := sys.AddrOf(t.context), t.context.Stack.Range()
	position := Position{t.context.SP, t.context.PC, sys.Range{Start: frame, End: t.context.SP}, false, signalStack}
	if signalStack.Has(frame) && !signalStack.Has(t.context.SP) {
		position.Registers.End, position.Interrupted = signalStack.End, true
	}
	return position
}

// A Registry lists the known threads.
type Registry struct {
	// resumes changes when parked threads may go on. The shim's handler sleeps on it.
	resumes  *sys.Futex
	heap     *heap.Heap
	process  sys.TaskID
	unforked sys.ForkSign
	first    *Thread
	count    int
	signals  Signals
	// waitingGuests counts the vfork children that wait for the lock. It changes without it.
	waitingGuests atomic.Int32
	// holdsWorld says that Signalling.World is ours.
	holdsWorld bool

	// strangers and seen are by ID. Seen has the threads that the latest roll call has dealt with.
	strangers sys.Table[*Thread]
	seen      sys.Table[struct{}]
	roll      int

	// launches has the threads made by GC_pthread_create that nobody has joined or detached.
	launches sys.Table[*Launch]
	// unfinished lists every Launch.
	unfinished *Launch
}

// Init prepares the registry.
func (r *Registry) Init(h *heap.Heap, signals Signals, resumes *sys.Futex) {
	r.heap, r.signals, r.resumes, r.process = h, signals, resumes, sys.ProcessID()
	r.unforked.Raise()
	signals.Shared.Handlers[signals.Instance] = signals.Handler
}

// Add makes a record for the calling thread, or returns nil if there is no memory.
func (r *Registry) Add(handle Handle) *Thread {
	t := sys.New[Thread]()
	if t == nil {
		return nil
	}
	t.Handle, t.ID, t.next = handle, sys.ThreadID(), r.first
	if r.first != nil {
		r.first.previous = t
	}
	r.first = t
	r.count++
	return t
}

// Remove deletes a record.
func (r *Registry) Remove(t *Thread) {
	// A thread that a fork left behind in the middle of a refill has a cache that cannot be read.
	if t.busy == 0 {
		r.heap.Unreserve(&t.Cache)
	}
	if t.previous != nil {
		t.previous.next = t.next
	} else {
		r.first = t.next
	}
	if t.next != nil {
		t.next.previous = t.previous
	}
	r.count--
	t.Cache.Release()
	sys.Delete(t)
}

// Count returns the number of known threads.
func (r *Registry) Count() int { return r.count }

// All visits the threads. The one in hand may be removed.
func (r *Registry) All(yield func(*Thread) bool) {
	for t := r.first; t != nil; {
		next := t.next
		if !yield(t) {
			return
		}
		t = next
	}
}

// Find returns the newest record with that handle, or nil.
func (r *Registry) Find(handle Handle) *Thread {
	for t := range r.All {
		if t.Handle == handle {
			return t
		}
	}
	return nil
}

// Forked reports whether this is a child process that has not yet called AfterFork.
func (r *Registry) Forked() bool { return !r.unforked.IsUp() && r.IsGuest() }

// IsGuest reports whether the caller is another process than the one that the threads are in. It shares its memory, unless Forked.
func (r *Registry) IsGuest() bool { return r.process != sys.ProcessID() }

// AfterFork forgets every thread but the survivor, which may be nil.
func (r *Registry) AfterFork(survivor *Thread) {
	r.process, r.signals.Shared.World = sys.ProcessID(), sys.Mutex{}
	r.waitingGuests.Store(0)
	r.unforked.Raise()
	for t := range r.All {
		if t != survivor {
			r.Remove(t)
		}
	}
	if survivor != nil {
		survivor.ID = r.process
		survivor.signalled.Store(false)
	}
}
