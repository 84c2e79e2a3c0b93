package heap

import (
	"maps"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"tansu/internal/sys"
)

func TestInvariantsHold(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		c := &churn{Heap: new(Heap)}
		c.Verify = rapid.Bool().Draw(t, "verify")
		if !c.Init(false) {
			t.Fatal("no memory for a heap")
		}
		defer c.Destroy()
		for range 3 {
			t.Repeat(map[string]func(*rapid.T){
				"small": c.small, "large": c.large, "free": c.freeOne, "resize": c.resize, "collect": c.collect,
				"release": c.release, "retire": c.retire, "join": func(*rapid.T) { c.JoinRuns() }, "": c.check,
			})
		}
	})
}

// A churn uses a heap at random, and remembers what is in it.
type churn struct {
	*Heap
	objects []Object
}

var someKinds = rapid.SampledFrom([]Kind{Normal, PointerFree})

// withRoom checks the promise of GrowthFor.
func (c *churn) withRoom(t *rapid.T, size sys.Size, take func(Reach) bool) {
	if !take(Nearby) && !take(Anywhere) && (!c.Grow(c.GrowthFor(size)) || !take(Nearby)) {
		t.Fatalf("%d bytes do not fit after the growth that they asked for", size)
	}
}

func (c *churn) small(t *rapid.T) {
	kind, class := someKinds.Draw(t, "kind"), Class(rapid.IntRange(1, NumClasses-1).Draw(t, "class"))
	var supply Supply
	var bin Bin
	c.withRoom(t, c.BlockSize(class), func(reach Reach) bool { return c.FindSupply(kind, class, &supply, reach) })
	c.Refill(&bin, &supply)
	for n := rapid.IntRange(1, 20).Draw(t, "count"); n > 0 && !bin.Empty(); n-- {
		c.adopt(t, Object{bin.Take(), c.SlotSize(class), kind})
	}
	c.Spill(kind, class, &bin)
}

func drawLargeSize(t *rapid.T) sys.Size {
	return MaxSmall + sys.Size(rapid.IntRange(1, 70).Draw(t, "units"))*UnitSize
}

func (c *churn) large(t *rapid.T) {
	request := Request{
		Size: drawLargeSize(t), Kind: someKinds.Draw(t, "kind"),
		Alignment: rapid.SampledFrom([]sys.Size{0, 0, 2 * UnitSize, 32 * UnitSize}).Draw(t, "alignment"),
	}
	var object Object
	c.withRoom(t, request.Room(), func(reach Reach) bool {
		var dirty sys.Range
		if object, dirty = c.AllocateLarge(&request, reach); object.Start != 0 {
			c.FinishLarge(object, dirty)
		}
		return object.Start != 0
	})
	c.adopt(t, object)
}

const filler = 0x5a

func (c *churn) adopt(t *rapid.T, object Object) {
	if object.Kind == Normal && slices.Max(object.Range().Bytes()) != 0 {
		t.Fatalf("%#x is not cleared", object)
	}
	object.Range().Fill(filler)
	c.objects = append(c.objects, object)
}

func (c *churn) release(t *rapid.T) {
	if c.Kept() > 0 {
		c.ReleaseRun(sys.Size(rapid.IntRange(1, 600).Draw(t, "units")) * UnitSize)
	} else {
		c.Shed()
	}
}

func (c *churn) retire(t *rapid.T) {
	c.Retire(rapid.IntRange(1, 9).Draw(t, "blocks"), Fullness(rapid.IntRange(int(Roomy), int(nearlyEmpty)).Draw(t, "fullest")))
}

// checkUnpaged checks inv.unpaged-idle, and the count of such units.
func (c *churn) checkUnpaged(t *rapid.T) {
	unpaged := sys.Size(0)
	for i := range c.frontier {
		if c.unit(i).flags&paged != 0 {
			continue
		}
		if _, inUse := c.objectsOn(i); inUse || c.rangeOf(i, 1).Start.Load() != 0 {
			t.Fatalf("unit %d is not paged, but is in use or not zero", i)
		}
		unpaged += UnitSize
	}
	if unpaged != c.Released() {
		t.Fatalf("%d bytes are not paged, counted as %d", unpaged, c.Released())
	}
}

func (c *churn) drawIndex(t *rapid.T) int {
	if len(c.objects) == 0 {
		c.large(t)
	}
	return len(c.objects) - 1 - rapid.IntRange(0, len(c.objects)-1).Draw(t, "age")
}

func (c *churn) freeOne(t *rapid.T) {
	i := c.drawIndex(t)
	c.Free(c.objects[i])
	c.objects = slices.Delete(c.objects, i, i+1)
}

func (c *churn) resize(t *rapid.T) {
	i, size := c.drawIndex(t), drawLargeSize(t)
	if object := &c.objects[i]; c.IsLarge(object.Start) && c.ResizeLarge(*object, size) {
		object.Size = size
		object.Range().Fill(filler)
	}
}

func (c *churn) collect(t *rapid.T) {
	c.DropSpares()
	c.Whiten()
	c.checkOnlyObjectsHaveStates(t)
	c.objects = slices.DeleteFunc(c.objects, func(Object) bool { return rapid.Bool().Draw(t, "dies") })
	var want Survivors
	for _, object := range c.objects {
		c.Mark(object.Start)
		if object.Kind == Normal {
			want.Scanned += object.Size
		} else {
			want.PointerFree += object.Size
		}
	}
	c.BeginSweep(false)
	var got Survivors
	for ended := false; !ended; {
		got, ended = c.SweepSome(sys.Size(rapid.IntRange(1, 64).Draw(t, "units to sweep"))*UnitSize, func(sys.Range) {})
	}
	if got != want {
		t.Fatalf("the survivors are %+v, want %+v", got, want)
	}
	for block := range c.Blocks {
		count := sys.Size(0)
		for _, object := range c.objects {
			if block.Has(object.Start) {
				count++
			}
		}
		isQueued := c.unit(c.unitOf(block.Start)).flags&queued != 0
		if count == 0 || isQueued != (count < block.Size()/block.SlotSize) {
			t.Fatalf("the block %#x has %d survivors, and queued is %v", block.Range, count, isQueued)
		}
	}
}

