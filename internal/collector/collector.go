// Package collector joins the parts into a garbage collector. cycle.go has the steps of a collection.
//
// One lock protects everything but the threads' caches. Methods need it unless they say otherwise.
package collector

import (
	"sync/atomic"

	"tansu/internal/compact"
	"tansu/internal/diagnose"
	"tansu/internal/finalize"
	"tansu/internal/heap"
	"tansu/internal/mark"
	"tansu/internal/pacer"
	"tansu/internal/profile"
	"tansu/internal/roots"
	"tansu/internal/sys"
	"tansu/internal/threads"
	"tansu/internal/weak"
)

// A Collector must not be copied. Its tables can be filled before Init.
type Collector struct {
	// These come first, since the shim reads the lock and the heap.View at the collector's address.
	lock       lock
	Heap       heap.Heap
	Tracer     mark.Tracer
	Roots      roots.Set
	Threads    threads.Registry
	Finalizers finalize.Set
	// ShortLinks disappear before finalizers can resurrect their targets, and LongLinks only after.
	ShortLinks, LongLinks weak.Links
	Toggles               weak.Toggles
	Weak                  weak.References
	WeakTables            weak.Tables
	Instances             finalize.Instances
	Inspector             diagnose.Inspector
	Pins                  compact.Pins
	Profile               profile.Profile
	// Errand is the shim's record, by which the watcher borrows a thread.
	Errand *threads.Errand

	Variables
	Hooks   Hooks
	Options Options
	Stats   Stats

	// Unrecorded counts the threads that may hold pointers, but that there was no memory to record.
	Unrecorded int

	pacer pacer.Pacer
	phase phase
	cycle cycle
	tracking
	paging
	releasing
	compacting
	limiting
	idling
	mallocing
	observing
	// postponed has the objects that the program freed during a marking, and that must outlast it.
	postponed sys.Table[struct{}]

	// lastEnded is when the latest major collection ended, and settledBlocks what it left in use.
	lastEnded     sys.Nanos
	settledBlocks sys.Size
	// promoted is what the minor collections since then have kept, and minorTime what they took.
	promoted  sys.Size
	minorTime sys.Nanos
	// activeThreads counts those that the latest stop found outside GC_do_blocking.
	activeThreads int
	// These are points in the total allocation.
	nextChoreAt, stepExpectedBy sys.Size
	// retryAt is the heap size below which no collection is tried of its own accord, after one that failed.
	retryAt    sys.Size
	warnedWide bool
}

// Variables are the C interface's exported variables. Clients store to them at any time, so each use reads them anew.
type Variables struct {
	Number, Divisor, NonCollectable *uintptr
	Disabled, DontExpand, NoData    *int32
	FindLeaks, AllInterior          *int32
	// FinalizersDue tells the shim to run finalizers, or to call the notifier.
	FinalizersDue             *int32
	StackBottom               *sys.Addr
	LowestAddress, EndAddress *sys.Addr
	// ClientLists are free lists that are no roots, so each collection empties them.
	ClientLists            sys.Range
	PushRoots, HeapResized *sys.CFunc
}

// Hooks are functions of the client and the shim. Any may be null.
type Hooks struct {
	Starting, Event, ThreadEvent sys.CFunc
	// ShouldStop may abandon a collection.
	ShouldStop sys.CFunc
	// AwaitingFinalizer hears of each object whose finalizer has become due.
	AwaitingFinalizer sys.CFunc
	Warn              sys.CFunc
	// StartHelper makes a thread that calls Help with a marker, and returns whether it could.
	StartHelper sys.CFunc
	// Collected runs at the end of each collection.
	Collected func(Report)
	// OutOfMemory runs before an allocation fails.
	OutOfMemory func(Caller)
}

// Options are the settings that have no exported variable.
type Options struct {
	// Stress collects very often.
	Stress bool
	// OnlyOnRequest stops allocation from starting collections, short of running out of memory.
	OnlyOnRequest bool
	Forced        Force
	// PauseLimit is the length from which a stop is avoided, or 0 for the default.
	PauseLimit sys.Nanos
	// MaxHeap is 0 for no limit.
	MaxHeap        sys.Size
	LeastAllowance sys.Size
	// Markers counts the collecting thread too.
	Markers int
	// DefaultMarkers, unless 0, says that the client chose no count, so that a CPU quota may lower it from this.
	DefaultMarkers int
	// NoThreads rules out the watcher as well as the helpers.
	NoThreads bool
	// KeepMemory releases memory only on request.
	KeepMemory bool
	// BornFiltered says that there was a seccomp filter at the start.
	BornFiltered bool
	// ThreadSafeProcs is true once the client has agreed to mark procedures running on other threads.
	ThreadSafeProcs bool
}

