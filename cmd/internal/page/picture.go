package page

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"tansu/cmd/internal/analysis"
	"tansu/cmd/internal/snapshot"
	"tansu/cmd/internal/terminal"
)

// The largest boxes are divided first, until the picture reaches these limits.
const (
	mostBoxes    = 3000
	mostChildren = 50
	deepestBox   = 24
)

// A box is a part of the dominator tree: a root, or all the objects of one group that its parent holds.
// What those hold of the same group belongs to the box too, so a list of any length is one box.
type box struct {
	Name     string        `json:"name"`
	Retained snapshot.Size `json:"retained"`
	// Objects counts all that is retained. Members counts what no child has, and Own is its size.
	Objects uint64        `json:"objects"`
	Members uint64        `json:"members,omitempty"`
	Own     snapshot.Size `json:"own,omitempty"`
	// Rest marks a box that stands for several, which are too many to show.
	Rest     bool   `json:"rest,omitempty"`
	Path     pathID `json:"path,omitempty"`
	Children []*box `json:"children,omitempty"`

	// tops are the nodes whose subtrees make up the box.
	tops []analysis.Node
	// lineage has the groups of the boxes above, and ends with this box's if it has one.
	lineage []analysis.GroupID
	grouped bool
	isRoot  bool
	depth   int
}

type picture struct {
	*analysis.Heap
	tree    *analysis.Tree
	groupOf []analysis.GroupID // by node
}

func newPicture(h *analysis.Heap, paths *pathList) *box {
	p := picture{h, h.Tree(), h.NodeGroups()}
	h.Progress.Step("Drawing", 0)
	all := &box{Name: "All live memory", Retained: p.tree.Retained(analysis.Top), Objects: p.tree.Objects(analysis.Top)}
	all.Children = p.roots()
	waiting := slices.Clone(all.Children)
	for count := len(waiting); len(waiting) > 0; {
		next := slices.MinFunc(waiting, largerFirst)
		waiting = slices.DeleteFunc(waiting, func(b *box) bool { return b == next })
		if !next.Rest {
			next.Path = paths.to(p.largest(next.tops))
		}
		if count < mostBoxes && next.depth < deepestBox {
			p.divide(next)
			waiting, count = append(waiting, next.Children...), count+len(next.Children)
		}
		next.tops = nil
	}
	return all
}

func largerFirst(a, b *box) int {
	return cmp.Or(cmp.Compare(b.Retained, a.Retained), cmp.Compare(a.tops[0], b.tops[0]))
}

func (p *picture) add(b *box, top analysis.Node) *box {
	b.tops = append(b.tops, top)
	b.Retained += p.tree.Retained(top)
	b.Objects += p.tree.Objects(top)
	return b
}

// roots credits memory as `tansu top` does, so a root's box includes what is shared and nearest to it.
func (p *picture) roots() []*box {
	sizes, order := make([]snapshot.Size, len(p.Roots)), []analysis.RootID{}
	for n := range p.tree.Children(analysis.Top) {
		id, _ := p.Owner(n)
		if sizes[id] == 0 && p.tree.Retained(n) > 0 {
			order = append(order, id)
		}
		sizes[id] += p.tree.Retained(n)
	}
	slices.SortFunc(order, func(a, b analysis.RootID) int { return cmp.Or(cmp.Compare(sizes[b], sizes[a]), cmp.Compare(a, b)) })
	var boxes []*box
	own := map[analysis.RootID]*box{}
	for _, id := range order[:min(len(order), mostChildren)] {
		own[id] = &box{Name: shown(p.Roots[id].Name), isRoot: true}
		boxes = append(boxes, own[id])
	}
	rest := &box{Name: terminal.Counted(len(order)-len(own), "other root"), Rest: true}
	if len(order) > len(own) {
		boxes = append(boxes, rest)
	}
	for n := range p.tree.Children(analysis.Top) {
		if id, _ := p.Owner(n); p.tree.Retained(n) > 0 {
			p.add(cmp.Or(own[id], rest), n)
		}
	}
	return boxes
}

// divide visits only the box's own nodes and its children's tops, so all the boxes together cost as much as the tree.
func (p *picture) divide(b *box) {
	// A group that comes round again takes in those between, or a list of two kinds of node would nest without end.
	var members, met []analysis.GroupID
	if b.grouped {
		members = b.lineage[slices.Index(b.lineage, b.lineage[len(b.lineage)-1]):]
	}
	children := map[analysis.GroupID]*box{}
	shared := &box{Name: "shared with other roots", depth: b.depth + 1}
	for _, top := range b.tops {
		if _, isObject := p.tree.Object(top); isObject && b.isRoot {
			p.add(shared, top)
			continue
		}
		for n := top; n < p.tree.End(top); {
			group := p.groupOf[n]
			if _, isRoot := p.tree.Root(n); isRoot {
				n++
			} else if slices.Contains(members, group) {
				if !slices.Contains(met, group) {
					met = append(met, group)
				}
				b.Members, b.Own = b.Members+1, b.Own+p.tree.Size(n)
				n++
			} else {
				if children[group] == nil {
					children[group] = &box{lineage: append(slices.Clip(b.lineage), group), grouped: true, depth: b.depth + 1}
				}
				p.add(children[group], n)
				n = p.tree.End(n)
			}
		}
	}
	if len(met) > 1 {
		b.Name = p.nameOf(met...)
	}
	b.Children = slices.Collect(maps.Values(children))
	if shared.tops != nil {
		b.Children = append(b.Children, shared)
	}
	p.nameChildren(b)
}

// nameChildren sorts them, and makes one of those past the limit.
func (p *picture) nameChildren(b *box) {
	slices.SortFunc(b.Children, largerFirst)
	if others := len(b.Children) - mostChildren; others > 0 {
		rest := &box{Name: terminal.Counted(others, "other group"), Rest: true, lineage: b.lineage, depth: b.depth + 1}
		for _, child := range b.Children[mostChildren:] {
			for _, top := range child.tops {
				p.add(rest, top)
			}
		}
		b.Children = append(b.Children[:mostChildren:mostChildren], rest)
	}
	for _, child := range b.Children {
		if child.grouped {
			child.Name = p.nameOf(p.groupOf[child.tops[0]])
		}
	}
}

func (p *picture) nameOf(groups ...analysis.GroupID) string {
	var names []string
	for _, group := range groups {
		names = append(names, p.Groups().List[group].Name)
	}
	return shown(strings.Join(names, " + "))
}

// largest returns the object that retains the most, among some nodes' own and those directly under their roots.
func (p *picture) largest(tops []analysis.Node) snapshot.Object {
	largest, most := snapshot.None, snapshot.Size(0)
	consider := func(n analysis.Node) {
		if o, _ := p.tree.Object(n); cmp.Or(cmp.Compare(p.tree.Retained(n), most), cmp.Compare(largest, o)) > 0 {
			largest, most = o, p.tree.Retained(n)
		}
	}
	for _, top := range tops {
		if _, isObject := p.tree.Object(top); isObject {
			consider(top)
			continue
		}
		for child := range p.tree.Children(top) {
			consider(child)
		}
	}
	return largest
}
