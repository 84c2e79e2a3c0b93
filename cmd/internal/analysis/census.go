package analysis

import (
	"tansu/cmd/internal/snapshot"
)

// A tally counts objects. Its example is the one that retains the most.
type tally struct {
	bytes   snapshot.Size
	objects uint64
	example Node
	most    snapshot.Size // what the example retains
}

func (t *tally) add(more tally) {
	if t.bytes, t.objects = t.bytes+more.bytes, t.objects+more.objects; more.most > t.most {
		t.example, t.most = more.example, more.most
	}
}

// A holding is all that is credited to one root.
type holding struct {
	tally
	shared snapshot.Size // the part that other roots of its rank reach too
	groups map[GroupID]*tally
}

// NodeGroups lists the group of each object's node.
func (h *Heap) NodeGroups() []GroupID {
	tree := h.Tree()
	groups, list := h.Groups(), snapshot.NewArray[GroupID](tree.End(Top))
	for o, block := range h.Live() {
		list[tree.Node(o)] = groups.In(block, o)
	}
	return list
}

// Owner returns the root that a child of Top is credited to. What is shared goes to the nearest root.
func (h *Heap) Owner(child Node) (root RootID, shared bool) {
	if root, isRoot := h.Tree().Root(child); isRoot {
		return root, false
	}
	if h.nearest == nil {
		paths := h.Paths()
		h.nearest = snapshot.NewArray[RootID](h.tree.End(Top))
		for o, n := range h.tree.nodes {
			h.nearest[n] = paths.Root(snapshot.Object(o))
		}
	}
	return h.nearest[child], true
}

// Outranks says whether what one root holds is never credited to another.
func (h *Heap) Outranks(a, b RootID) bool { return h.Roots[a].rank.compare(h.Roots[b].rank) < 0 }

// census credits each reachable object to one root. The result is by RootID.
func (h *Heap) census(groups []GroupID) []holding {
	tree, holdings := h.Tree(), make([]holding, len(h.Roots))
	for child := range tree.Children(Top) {
		root, shared := h.Owner(child)
		held, first := &holdings[root], child+1
		if shared {
			held.shared, first = held.shared+tree.Retained(child), child
		}
		if held.groups == nil && first < tree.End(child) {
			held.groups = map[GroupID]*tally{}
		}
		var group *tally
		for n := first; n < tree.End(child); n++ {
			if n == first || groups[n] != groups[n-1] {
				group = entry(held.groups, groups[n])
			}
			one := tally{tree.Size(n), 1, n, tree.Retained(n)}
			group.add(one)
			held.add(one)
		}
	}
	return holdings
}

// entry returns a key's value, which it makes if need be.
func entry[K comparable, V any](values map[K]*V, key K) *V {
	if values[key] == nil {
		values[key] = new(V)
	}
	return values[key]
}

func (h *Heap) addressOf(n Node) snapshot.Address {
	o, _ := h.tree.Object(n)
	return h.Address(o)
}
