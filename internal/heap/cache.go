package heap

import "tansu/internal/sys"

// A Bin holds the slots that one thread has reserved for one kind and class: a
// list, and a run to bump through. It mirrors struct tansu_bin.
//
// Reserved slots already have the states of objects, so taking one writes nothing
// but the Bin. The thread may be stopped halfway through that, so a collection
// never changes another thread's Bin: it marks the slots instead.
type Bin struct {
	List          sys.Addr // linked through the first word
	Cursor, Limit sys.Addr
	SlotSize      uint32 // zero until the first refill
	Freed         uint32 // bytes put on the list since it was last measured; in a pool, the size of all its slots
}

// SpillAfter is how many freed bytes make a thread measure a Bin's list.
const SpillAfter = 64 * sys.KiB

// Bins has a Bin for each class.
type Bins [NumClasses]Bin

// A Cache is a thread's Bins. It mirrors struct tansu_cache.
type Cache struct {
	common [Normal + 1]Bins
	byKind [MaxKinds]*Bins
}

// Empty reports whether the Bin has no slot.
func (b *Bin) Empty() bool { return b.List == 0 && b.Cursor == b.Limit }

// Take takes a slot from a Bin that is not empty.
func (b *Bin) Take() sys.Addr {
	slot := b.List
	if slot == 0 {
		b.Cursor += sys.Addr(b.SlotSize)
		return b.Cursor - sys.Addr(b.SlotSize)
	}
	b.List = slot.Load()
	slot.Store(0)
	return slot
}

// TakeList takes the list, or else the run made into one.
func (b *Bin) TakeList() sys.Addr {
	list := b.List
	if list != 0 {
		b.List = 0
		return list
	}
	list, size := b.Cursor, sys.Addr(b.SlotSize)
	last := b.Limit - size
	for slot := list; slot < last; slot += size {
		slot.Store(slot + size)
	}
	last.Store(0)
	b.Cursor = b.Limit
	return list
}

// Split leaves the Bin that many slots, at least one, and returns the others.
func (b *Bin) Split(kept int) (rest Bin) {
	rest = Bin{Cursor: b.Cursor, Limit: b.Limit, SlotSize: b.SlotSize}
	for slot := b.List; slot != 0 && kept > 0; slot = slot.Load() {
		if kept--; kept == 0 {
			rest.List = slot.Load()
			slot.Store(0)
		}
	}
	b.Limit = min(b.Cursor+sys.Addr(kept)*sys.Addr(b.SlotSize), b.Limit)
	rest.Cursor = b.Limit
	return rest
}

// Slots visits the reserved slots.
func (b *Bin) Slots(yield func(sys.Addr) bool) {
	for slot := b.List; slot != 0; slot = slot.Load() {
		if !yield(slot) {
			return
		}
	}
	for slot := b.Cursor; slot < b.Limit; slot += sys.Addr(b.SlotSize) {
		if !yield(slot) {
			return
		}
	}
}

// Bytes returns the size of the reserved slots.
func (b *Bin) Bytes() sys.Size {
	size := sys.Size(b.Limit - b.Cursor)
	for slot := b.List; slot != 0; slot = slot.Load() {
		size += sys.Size(b.SlotSize)
	}
	return size
}

// Bin returns one of the cache's Bins, or nil if it has none yet for the kind. The owner needs no lock.
func (c *Cache) Bin(kind Kind, class Class) *Bin {
	if bins := c.byKind[kind]; bins != nil {
		return &bins[class]
	}
	return nil
}

// AddKind gives the cache Bins for a kind, and reports whether there was memory.
func (c *Cache) AddKind(kind Kind) bool {
	if kind <= Normal {
		c.byKind[kind] = &c.common[kind]
	} else if c.byKind[kind] == nil {
		c.byKind[kind] = sys.New[Bins]()
	}
	return c.byKind[kind] != nil
}

