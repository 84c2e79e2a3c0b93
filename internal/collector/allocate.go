package collector

import (
	"sync/atomic"

	"tansu/internal/finalize"
	"tansu/internal/heap"
	"tansu/internal/sys"
	"tansu/internal/threads"
)

// Allocate returns a new object, or 0 if there is no room even after a collection. It takes the lock itself.
func (c *Collector) Allocate(caller Caller, request *heap.Request) sys.Addr {
	if request.Size > heap.MaxSize || request.Alignment > heap.MaxSize {
		c.warnOutOfMemory(max(request.Size, request.Alignment))
		return 0
	}
	var object heap.Object
	if request.IsLarge() {
		object = c.allocateLarge(caller, request)
	} else {
		class := c.Heap.AlignedClassFor(request.Size, max(request.Alignment, heap.Granule))
		if bin := c.enterBin(caller, request.Kind, class); bin != nil {
			object = heap.Object{Start: bin.Take(), Size: sys.Size(bin.SlotSize)}
		}
	}
	if object.Start == 0 {
		return 0
	}
	if c.Heap.Kind(request.Kind).Immortal {
		atomic.AddUintptr(c.NonCollectable, uintptr(object.Size))
	}
	c.Threads.Leave(caller.Thread)
	return object.Start
}

// AllocateList stores at result a list of new objects, linked through their first words, or 0.
// It takes the lock itself.
func (c *Collector) AllocateList(caller Caller, size sys.Size, kind heap.Kind, result sys.Addr) {
	if size > heap.MaxSmall || c.Heap.Kind(kind).Immortal {
		object := c.Allocate(caller, &heap.Request{Size: size, Kind: kind})
		if result.Store(object); object != 0 {
			object.Store(0)
		}
		c.NoteOwnWrite(result)
		return
	}
	bin := c.enterBin(caller, kind, c.Heap.ClassFor(size))
	if bin == nil {
		result.Store(0)
		return
	}
	// A list of pointer-free objects is safe only once it is where the client's mark procedure looks.
	result.Store(bin.TakeList())
	c.NoteOwnWrite(result)
	c.Threads.Leave(caller.Thread)
}

// enterBin returns one of the caller's Bins with a slot in it, and the caller unstoppable. It returns nil if there is no room.
func (c *Collector) enterBin(caller Caller, kind heap.Kind, class heap.Class) *heap.Bin {
	self := caller.Thread
	if bin := self.Cache.Bin(kind, class); bin != nil && !bin.Empty() {
		self.Enter()
		return bin
	}
	var supply heap.Supply
	c.Lock()
	found := self.Cache.AddKind(kind) &&
		c.makeRoom(caller, c.Heap.BlockSize(class), func(reach heap.Reach) bool { return c.Heap.FindSupply(kind, class, &supply, reach) })
	if !found {
		c.Unlock()
		return nil
	}
	c.noteNewBlock(supply.Block(), kind)
	self.Enter()
	bin := self.Cache.Bin(kind, class)
	locked := c.Heap.Verify || c.Profile.Sampling && c.Profile.IsNear(sys.AddrOf(bin), supply.MostSize())
	if !locked {
		c.Unlock()
	}
	refilled := c.Heap.Refill(bin, &supply)
	c.Stats.Allocated.Add(uintptr(refilled))
	if c.Profile.Sampling && refilled > 0 {
		c.sample(self, kind, class, refilled, locked)
	}
	if locked {
		c.Unlock()
	}
	if bin.Empty() {
		// In verify mode a block can be queued for a slot that another refill has taken.
		c.Threads.Leave(self)
		return c.enterBin(caller, kind, class)
	}
	return bin
}

// allocateLarge leaves the caller unstoppable if it succeeds.
func (c *Collector) allocateLarge(caller Caller, request *heap.Request) (object heap.Object) {
	var dirty sys.Range
	c.Lock()
	found := c.makeRoom(caller, request.Room(), func(reach heap.Reach) bool {
		object, dirty = c.Heap.AllocateLarge(request, reach)
		return object.Start != 0
	})
	if !found {
		c.Unlock()
		return heap.Object{}
	}
	c.noteNewBlock(object.Range(), object.Kind)
	c.Stats.Allocated.Add(uintptr(object.Size))
	if c.Profile.Sampling {
		_, caller.Thread.SampleWeight = c.Profile.Advance(object.Size, object.Size)
	}
	caller.Thread.Enter()
	c.Unlock()
	c.Heap.FinishLarge(object, dirty)
	return object
}

