package mark_test

import (
	"math/rand/v2"
	"runtime"
	"runtime/debug"
	"sync"
	"testing"

	"pgregory.net/rapid"

	"tansu/internal/heap"
	"tansu/internal/mark"
	"tansu/internal/sys"
)

// The helpers outlive a test, and only memory that Go does not scan points to these.
var (
	theHeap   heap.Heap
	theTracer mark.Tracer
)

const helpers = 3

var start = sync.OnceValue(func() bool {
	// A helper that sleeps in a raw system call keeps its processor, and Go's own collector would wait for it for ever.
	debug.SetGCPercent(-1)
	runtime.GOMAXPROCS(helpers + 2)
	theTracer.SetAllInterior(true)
	return theHeap.Init(false) && theTracer.Init(&theHeap)
})

// A graph is objects in the heap, with a copy of their edges. Node 0 is the root.
type graph struct {
	nodes []sys.Addr
	edges [][]int
	bins  heap.Bins
	// pending is reachable's work list.
	pending []int
}

// reset keeps the storage, since Go's collector is off.
func (g *graph) reset() { g.nodes, g.bins = g.nodes[:0], heap.Bins{} }

// add makes a node with room for that many edges.
func (g *graph) add(edges int) int {
	g.nodes = append(g.nodes, g.allocate(sys.Size(edges+1)*sys.WordSize))
	node := len(g.nodes) - 1
	if node == len(g.edges) {
		g.edges = append(g.edges, nil)
	}
	g.edges[node] = g.edges[node][:0]
	return node
}

func (g *graph) allocate(size sys.Size) sys.Addr {
	h, request := &theHeap, heap.Request{Size: size, Kind: heap.Normal}
	for {
		if request.IsLarge() {
			if object, dirty := h.AllocateLarge(&request, heap.Nearby); object.Start != 0 {
				h.FinishLarge(object, dirty)
				return object.Start
			}
		} else {
			var supply heap.Supply
			bin := &g.bins[h.ClassFor(size)]
			if bin.Empty() && h.FindSupply(heap.Normal, h.ClassFor(size), &supply, heap.Nearby) {
				h.Refill(bin, &supply)
			}
			if !bin.Empty() {
				return bin.Take()
			}
		}
		if !h.Grow(heap.ChunkSize) {
			panic("no memory for the graph")
		}
	}
}

func (g *graph) point(from, to int, offset sys.Size) {
	g.nodes[from].Plus(sys.Size(len(g.edges[from])) * sys.WordSize).Store(g.nodes[to].Plus(offset))
	g.edges[from] = append(g.edges[from], to)
}

// chain makes a list whose nodes have room for another edge, and returns its head. The others follow it in number.
func (g *graph) chain(length int) int {
	head := g.add(2)
	for range length - 1 {
		node := g.add(2)
		g.point(node-1, node, 0)
	}
	return head
}

func (g *graph) reachable() []bool {
	seen := make([]bool, len(g.nodes))
	g.pending = append(g.pending[:0], 0)
	for i := 0; i < len(g.pending); i++ {
		if node := g.pending[i]; !seen[node] {
			seen[node] = true
			g.pending = append(g.pending, g.edges[node]...)
		}
	}
	return seen
}

var shapes = map[string]func(g *graph, n int, random *rand.Rand){
	"list": func(g *graph, n int, _ *rand.Rand) { g.chain(n) },
	"wide array": func(g *graph, n int, _ *rand.Rand) {
		array := g.add(n)
		for range n {
			g.point(array, g.chain(2), 0)
		}
	},
	"comb": func(g *graph, n int, random *rand.Rand) {
		teeth := n/8 + 1
		spine := g.chain(teeth)
		for i := range teeth {
			g.point(spine+i, g.chain(1+random.IntN(16)), 0)
		}
	},
	"tree": func(g *graph, n int, _ *rand.Rand) {
		g.add(2)
		for range n {
			node := g.add(2)
			g.point((node-1)/2, node, 0)
		}
	},
	"random with interior pointers": func(g *graph, n int, random *rand.Rand) {
		degrees := make([]int16, n)
		for i := range degrees {
			if degrees[i] = int16(random.IntN(4)); i%500 == 0 {
				degrees[i] = int16(100 + random.IntN(400))
			}
			g.add(int(degrees[i]))
		}
		for from, degree := range degrees {
			for range degree {
				to := random.IntN(n)
				g.point(from, to, sys.Size(random.IntN(int(degrees[to])+1))*sys.WordSize)
			}
		}
	},
}

func finishAlone() { theTracer.Finish(0) }

func finishWithHelpers() {
	team := &theTracer.Team
	for marker := team.Hire(helpers); marker != nil; marker = team.Hire(helpers) {
		go func() {
			marker.Help(2*sys.Second, sys.Forever, 0)
			team.Dismiss(marker)
		}()
	}
	team.Finish(sys.Forever)
}

// check marks from the root, and compares the marks with the graph's own account.
func (g *graph) check(t *rapid.T, how string, finish func(), reachable []bool) {
	theHeap.Whiten()
	theTracer.MarkWord(g.nodes[0], mark.Data)
	finish()
	var want sys.Size
	// Backwards, to catch a helper that is still at work on the deepest nodes.
	for i := len(g.nodes) - 1; i >= 0; i-- {
		if marked := theHeap.IsMarked(g.nodes[i]); marked != reachable[i] {
			t.Fatalf("%s: node %d of %d has marked = %v", how, i, len(g.nodes), marked)
		}
		if reachable[i] {
			want += theHeap.SlotAt(g.nodes[i]).Size
		}
	}
	if got := sweep().Total(); got != want {
		t.Fatalf("%s: %d bytes survived, want %d", how, got, want)
	}
}

func emptyHeap() {
	theHeap.UndoWhiten() // in case a failed check left the colours mixed
	theHeap.Whiten()
	sweep()
}

func sweep() heap.Survivors {
	theHeap.BeginSweep(false)
	survivors, _ := theHeap.SweepSome(heap.MaxSize, func(sys.Range) {})
	return survivors
}

func TestMarkingFindsExactlyTheReachable(t *testing.T) {
	if !start() {
		t.Fatal("no memory for a heap")
	}
	g := new(graph)
	for name, build := range shapes {
		t.Run(name, rapid.MakeCheck(func(t *rapid.T) {
			defer emptyHeap()
			g.reset()
			n := rapid.OneOf(rapid.IntRange(1, 5000), rapid.IntRange(15000, 40000)).Draw(t, "nodes")
			build(g, n, rand.New(rand.NewPCG(rapid.Uint64().Draw(t, "seed"), 0)))
			garbage := g.chain(10)
			g.point(garbage, 0, 0)

			reachable := g.reachable()
			g.check(t, "with helpers", finishWithHelpers, reachable)
			g.check(t, "alone", finishAlone, reachable)
			g.check(t, "with helpers again", finishWithHelpers, reachable)
		}))
	}
}
