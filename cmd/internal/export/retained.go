package export

import (
	"github.com/google/pprof/profile"

	"tansu/cmd/internal/analysis"
	"tansu/cmd/internal/symbols"
)

// A branch is a stack of the profile: a root, and the groups on the way down the dominator tree.
type branch struct {
	outer  int32 // or noBranch
	group  analysis.GroupID
	sample *profile.Sample
}

const (
	noBranch = -1
	// deepest bounds a stack, and so the work for each branch.
	deepest = 64
)

type retainedBuilder struct {
	*builder
	heap      *analysis.Heap
	mapping   *profile.Mapping
	locations map[string]*profile.Location
	branches  []branch
	inner     map[branch]int32 // keyed without the sample
}

// Retained makes a profile of the live objects in which a stack is a path down the dominator tree.
// So pprof's flat value is a group's own size, and its cumulative one the retained size.
func Retained(h *analysis.Heap) *profile.Profile {
	b := retainedBuilder{newBuilder("inuse_space", measures("inuse")...), h, nil, map[string]*profile.Location{}, nil, map[branch]int32{}}
	b.TimeNanos, b.mapping = h.Process.Time.UnixNano(), b.newMapping(profile.Mapping{File: h.Process.Program})
	tree, groups := h.Tree(), h.NodeGroups()
	branches, starts := make([]int32, tree.End(analysis.Top)), map[analysis.RootID][2]int32{}
	for child := range tree.Children(analysis.Top) {
		root, shared := h.Owner(child)
		start, known := starts[root]
		if !known {
			start[0] = b.add(branch{outer: noBranch, group: ^analysis.GroupID(0)}, h.Roots[root].Name)
			start[1] = b.add(branch{outer: start[0], group: ^analysis.GroupID(0)}, "shared with other roots")
			starts[root] = start
		}
		first := child + 1
		if branches[analysis.Top], branches[child] = start[1], start[0]; shared {
			first = child
		}
		for n := first; n < tree.End(child); n++ {
			branches[n] = b.descend(branches[tree.Parent(n)], groups[n])
			values := b.branches[branches[n]].sample.Value
			values[0]++
			values[1] += int64(tree.Size(n))
		}
	}
	for _, branch := range b.branches {
		if branch.sample.Value[0] > 0 {
			b.Sample = append(b.Sample, branch.sample)
		}
	}
	return &b.Profile
}

// descend returns to an outer branch of the same group if there is one, so that a list is one frame.
func (b *retainedBuilder) descend(outer int32, group analysis.GroupID) int32 {
	key := branch{outer: outer, group: group}
	if inner, known := b.inner[key]; known {
		return inner
	}
	inner := outer
	for inner != noBranch && b.branches[inner].group != group {
		inner = b.branches[inner].outer
	}
	if inner == noBranch {
		if len(b.branches[outer].sample.Location) == deepest {
			inner = b.descend(b.branches[outer].outer, group)
		} else {
			inner = b.add(key, b.heap.Groups().List[group].Name)
		}
	}
	b.inner[key] = inner
	return inner
}

func (b *retainedBuilder) add(next branch, name string) int32 {
	if b.locations[name] == nil {
		b.locations[name] = b.newLocation(b.mapping, symbols.Frame{Function: name})
	}
	next.sample = &profile.Sample{Location: []*profile.Location{b.locations[name]}, Value: make([]int64, 2)}
	if next.outer != noBranch {
		next.sample.Location = append(next.sample.Location, b.branches[next.outer].sample.Location...)
	}
	b.branches = append(b.branches, next)
	return int32(len(b.branches) - 1)
}
