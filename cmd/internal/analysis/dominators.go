package analysis

import (
	"sync"

	"tansu/cmd/internal/snapshot"
)

// The dominators come from the Semi-NCA algorithm, over a graph of a top, the roots and the reachable objects:
//
//  1. search numbers the vertices in depth-first order.
//  2. invert lists each vertex's predecessors.
//  3. findSemidominators goes through the vertices backwards, with path compression.
//  4. findDominators takes the nearest common ancestor of each one's parent and semidominator.
//
// Step 4 climbs by jump pointers, where the usual walk is quadratic for a wide object at the end of a long list.

// A vertex is a place in the depth-first order. The top is 0.
type vertex uint32

// An item is an object, or else Count plus a RootID, or else topItem.
type item uint32

const topItem = ^item(0)

type dominatorSearch struct {
	*Heap
	items    []item
	vertices []vertex // by object, and 0 for one that is unreachable
	parents  []vertex // in the search, and in the end the immediate dominators
	semis    []vertex
	// rankStarts has the first vertex of each rank of roots.
	rankStarts []vertex
	// The predecessors of w that come after it are later[laterStarts[w]:laterStarts[w+1]].
	laterStarts []uint32
	later       []vertex
}

func (h *Heap) dominators() *dominatorSearch {
	d := &dominatorSearch{Heap: h}
	// Shared objects will need the paths. Both searches mostly wait for memory, so they run side by side.
	var beside sync.WaitGroup
	if h.paths == nil && len(h.Roots) > 1 {
		beside.Go(func() { h.paths = h.findPaths(false, nil) })
	}
	d.search()
	beside.Wait()
	d.invert()
	d.findDominators(d.findSemidominators())
	return d
}

func (d *dominatorSearch) search() {
	const lookAhead = 16 // down the stack
	type visit struct {
		object snapshot.Object
		parent vertex
	}
	most := 1 + len(d.Roots) + int(d.Count())
	d.Progress.Step("Tracing", uint64(most))
	d.items, d.parents = append(snapshot.NewArray[item](most)[:0], topItem), snapshot.NewArray[vertex](most)[:1]
	seen := newBitset(d.Count())
	var stack []visit
	for id, root := range d.Roots {
		v := vertex(len(d.items))
		if id == 0 || root.rank != d.Roots[id-1].rank {
			d.rankStarts = append(d.rankStarts, v)
		}
		d.items, d.parents = append(d.items, item(d.Count())+item(id)), append(d.parents, 0)
		for _, word := range root.Words {
			for stack = append(stack, visit{word.Target, v}); len(stack) > 0; {
				next := stack[len(stack)-1]
				if soon := stack[max(len(stack)-lookAhead, 0)].object; !seen.has(soon) {
					d.Prefetch(soon)
				}
				if stack = stack[:len(stack)-1]; seen.has(next.object) {
					continue
				}
				seen.add(next.object)
				w := vertex(len(d.items))
				d.Progress.Tick(uint32(w))
				d.items, d.parents = append(d.items, item(next.object)), append(d.parents, next.parent)
				for _, target := range d.Targets(next.object) {
					if target != snapshot.None && !seen.has(target) {
						stack = append(stack, visit{target, w})
						d.Prefetch(target)
					}
				}
			}
		}
	}
	d.reachable, d.vertices = seen, snapshot.NewArray[vertex](d.Count())
	for v, it := range d.items {
		if it < item(d.Count()) {
			d.vertices[it] = vertex(v)
		}
	}
}

// An arc is an edge between vertices.
type arc struct{ from, to vertex }

// arcs passes on all edges in batches, to another goroutine. Short loops over a batch let the processor wait for many cache misses at once.
func (d *dominatorSearch) arcs(step string, use func([]arc)) {
	const batches, batchSize = 4, 1 << 15
	d.Progress.Step(step, uint64(d.Count()))
	full, empty := make(chan []arc, batches), make(chan []arc, batches)
	for range batches {
		empty <- make([]arc, 0, batchSize)
	}
	var user sync.WaitGroup
	user.Go(func() {
		for batch := range full {
			use(batch)
			empty <- batch[:0]
		}
	})
	defer user.Wait()
	defer close(full)
	batch := <-empty
	flush := func() {
		for i := range batch {
			batch[i].to = d.vertices[batch[i].to]
		}
		full <- batch
		batch = <-empty
	}
	add := func(from vertex, target snapshot.Object) {
		if batch = append(batch, arc{from, vertex(target)}); len(batch) == cap(batch) {
			flush()
		}
	}
	for v, it := range d.items {
		if it >= item(d.Count()) && it != topItem {
			for _, word := range d.Roots[it-item(d.Count())].Words {
				add(vertex(v), word.Target)
			}
		}
	}
	for o, v := range d.vertices {
		if d.Progress.Tick(uint32(o)); v == 0 {
			continue
		}
		for _, target := range d.Targets(snapshot.Object(o)) {
			if target != snapshot.None {
				add(v, target)
			}
		}
	}
	flush()
}