// Resize changes the size of a large object where it is, if it can. It takes the lock itself.
func (c *Collector) Resize(start sys.Addr, size sys.Size) (resized bool) {
	c.Lock()
	if object := c.Heap.ObjectAt(start); size > heap.MaxSmall && size <= heap.MaxSize && c.Heap.IsLarge(start) && c.cycle.stage == noCycle {
		if resized = c.Heap.ResizeLarge(object, size); resized {
			size = c.Heap.SlotAt(start).Size
			c.noteNewBlock(start.Span(size), object.Kind)
			c.Stats.Allocated.Add(uintptr(size.Less(object.Size)))
			c.Stats.returned.Add(uintptr(object.Size.Less(size)))
			if c.Heap.Kind(object.Kind).Immortal {
				atomic.AddUintptr(c.NonCollectable, uintptr(size-object.Size))
			}
		}
	}
	c.Unlock()
	return resized
}

// Free frees an object at once, and returns false if none starts there. Self may be nil. It takes the lock itself.
func (c *Collector) Free(self *threads.Thread, start sys.Addr) bool {
	object := c.Heap.ObjectAt(start)
	if object.Start != start {
		return false
	}
	if c.Heap.IsWatched(start) {
		c.Lock()
		c.NoteFreed(object)
		c.Unlock()
	}
	if finalize.Spare(object) {
		return true
	}
	var bin *heap.Bin
	class := heap.Class(0)
	if self != nil && !c.Heap.Verify && !c.Heap.IsLarge(start) {
		class = c.Heap.ClassFor(object.Size)
		bin = self.Cache.Bin(object.Kind, class)
	}
	if bin != nil && bin.List == start {
		return false
	}
	if c.Heap.Kind(object.Kind).Immortal {
		atomic.AddUintptr(c.NonCollectable, -uintptr(object.Size))
	}
	if bin == nil {
		c.Lock()
		freed := c.freeLocked(object)
		c.giveBack(self)
		c.Unlock()
		return freed
	}
	self.Enter()
	c.Heap.Recycle(object, bin)
	c.Threads.Leave(self)
	if freed := sys.Size(bin.Freed); freed >= heap.SpillAfter {
		// A thread that frees more than it allocates must not keep it all.
		spilled := sys.Size(0)
		if bin.Freed = 0; c.looksOften() || bin.Bytes() >= heap.SpillAfter {
			c.Lock()
			spilled = c.Heap.Spill(object.Kind, class, bin)
			c.giveBack(self)
			c.Unlock()
		}
		c.countFreed(freed, spilled)
	}
	return true
}

// freeLocked upholds inv.block-stable. It returns false for an object whose freeing is postponed already.
func (c *Collector) freeLocked(object heap.Object) bool {
	if c.cycle.stage == marking && c.phase == idle && (c.Heap.Verify || c.Heap.IsLarge(object.Start)) {
		if c.postponed.Find(object.Start) != nil {
			return false
		}
		// With collection disabled the cycle might never end.
		if *c.Disabled == 0 && c.postponed.Add(object.Start, struct{}{}) {
			return true
		}
		c.abandon()
	}
	c.Heap.Free(object)
	c.countFreed(object.Size, object.Size)
	return true
}

func (c *Collector) freePostponed() {
	for _, entry := range c.postponed.Entries() {
		object := c.Heap.SlotAt(entry.Key)
		c.Heap.Free(object)
		c.countFreed(object.Size, object.Size)
	}
	c.postponed.Release()
}

// countFreed counts bytes that the program freed, and bytes that went back to the heap. The
// difference was allocated again from the thread's own cache, or soon will be.
func (c *Collector) countFreed(freed, returned sys.Size) {
	reused := freed.Less(returned)
	c.Stats.Freed.Add(uintptr(freed))
	c.Stats.Allocated.Add(uintptr(reused))
	c.Stats.returned.Add(uintptr(reused + returned))
}
