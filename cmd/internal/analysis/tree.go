package analysis

import (
	"iter"

	"tansu/cmd/internal/snapshot"
)

// A Node is the top, a root or a reachable object. Nodes are numbered in the tree's preorder,
// so those that n dominates, with n itself, run from n up to End(n).
type Node uint32

// Top is above the roots. Its other children are objects that several roots of one rank share.
const Top Node = 0

// A Tree is the dominator tree: an object's parent is the nearest thing that every path to it goes through.
type Tree struct {
	objects snapshot.Object
	items   []item
	parents []Node
	ends    []Node
	nodes   []Node // by object
	// before[n] is the size of the nodes before n.
	before []snapshot.Size
}

// Tree returns the dominator tree.
func (h *Heap) Tree() *Tree {
	if h.tree == nil {
		h.tree = newTree(h.dominators())
	}
	return h.tree
}

func newTree(d *dominatorSearch) *Tree {
	d.Progress.Step("Adding up", 0)
	count := len(d.items)
	// A vertex comes after its dominator. next is first the number that each one dominates, and then its next child's node.
	next := d.semis
	clear(next)
	for w := count - 1; w > 0; w-- {
		next[d.parents[w]] += next[w] + 1
	}
	t := &Tree{objects: d.Count(), items: snapshot.NewArray[item](count), parents: snapshot.NewArray[Node](count), ends: snapshot.NewArray[Node](count)}
	t.items[Top], t.ends[Top], next[0] = topItem, Node(count), 1
	for w := 1; w < count; w++ {
		dominator := d.parents[w]
		n := next[dominator]
		next[dominator] += next[w] + 1
		t.items[n], t.parents[n], t.ends[n] = d.items[w], Node(d.parents[dominator]), Node(next[dominator])
		d.parents[w], next[w] = n, n+1 // from here on, parents holds the vertex's node
	}
	t.nodes = snapshot.NewArray[Node](d.Count())
	for o, v := range d.vertices {
		t.nodes[o] = Node(d.parents[v])
	}
	h := d.Heap
	*d = dominatorSearch{}
	t.before = snapshot.NewArray[snapshot.Size](count + 1)
	for o, block := range h.Live() {
		t.before[t.nodes[o]+1] = block.SlotSize
	}
	for n := range count {
		t.before[n+1] += t.before[n]
	}
	return t
}

// End is the first node after those that n dominates. End(Top) is the number of nodes.
func (t *Tree) End(n Node) Node { return t.ends[n] }

// Parent is a node's immediate dominator, and Top for Top itself.
func (t *Tree) Parent(n Node) Node { return t.parents[n] }

// Children yields the nodes whose parent is n, in no useful order.
func (t *Tree) Children(n Node) iter.Seq[Node] {
	return func(yield func(Node) bool) {
		for child := n + 1; child < t.ends[n] && yield(child); child = t.ends[child] {
		}
	}
}

// Object returns a node's object, unless it is a root or Top.
func (t *Tree) Object(n Node) (snapshot.Object, bool) {
	return snapshot.Object(t.items[n]), t.items[n] < item(t.objects)
}

// Root returns a node's root, if it is one.
func (t *Tree) Root(n Node) (RootID, bool) {
	return RootID(t.items[n] - item(t.objects)), n != Top && t.items[n] >= item(t.objects)
}

// Node returns an object's node, or Top if it is unreachable.
func (t *Tree) Node(o snapshot.Object) Node { return t.nodes[o] }

// Size is the size of a node's own object, and 0 for a root.
func (t *Tree) Size(n Node) snapshot.Size { return t.before[n+1] - t.before[n] }

// Retained is the size of all that a node dominates, with its own.
func (t *Tree) Retained(n Node) snapshot.Size { return t.before[t.ends[n]] - t.before[n] }

// Objects counts the objects that make up Retained.
func (t *Tree) Objects(n Node) uint64 {
	count := uint64(t.ends[n] - n)
	if _, isObject := t.Object(n); isObject {
		return count
	}
	if n == Top {
		for child := range t.Children(Top) {
			if _, isRoot := t.Root(child); isRoot {
				count--
			}
		}
	}
	return count - 1
}