// invert keeps only the predecessors that come later. Of the earlier ones only the first matters, and that goes in semis.
func (d *dominatorSearch) invert() {
	d.semis, d.laterStarts = append(snapshot.NewArray[vertex](len(d.parents))[:0], d.parents...), snapshot.NewArray[uint32](len(d.items)+1)
	d.arcs("Counting pointers", func(batch []arc) {
		for _, a := range batch {
			if a.from > a.to {
				d.laterStarts[a.to]++
			} else {
				d.semis[a.to] = min(d.semis[a.to], a.from)
			}
		}
	})
	total := uint32(0)
	for w, count := range d.laterStarts {
		total += count
		d.laterStarts[w] = total
	}
	if d.later = snapshot.NewArray[vertex](total); total == 0 {
		return
	}
	d.arcs("Inverting pointers", func(batch []arc) {
		for _, a := range batch {
			if a.from > a.to {
				d.laterStarts[a.to]--
				d.later[d.laterStarts[a.to]] = a.from
			}
		}
	})
}

// A link is a vertex's shortcut to an ancestor, and a value that depends on the step.
type link struct {
	ancestor vertex
	value    uint32
}

// findSemidominators returns its links, for their memory. A link's value is the least semidominator
// from its vertex up to, but not at, its ancestor.
func (d *dominatorSearch) findSemidominators() []link {
	count := vertex(len(d.items))
	d.Progress.Step("Finding dominators", uint64(count))
	links, rankEnd, ranks := snapshot.NewArray[link](count), count, d.rankStarts
	var path []vertex
	warm := uint32(len(d.later)) // where the predecessors start whose paths are in the cache
	for w := count - 1; w > 0; w-- {
		d.Progress.Tick(uint32(count - w))
		if w < ranks[len(ranks)-1] {
			rankEnd, ranks = ranks[len(ranks)-1], ranks[:len(ranks)-1]
		}
		if end := d.laterStarts[w+1]; d.laterStarts[w] < warm {
			warm = end - min(end, warmBatch)
			warmPaths(links, d.later[warm:end], w)
		}
		semi := d.semis[w]
		for _, v := range d.later[d.laterStarts[w]:d.laterStarts[w+1]] {
			if v >= rankEnd {
				continue
			}
			for path = path[:0]; links[v].ancestor > w; v = links[v].ancestor {
				path = append(path, v)
			}
			best := links[v]
			for i := len(path) - 1; i >= 0; i-- {
				best.value = min(best.value, links[path[i]].value)
				links[path[i]] = best
			}
			semi = min(semi, vertex(best.value))
		}
		d.semis[w], links[w] = semi, link{d.parents[w], uint32(semi)}
	}
	d.later, d.laterStarts = nil, nil
	return links
}

const warmBatch = 128

// warmPaths only reads. It climbs from many vertices in step, so that their cache misses overlap.
func warmPaths(links []link, from []vertex, above vertex) {
	var batch [warmBatch]vertex
	const mostSteps = 16
	for count, step := copy(batch[:], from), 0; count > 1 && step < mostSteps; step++ {
		for i, v := range batch[:count] {
			batch[i] = links[v].ancestor
		}
		climbing := 0
		for _, v := range batch[:count] {
			if batch[climbing] = v; v > above {
				climbing++
			}
		}
		count = climbing
	}
}

// findDominators reuses the links as skew-binary jump pointers in the dominator tree. A link's value is its vertex's depth.
func (d *dominatorSearch) findDominators(links []link) {
	links[0] = link{}
	for w := 1; w < len(links); w++ {
		dominator, semi := d.parents[w], d.semis[w]
		for dominator > semi {
			if jump := links[dominator].ancestor; jump >= semi {
				dominator = jump
			} else {
				dominator = d.parents[dominator]
			}
		}
		d.parents[w] = dominator
		first := links[dominator]
		links[w] = link{dominator, first.value + 1}
		if second := links[first.ancestor]; first.value-second.value == second.value-links[second.ancestor].value {
			links[w].ancestor = second.ancestor
		}
	}
}
