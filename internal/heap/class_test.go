package heap_test

import (
	"testing"

	"tansu/internal/heap"
	"tansu/internal/sys"
)

func newHeap(t *testing.T) *heap.Heap {
	h := new(heap.Heap)
	if !h.Init(false) {
		t.Fatal("no memory for a heap")
	}
	t.Cleanup(h.Destroy)
	return h
}

func TestEverySizeGetsTheSmallestClassThatFits(t *testing.T) {
	h := newHeap(t)
	for size := sys.Size(0); size <= heap.MaxSmall; size++ {
		class := h.ClassFor(size)
		if slot := h.SlotSize(class); slot < max(size, 1) || slot%heap.Granule != 0 || class > 1 && h.SlotSize(class-1) >= size {
			t.Fatalf("%d bytes get a slot of %d", size, slot)
		}
		for alignment := heap.Granule; alignment <= heap.UnitSize; alignment *= 2 {
			if slot := h.SlotSize(h.AlignedClassFor(size, alignment)); slot < size || slot%alignment != 0 {
				t.Fatalf("%d bytes aligned to %d get a slot of %d", size, alignment, slot)
			}
		}
	}
}

func TestSizeIsAtMostTwiceTheRequestPlus64(t *testing.T) {
	h := newHeap(t)
	if !h.Grow(4 * heap.MaxSmall) {
		t.Fatal("no room for a large object")
	}
	const padding = 1
	for size := sys.Size(0); size <= 3*heap.MaxSmall; size++ {
		request := heap.Request{Size: size + padding, Kind: heap.PointerFree}
		var object heap.Object
		if request.IsLarge() {
			object, _ = h.AllocateLarge(&request, heap.Nearby)
			h.Free(object)
		} else {
			object.Size = h.SlotSize(h.ClassFor(request.Size))
		}
		if object.Size < request.Size || object.Size > 2*size+64 {
			t.Fatalf("%d bytes get an object of %d", size, object.Size)
		}
	}
}

func TestBlocksWasteLittle(t *testing.T) {
	h := newHeap(t)
	for class := heap.Class(1); class < heap.NumClasses; class++ {
		slot, block := h.SlotSize(class), h.BlockSize(class)
		if block < slot || block%heap.UnitSize != 0 || block%slot > block/16 {
			t.Errorf("slots of %d bytes have blocks of %d", slot, block)
		}
	}
}

func TestSlotAtEveryOffsetOfEveryClass(t *testing.T) {
	h := newHeap(t)
	for class := heap.Class(1); class < heap.NumClasses; class++ {
		var supply heap.Supply
		var bin heap.Bin
		size, block := h.SlotSize(class), h.BlockSize(class)
		if !h.Grow(block) || !h.FindSupply(heap.Normal, class, &supply, heap.Nearby) {
			t.Fatal("no room for a block")
		}
		slots := h.Refill(&bin, &supply)
		if slots != block/size*size {
			t.Fatalf("a block of %d has %d bytes in slots of %d", block, slots, size)
		}
		start := bin.Take()
		for offset := range block {
			var want heap.Object
			if offset < slots {
				want = heap.Object{Start: start.Plus(offset / size * size), Size: size, Kind: heap.Normal}
			}
			if got := h.ObjectAt(start.Plus(offset)); got != want {
				t.Fatalf("offset %d in a block of %d-byte slots is in %#x, want %#x", offset, size, got, want)
			}
		}
	}
	for _, outside := range []sys.Addr{0, h.Base - 1, h.Range().End - 1, h.Range().End, ^sys.Addr(0)} {
		if got := h.SlotAt(outside); got.Start != 0 {
			t.Errorf("%#x is in the slot %#x", outside, got)
		}
	}
}