// checkOnlyObjectsHaveStates checks inv.free-unmarked.
func (c *churn) checkOnlyObjectsHaveStates(t *rapid.T) {
	states := slices.Clone(c.statesOf(c.Range()).Bytes())
	for _, object := range c.objects {
		if !c.IsWhite(object.Start) {
			t.Fatalf("%#x is not white when marking begins", object)
		}
		states[(object.Start-c.Base)>>GranuleShift] = 0
	}
	if slices.Max(states) != 0 {
		t.Fatal("a granule where no object starts has a state")
	}
}

func (c *churn) check(t *rapid.T) {
	runs, queuedBlocks := c.checkTiling(t)
	c.checkFreeLists(t, runs)
	c.checkUnpaged(t)
	c.checkQueues(t, queuedBlocks)
	starts := map[sys.Addr]bool{}
	for _, object := range c.objects {
		if starts[object.Start] || c.ObjectAt(object.Start) != object || c.ObjectAt(object.Range().End-1) != object {
			t.Fatalf("%#x was handed out twice, or is lost", object)
		}
		if bytes := object.Range().Bytes(); bytes[0] != filler || bytes[len(bytes)-1] != filler {
			t.Fatalf("%#x has lost its contents", object)
		}
		starts[object.Start] = true
	}
}

type unitSet map[unitIndex]bool

// checkTiling returns the first units of the free runs, and of the blocks that say they are queued.
func (h *Heap) checkTiling(t *rapid.T) (runs, queuedBlocks unitSet) {
	runs, queuedBlocks = unitSet{}, unitSet{}
	inBlocks := sys.Size(0)
	for first := unitIndex(0); first < h.frontier; first = first.plus(h.unit(first).length) {
		head := h.unit(first)
		isRun, afterRun := head.class == noClass, first > 0 && h.isFree(first-1, h.runsLike(head))
		if head.length == 0 || first.plus(head.length) > h.frontier || head.flags&continuation != 0 || isRun && afterRun {
			t.Fatalf("unit %d is %+v; the frontier is %d, and a free run before it is %v", first, *head, h.frontier, afterRun)
		}
		for i := range head.length {
			u := h.unit(first.plus(i))
			if u.class != head.class || u.kind != head.kind || isRun && h.runsLike(u) != h.runsLike(head) || !isRun && h.blockOf(first.plus(i)) != first {
				t.Fatalf("unit %d is %+v, but follows %+v", first.plus(i), *u, *head)
			}
		}
		if isRun {
			runs[first] = true
			if last := h.unit(first.plus(head.length - 1)); last.length != head.length {
				t.Fatalf("the run at %d has the lengths %d and %d", first, head.length, last.length)
			}
			continue
		}
		inBlocks += head.length.size()
		if head.flags&queued != 0 {
			queuedBlocks[first] = true
		}
	}
	if inBlocks != h.InBlocks() || h.frontier.offset() > h.Size {
		t.Fatalf("blocks hold %d bytes, counted as %d; the frontier is at %d of %d", inBlocks, h.InBlocks(), h.frontier.offset(), h.Size)
	}
	return runs, queuedBlocks
}

func (h *Heap) checkFreeLists(t *rapid.T, runs unitSet) {
	listed := unitSet{}
	for _, sort := range []*freeRuns{&h.kept, &h.released} {
		size := sys.Size(0)
		for list, link := range sort.heads {
			if next, ok := sort.firstNonempty(list); (ok && next == list) != (link != 0) {
				t.Fatalf("the bit of list %d is wrong", list)
			}
			for previous := unitLink(0); link != 0; previous, link = link, h.unit(link.index()).next {
				run := h.unit(link.index())
				if listed[link.index()] || run.previous != previous || listFor(run.length) != list || h.runsLike(run) != sort {
					t.Fatalf("list %d has the run %+v after %d", list, *run, previous)
				}
				listed[link.index()], size = true, size+run.length.size()
			}
		}
		if size != sort.size {
			t.Fatalf("runs of %d bytes are counted as %d", size, sort.size)
		}
	}
	if !maps.Equal(listed, runs) {
		t.Fatalf("the listed runs are %v, want %v", listed, runs)
	}
}

func (h *Heap) checkQueues(t *rapid.T, queuedBlocks unitSet) {
	listed := unitSet{}
	for kind := range h.kindCount {
		for class := range Class(NumClasses) {
			for rank, queue := range h.kinds[kind].pools[class].partial {
				for link := queue.head; link != 0; link = h.unit(link.index()).next {
					block := h.unit(link.index())
					if listed[link.index()] || block.kind != kind || block.class != class || Fullness(rank) != retired && h.hollowIn(link.index(), block.length) > 0 {
						t.Fatalf("the queue of kind %d, class %d and rank %d has the block %+v", kind, class, rank, *block)
					}
					listed[link.index()] = true
				}
			}
		}
	}
	if !maps.Equal(listed, queuedBlocks) {
		t.Fatalf("the queues hold %v, want %v", listed, queuedBlocks)
	}
}
