package analysis

import (
	"slices"

	"tansu/cmd/internal/snapshot"
	"tansu/cmd/internal/terminal"
)

// Paths holds a shortest path to each reachable object, from a root of the best rank that reaches it.
type Paths struct {
	heap    *Heap
	reached bitset
	ways    []way // by object
}

// A way is the last pointer of a path.
type way struct {
	from  snapshot.Object // or None, for a root's word
	index uint32          // in the source's Targets or the root's Words
	root  RootID
}

// Paths returns the shortest paths.
func (h *Heap) Paths() *Paths {
	if h.paths == nil {
		h.paths = h.findPaths(false, h.Progress)
		h.reachable = h.paths.reached
	}
	return h.paths
}

// findPaths searches by breadth. If it is wary, it follows no pointer that looks false.
// Otherwise it changes nothing in the Heap.
func (h *Heap) findPaths(wary bool, progress *terminal.Progress) *Paths {
	const batch = 32
	type visit struct {
		object snapshot.Object
		root   RootID
	}
	progress.Step("Finding paths", uint64(h.Count()))
	p := &Paths{h, newBitset(h.Count()), snapshot.NewArray[way](h.Count())}
	queue, done := make([]visit, 0, h.Count()), 0
	reach := func(target snapshot.Object, by way) {
		if target != snapshot.None && !p.reached.has(target) && (!wary || h.doubt(by) == "") {
			p.reached.add(target)
			p.ways[target], queue = by, append(queue, visit{target, by.root})
		}
	}
	for id, root := range h.Roots {
		for i, word := range root.Words {
			reach(word.Target, way{snapshot.None, uint32(i), RootID(id)})
		}
		if id+1 < len(h.Roots) && h.Roots[id+1].rank == root.rank {
			continue
		}
		for ; done < len(queue); done++ {
			progress.Tick(uint32(done))
			if done%batch == 0 {
				for _, ahead := range queue[done:min(done+batch, len(queue))] {
					h.Prefetch(ahead.object)
				}
			}
			from := queue[done]
			for i, target := range h.Targets(from.object) {
				reach(target, way{from.object, uint32(i), from.root})
			}
		}
	}
	return p
}

// Root is where the path to a reachable object starts.
func (p *Paths) Root(o snapshot.Object) RootID { return p.ways[o].root }

// From is the object before a reachable one on its path, or None if its root points to it.
func (p *Paths) From(o snapshot.Object) snapshot.Object { return p.ways[o].from }

// A Step is an object on a path, and the pointer that leads to it.
type Step struct {
	Object  snapshot.Object  `json:"-"`
	Address snapshot.Address `json:"address"`
	Size    snapshot.Size    `json:"size"`
	Group   string           `json:"group"`
	// Offset is the pointer's place in the object or variable before, if that is known.
	Offset *snapshot.Size `json:"offset,omitempty"`
	// Word is the pointer's address, if it is in a root and has one.
	Word snapshot.Address `json:"word,omitempty"`
	// Interior is how far into the object it points.
	Interior snapshot.Size `json:"interior,omitempty"`
	// Doubt says why the pointer looks false, if it does.
	Doubt string `json:"doubt,omitempty"`
	// Skipped counts the steps that are left out just before this one.
	Skipped int `json:"skipped,omitempty"`
}

// Step describes the last step of the path to a reachable object. Its cost does not depend on the path's length.
func (p *Paths) Step(o snapshot.Object) Step {
	h, by := p.heap, p.ways[o]
	step := Step{Object: o, Address: h.Address(o), Size: h.Size(o), Group: h.GroupName(o), Doubt: h.doubt(by)}
	if by.from != snapshot.None {
		edge := h.Edge(by.from, int(by.index))
		if step.Interior = edge.Interior; edge.Placed {
			step.Offset = &edge.Place
		}
		return step
	}
	root := &h.Roots[by.root]
	step.Word, step.Interior = root.Words[by.index].Word, root.Words[by.index].Interior
	if root.Start != 0 {
		step.Offset = new(snapshot.Size(step.Word - root.Start))
	}
	return step
}

// A Path leads from a root to an object, which is its last step.
type Path struct {
	Root   string `json:"root"`
	Length int    `json:"length"`
	Steps  []Step `json:"steps"`
}

// To returns the path to an object, or nil if there is none. It walks the whole path, but keeps only
// ends steps at each end, and as many doubtful ones between. If ends is 0 it keeps all.
func (p *Paths) To(o snapshot.Object, ends int) *Path {
	if !p.reached.has(o) {
		return nil
	}
	var objects []snapshot.Object
	for at := o; at != snapshot.None; at = p.From(at) {
		objects = append(objects, at)
	}
	slices.Reverse(objects)
	path := &Path{Root: p.heap.Roots[p.Root(o)].Name, Length: len(objects)}
	skipped, doubtful := 0, 0
	for i, at := range objects {
		if ends > 0 && i >= ends && i < len(objects)-ends {
			if doubtful == ends || p.heap.doubt(p.ways[at]) == "" {
				skipped++
				continue
			}
			doubtful++
		}
		step := p.Step(at)
		step.Skipped, skipped = skipped, 0
		path.Steps = append(path.Steps, step)
	}
	return path
}

// Doubtful says whether any of the path's pointers looks false.
func (p *Path) Doubtful() bool {
	return slices.ContainsFunc(p.Steps, func(step Step) bool { return step.Doubt != "" })
}