// Release frees the cache's own memory, and forgets its slots.
func (c *Cache) Release() {
	for _, bins := range c.byKind[Normal+1:] {
		sys.Delete(bins)
	}
}

// EachBin visits the Bins that have been used.
func (c *Cache) EachBin(visit func(Kind, Class, *Bin)) {
	for kind, bins := range &c.byKind {
		if bins == nil {
			continue
		}
		for class := range bins {
			if bin := &bins[class]; bin.SlotSize != 0 {
				visit(Kind(kind), Class(class), bin)
			}
		}
	}
}

// Spill moves a Bin's slots to its pool, for any thread to use. Only its owner may call it.
// It returns their size.
func (h *Heap) Spill(kind Kind, class Class, bin *Bin) sys.Size {
	size := bin.Bytes()
	if bin.Freed = uint32(size); size > 0 && h.kinds[kind].pools[class].spares.Push(*bin) {
		h.Spare += size
	} else {
		h.unreserve(bin)
	}
	*bin = Bin{SlotSize: bin.SlotSize}
	return size
}

// unreserve makes a Bin's slots free. They are found again after the next collection.
func (h *Heap) unreserve(bin *Bin) {
	for slot := range bin.Slots {
		*h.StateOf(slot) = 0
		h.noteYoung(h.blockOf(h.unitOf(slot)))
	}
}

// Drop makes the slots of a Bin free that no thread uses, and empties it.
func (h *Heap) Drop(bin *Bin) {
	h.unreserve(bin)
	*bin = Bin{}
}

// Unreserve frees the slots in the cache of a thread that is gone, if no collection would.
func (h *Heap) Unreserve(cache *Cache) {
	cache.EachBin(func(kind Kind, _ Class, bin *Bin) {
		if h.kinds[kind].Immortal {
			h.unreserve(bin)
		}
	})
}

// MarkReserved keeps a cache's slots through this collection, unscanned. It returns their size.
func (h *Heap) MarkReserved(cache *Cache) (size sys.Size) {
	cache.EachBin(func(_ Kind, _ Class, bin *Bin) {
		for slot := range bin.Slots {
			if size += sys.Size(bin.SlotSize); !h.Has(slot) || *h.StateOf(slot) == 0 || size > h.Size {
				sys.FatalAt("a list of free objects is damaged: the program wrote to an object after GC_free, or freed it twice. The list leads to ", slot)
			}
			h.Mark(slot)
		}
	})
	return size
}

// RenewReserved undoes MarkReserved after a minor collection, so that the objects to come are young.
func (h *Heap) RenewReserved(cache *Cache) {
	cache.EachBin(func(_ Kind, _ Class, bin *Bin) {
		unit := ^unitIndex(0)
		for slot := range bin.Slots {
			if h.Unmark(slot); h.unitOf(slot) != unit {
				unit = h.unitOf(slot)
				h.noteYoung(h.blockOf(unit))
			}
		}
	})
}

// EachSpare visits the Bins that threads have given up.
func (h *Heap) EachSpare(visit func(*Bin)) {
	for _, kind := range h.kinds[:h.kindCount] {
		for class := 0; kind.InUse && class < len(kind.pools); class++ {
			for i := range kind.pools[class].spares.Items {
				visit(&kind.pools[class].spares.Items[i])
			}
		}
	}
}

// Hide makes a Bin's slots grey until Reveal, and keeps their colours in place of their scan codes. The world must be stopped.
func (h *Heap) Hide(bin *Bin) {
	for slot := range bin.Slots {
		*h.StateOf(slot) = *h.StateOf(slot) & Colours << ScanCodeShift
	}
}

// Reveal undoes Hide.
func (h *Heap) Reveal(bin *Bin) {
	for slot := range bin.Slots {
		// The client may have unmarked it meanwhile.
		colours := (*h.StateOf(slot) | *h.StateOf(slot)>>ScanCodeShift) & Colours
		*h.StateOf(slot) = h.newState(h.KindAt(slot), sys.Size(bin.SlotSize))&^Colours | colours
	}
}
