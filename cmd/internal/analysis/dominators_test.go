package analysis

import (
	"fmt"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"tansu/cmd/internal/snapshot"
	"tansu/cmd/internal/snapshot/snapshottest"
)

func heapOf(t testing.TB, made snapshottest.Heap) *Heap {
	t.Helper()
	h, err := New(made.Read(t), nil)
	if err != nil {
		t.Fatal(err)
	}
	return h
}

// A model is a graph whose first vertices are objects, and the rest roots. The last root is the stack.
type model struct {
	objects int
	edges   [][]int
}

func drawModel(t *rapid.T) model {
	m := model{objects: rapid.IntRange(1, 40).Draw(t, "objects")}
	object := rapid.IntRange(0, m.objects-1)
	for i := range m.objects {
		edges := rapid.SliceOfN(object, 0, rapid.IntRange(0, 3).Draw(t, "most")).Draw(t, "edges")
		if i+1 < m.objects && rapid.Bool().Draw(t, "chained") {
			edges = append(edges, i+1)
		}
		m.edges = append(m.edges, edges)
	}
	m.edges = append(m.edges, rapid.SliceOfN(rapid.SliceOfN(object, 1, 2), 2, 4).Draw(t, "roots")...)
	return m
}

func (m model) made() snapshottest.Heap {
	made := snapshottest.Heap{Objects: m.objects, Edges: func(o int) []int { return m.edges[o] }, Stack: m.edges[len(m.edges)-1]}
	for i, targets := range m.edges[m.objects : len(m.edges)-1] {
		made.Globals = append(made.Globals, snapshottest.Global{Name: fmt.Sprint("g", i), Targets: targets})
	}
	return made
}

// distances searches from the vertices first to end, and never enters a blocked one.
func (m model) distances(first, end int, blocked func(int) bool) map[int]int {
	found := map[int]int{}
	var queue []int
	for v := first; v < end; v++ {
		if !blocked(v) {
			found[v], queue = 0, append(queue, v)
		}
	}
	for ; len(queue) > 0; queue = queue[1:] {
		for _, w := range m.edges[queue[0]] {
			if _, seen := found[w]; !seen && !blocked(w) {
				found[w], queue = found[queue[0]]+1, append(queue, w)
			}
		}
	}
	return found
}

// credited gives the distances of all that is reachable without one vertex. The stack gets only what no global reaches.
func (m model) credited(without int) map[int]int {
	stack := len(m.edges) - 1
	global := m.distances(m.objects, stack, func(int) bool { return false })
	found := m.distances(m.objects, stack, func(v int) bool { return v == without })
	for v, distance := range m.distances(stack, stack+1, func(v int) bool { _, taken := global[v]; return taken || v == without }) {
		found[v] = distance
	}
	return found
}

func TestDominatorsAndPathsMatchTheirDefinitions(test *testing.T) {
	rapid.Check(test, func(t *rapid.T) {
		m := drawModel(t)
		h, all := heapOf(test, m.made()), m.credited(-1)
		tree := h.Tree()
		for n := Top + 1; n < tree.End(Top); n++ {
			o, isObject := tree.Object(n)
			v := int(o)
			if root, _ := tree.Root(n); !isObject {
				v = m.objects + int(root)
			}
			rest, count := m.credited(v), 0
			for w := range m.objects {
				_, before := all[w]
				_, after := rest[w]
				inside := tree.Node(snapshot.Object(w)) >= n && tree.Node(snapshot.Object(w)) < tree.End(n)
				if inside != (before && !after) {
					t.Fatalf("whether %d dominates %d: got %v", v, w, inside)
				}
				if inside {
					count++
				}
			}
			if tree.Objects(n) != uint64(count) || tree.Retained(n) != snapshot.Size(count*snapshottest.SlotSize) {
				t.Fatalf("%d retains %d objects and %d bytes, want %d objects", v, tree.Objects(n), tree.Retained(n), count)
			}
			if !slices.Contains(slices.Collect(tree.Children(tree.Parent(n))), n) {
				t.Fatalf("%d is not its parent's child", v)
			}
		}
		for o := range m.objects {
			m.checkPath(t, h, o, all[o])
		}
		var credited snapshot.Size
		for _, root := range h.Top(0).Roots {
			credited += root.Retained + root.Shared
		}
		if live := len(all) - len(h.Roots); credited != snapshot.Size(live*snapshottest.SlotSize) || tree.Objects(Top) != uint64(live) {
			t.Fatalf("roots are credited %d bytes in %d objects, want %d objects", credited, tree.Objects(Top), live)
		}
	})
}

func (m model) checkPath(t *rapid.T, h *Heap, o, length int) {
	path := h.Paths().To(snapshot.Object(o), 0)
	if h.Reachable(snapshot.Object(o)) != (length > 0) || (path != nil) != (length > 0) || path != nil && len(path.Steps) != length {
		t.Fatalf("the path to %d is %+v, want %d steps", o, path, length)
	}
	if path == nil {
		return
	}
	from := m.objects + int(h.Paths().Root(snapshot.Object(o)))
	for _, step := range path.Steps {
		if !slices.Contains(m.edges[from], int(step.Object)) || step.Offset != nil && m.edges[from][*step.Offset/8] != int(step.Object) {
			t.Fatalf("the path to %d has a step %+v that %d does not make", o, step, from)
		}
		from = int(step.Object)
	}
}

// The usual walk up the dominator tree would take 10^10 steps here.
func TestWideObjectAtTheEndOfALongList(t *testing.T) {
	const length = 100_000
	var leaves []int
	for i := range length {
		leaves = append(leaves, length+1+i)
	}
	tree := heapOf(t, snapshottest.Heap{
		Objects: 2*length + 1,
		Edges: func(o int) []int {
			switch {
			case o == 0:
				return append(slices.Clone(leaves), 1)
			case o < length:
				return []int{o + 1}
			case o == length:
				return leaves
			}
			return nil
		},
		Globals: []snapshottest.Global{{Name: "list", Targets: []int{0}}},
	}).Tree()
	if got := tree.Objects(tree.Node(1)); got != length {
		t.Errorf("the list retains %d objects, want %d", got, length)
	}
}