// Stats may be read without the lock. The atomic ones count from the latest collection, and threads add to them without it.
type Stats struct {
	Allocated, Freed atomic.Uintptr
	// returned is the part of Allocated that is free again without a collection.
	returned atomic.Uintptr

	AllocatedBefore            sys.Size
	Reclaimed, ReclaimedBefore sys.Size
	Collecting                 sys.Nanos
	Collections                [pacer.Kinds]int
}

// Total returns all that has been allocated.
func (s *Stats) Total() sys.Size { return s.AllocatedBefore + sys.Size(s.Allocated.Load()) }

// A Report describes one collection.
type Report struct {
	Kind pacer.Kind
	// Survivors is zero for a minor collection.
	Survivors        heap.Survivors
	Reclaimed, Roots sys.Size
	// Stopped is the longest stop, and Total all that the program's threads spent on it.
	Stopped, Total sys.Nanos
	Stops, Faults  int
}

// A Caller is the thread that is calling the collector, and where its registers are saved.
type Caller struct {
	Thread *threads.Thread
	// SP is 0 on an errand, when the thread's signal frame has them.
	SP sys.Addr
}

// Init makes the heap, and reports whether there was memory for it. Variables must be set.
func (c *Collector) Init(executable bool) bool {
	if !c.Heap.Init(executable) || !c.Tracer.Init(&c.Heap) || !c.Roots.Init(&c.Tracer.Marker, &c.Heap) {
		return false
	}
	c.WeakTables.Init(&c.Heap, &c.Weak, &c.Tracer)
	c.Roots.WeakEntries = &c.Weak.Entries
	c.SyncAllInterior()
	c.lastEnded, c.measureAt, c.Heap.Ceiling = sys.Now(), firstMeasuredAt, firstMeasuredAt
	c.noteBounds()
	c.HeapResized.Notify(sys.Addr(c.Heap.Size))
	return true
}

// SyncAllInterior applies the variable that says whether a pointer anywhere into an object, or just past it, keeps it alive.
func (c *Collector) SyncAllInterior() {
	on, padding := *c.AllInterior != 0, sys.Size(0)
	if on {
		padding = 1
	}
	c.Tracer.SetAllInterior(on)
	c.Heap.Padding = padding
}

// Warn gives the client a warning. The format must be a constant, ending in a zero byte, that takes one word.
func (c *Collector) Warn(format string, argument sys.Addr) {
	if c.Hooks.Warn != 0 {
		c.Hooks.Warn.Call(sys.StringAddr(format), argument, 0, 0)
	}
}

// A lock can be taken again by its holder. Boehm does not lock at all in a program
// with one thread, so such programs call it from inside its own callbacks. It mirrors struct tansu_lock.
type lock struct {
	mutex sys.Mutex
	// holder is read without the mutex, but only the holder can find itself there.
	holder sys.Addr
	depth  int
	// It shares no cache line with what every allocation reads.
	_ [104]byte
}

// Lock takes the collector's lock.
func (c *Collector) Lock() {
	if self := sys.StandIn(); c.lock.holder != self {
		if !c.lock.mutex.TryLock() && !c.lock.mutex.Spin() {
			c.Threads.SleepOn(&c.lock.mutex)
		}
		c.lock.holder = self
	}
	c.lock.depth++
}

// TryLock takes the lock if nobody holds it, not even the caller, and reports whether it did.
func (c *Collector) TryLock() bool {
	if !c.lock.mutex.TryLock() {
		return false
	}
	c.lock.holder, c.lock.depth = sys.StandIn(), 1
	return true
}

// LockAddress returns the address of 4 bytes that are zero while nobody holds the lock.
func (c *Collector) LockAddress() sys.Addr { return sys.AddrOf(&c.lock.mutex) }

// HoldsLock reports whether the calling thread has the lock.
func (c *Collector) HoldsLock() bool { return c.lock.holder == sys.StandIn() }

// Unlock undoes one Lock.
func (c *Collector) Unlock() {
	if c.lock.depth--; c.lock.depth == 0 {
		c.lock.holder = 0
		c.lock.mutex.Unlock()
	}
}
