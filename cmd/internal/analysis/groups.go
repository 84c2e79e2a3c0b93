package analysis

import (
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
	ids     map[Group]GroupID
	classes map[snapshot.ClassID]GroupID
	sites   map[snapshot.SiteID]GroupID
	shapes  map[shape]GroupID
	// Neighbours are mostly alike, so the latest answer is kept.
	latest      traits
	latestGroup GroupID
}

// A shape is what a block says of its objects.
type shape struct {
	size        snapshot.Size
	pointerFree bool
}

type traits struct {
	shape
	class snapshot.ClassID
	site  snapshot.SiteID
}

// Groups returns the heap's groups. Its List grows as Of and In meet new ones.
func (h *Heap) Groups() *Groups {
	if h.groups == nil {
		h.groups = &Groups{
			heap: h, ids: map[Group]GroupID{}, classes: map[snapshot.ClassID]GroupID{},
			sites: map[snapshot.SiteID]GroupID{}, shapes: map[shape]GroupID{},
		}
		h.groups.borrowSites()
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
	t := traits{shapeOf(block), g.heap.Class(o), g.heap.Site(o)}
	if t == g.latest {
		return g.latestGroup
	}
	switch g.latest = t; {
	case t.class != 0:
		g.latestGroup = intern(g, g.classes, t.class, g.classGroup)
	case t.site != 0:
		g.latestGroup = intern(g, g.sites, t.site, g.siteGroup)
	default:
		g.latestGroup = intern(g, g.shapes, t.shape, shape.group)
	}
	return g.latestGroup
}

func shapeOf(block *snapshot.Block) shape {
	return shape{block.SlotSize, block.Contents == format.PointerFree}
}

// intern gives one ID to all the keys whose groups have the same name.
func intern[K comparable](g *Groups, known map[K]GroupID, key K, describe func(K) Group) GroupID {
	id, found := known[key]
	if found {
		return id
	}
	group := describe(key)
	if id, found = g.ids[group]; !found {
		id, g.List = GroupID(len(g.List)), append(g.List, group)
	}
	known[key], g.ids[group] = id, id
	return id
}

func (g *Groups) classGroup(id snapshot.ClassID) Group {
	class := g.heap.Classes[id]
	if class.Language == format.SourceLine {
		return Group{"from " + class.Name, "site"}
	}
	return Group{symbols.ClassName(class), "class"}
}

func (g *Groups) siteGroup(site snapshot.SiteID) Group {
	return Group{"from " + g.heap.Symbols.Callers(site)[0].String(), "site"}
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

// borrowSites is for a profile, in which only sampled objects have a site. If all the living
// samples of a shape come from one site, its other objects are taken to come from there too.
func (g *Groups) borrowSites() {
	const fewestSamples = 3
	type vote struct {
		group   GroupID
		samples int
		split   bool
	}
	if len(g.heap.Sites) == 1 {
		return
	}
	votes := map[shape]vote{}
	for o, block := range g.heap.Live() {
		if g.heap.Site(o) != 0 && g.heap.Class(o) == 0 {
			group, before := g.In(block, o), votes[shapeOf(block)]
			votes[shapeOf(block)] = vote{group, before.samples + 1, before.split || before.samples > 0 && before.group != group}
		}
	}
	for shape, vote := range votes {
		if !vote.split && vote.samples >= fewestSamples {
			g.shapes[shape] = vote.group
		}
	}
}
