package analysis

import (
	"cmp"
	"fmt"

	"tansu/cmd/internal/snapshot"
	"tansu/cmd/internal/symbols"
	"tansu/cmd/internal/terminal"
	"tansu/internal/snapshot/format"
)

// A GroupID is an index in Groups.List.
type GroupID uint32

// A Group is the objects of one class, or else of one allocation site, or else of one size.
type Group struct {
	// Name is like "TCustomer", "from parse (reader.c:12)" or "48-byte objects".
	Name string `json:"name"`
	// By is "class", "site" or "size".
	By string `json:"by"`
}

// Groups sorts objects into groups.
type Groups struct {
	List []Group

	heap    *Heap
	samples samples
	ids     map[Group]GroupID
	known   map[traits]GroupID
	// Neighbours are mostly alike, so the latest answer is kept.
	latest      traits
	latestGroup GroupID
}

// A shape is what a block says of its objects.
type shape struct {
	size        snapshot.Size
	pointerFree bool
}

// A label is what a snapshot says of one object. Most have none.
type label struct {
	class snapshot.ClassID
	site  snapshot.SiteID
}

type traits struct {
	label
	niche
}

// Groups returns the heap's groups. Its List grows as Of and In meet new ones.
func (h *Heap) Groups() *Groups {
	if h.groups == nil {
		h.groups = &Groups{heap: h, samples: h.samples(), ids: map[Group]GroupID{}, known: map[traits]GroupID{}}
	}
	return h.groups
}

// GroupName names an object's group.
func (h *Heap) GroupName(o snapshot.Object) string {
	id := h.Groups().Of(o)
	return h.groups.List[id].Name
}

// Of searches for an object's block. For many objects, use In with Heap.Live.
func (g *Groups) Of(o snapshot.Object) GroupID { return g.In(g.heap.BlockOf(o), o) }

// In returns the group of an object whose block is known.
func (g *Groups) In(block *snapshot.Block, o snapshot.Object) GroupID {
	t := traits{g.heap.labelOf(o), niche{shape: shapeOf(block)}}
	if t.label == (label{}) && g.samples[t.niche].split && g.heap.Reachable(o) {
		t.niche = g.heap.nicheOf(block, o)
	}
	if t != g.latest {
		g.latest, g.latestGroup = t, g.intern(t)
	}
	return g.latestGroup
}

// intern gives one ID to all the traits whose groups have the same name.
func (g *Groups) intern(t traits) GroupID {
	id, found := g.known[t]
	if found {
		return id
	}
	group := cmp.Or(g.heap.givenGroup(t.label), g.samples.guess(t.niche))
	if id, found = g.ids[group]; !found {
		id, g.List = GroupID(len(g.List)), append(g.List, group)
	}
	g.known[t], g.ids[group] = id, id
	return id
}

func shapeOf(block *snapshot.Block) shape {
	return shape{block.SlotSize, block.Contents == format.PointerFree}
}

func (h *Heap) labelOf(o snapshot.Object) label { return label{h.Class(o), h.Site(o)} }

// givenGroup returns the zero Group for no label, and for a call stack that never leaves Tansu.
func (h *Heap) givenGroup(from label) Group {
	group, known := h.given[from]
	if !known {
		group = h.nameLabel(from)
		h.given[from] = group
	}
	return group
}

func (h *Heap) nameLabel(from label) Group {
	switch class := h.Classes[from.class]; {
	case from.class != 0 && class.Language == format.SourceLine:
		return Group{"from " + class.Name, "site"}
	case from.class != 0:
		return Group{symbols.ClassName(class), "class"}
	}
	if callers := h.Symbols.Callers(from.site); len(callers) > 0 && !callers[0].IsTansu() {
		return Group{"from " + callers[0].String(), "site"}
	}
	return Group{}
}

func (s shape) group() Group {
	name := fmt.Sprintf("%d-byte", s.size)
	if s.size > 32<<10 {
		name = terminal.Bytes(s.size)
	}
	if s.pointerFree {
		name += " pointer-free"
	}
	return Group{name + " objects", "size"}
}
