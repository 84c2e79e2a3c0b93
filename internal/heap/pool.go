package heap

import "tansu/internal/sys"

// A pool has the free slots of one kind and class that no thread holds.
type pool struct {
	// partial is used in order, so the fullest blocks fill up and the sparse ones drain.
	partial [retired + 1]blockQueue
	spares  sys.Vec[Bin] // given up by threads, and still reserved
}

// A Fullness ranks the blocks that have free slots.
type Fullness int

// The ranks.
const (
	nearlyFull Fullness = iota // over seven eighths, or the nursery's
	Roomy                      // over half
	Sparse                     // over an eighth
	nearlyEmpty
	// retired blocks are surplus. They are left to drain, and their empty pages are released.
	retired
)

func fullnessOf(kept, capacity sys.Size) Fullness {
	switch {
	case kept > capacity/8*7:
		return nearlyFull
	case kept > capacity/2:
		return Roomy
	case kept > capacity/8:
		return Sparse
	}
	return nearlyEmpty
}

// A blockQueue lists blocks that have free slots.
type blockQueue struct{ head, tail unitLink }

// enqueue lists a block last in its rank, or first if it is to be used next. It returns the rank that it gave.
func (h *Heap) enqueue(first unitIndex, rank Fullness, next bool) Fullness {
	block := h.unit(first)
	if block.flags&leaving != 0 {
		return retired
	}
	if h.hollowIn(first, block.length) > 0 {
		rank = retired
	}
	queue := &h.kinds[block.kind].pools[block.class].partial[rank]
	block.flags |= queued
	switch block.next = 0; {
	case queue.head == 0:
		queue.head, queue.tail = first.link(), first.link()
	case next:
		block.next, queue.head = queue.head, first.link()
	default:
		h.unit(queue.tail.index()).next, queue.tail = first.link(), first.link()
	}
	return rank
}

func (h *Heap) dequeue(queue *blockQueue) unitIndex {
	first := queue.head.index()
	block := h.unit(first)
	block.flags &^= queued
	queue.head = block.next
	return first
}

// takePartial dequeues the fullest block, from the ranks up to the given one.
func (h *Heap) takePartial(pool *pool, emptiest Fullness) (first unitIndex, ok bool) {
	for rank := range emptiest + 1 {
		if queue := &pool.partial[rank]; queue.head != 0 {
			first = h.dequeue(queue)
			h.Reused += h.unhollow(first, h.unit(first).length).size()
			return first, true
		}
	}
	return 0, false
}
