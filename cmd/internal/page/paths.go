package page

import (
	"tansu/cmd/internal/analysis"
	"tansu/cmd/internal/snapshot"
)

// pathEnds is how many steps are shown at each end of a long path.
const pathEnds = 5

// A pathID is a place in view.Paths, counted from 1. Zero is no path.
type pathID int

// A path names its root and groups by their place in view.Names, since many paths share them.
type path struct {
	Root  int    `json:"root"`
	Steps []step `json:"steps"`
}

// A step is an analysis.Step.
type step struct {
	Group    int              `json:"group"`
	Address  snapshot.Address `json:"address"`
	Offset   *snapshot.Size   `json:"offset,omitempty"`
	Interior snapshot.Size    `json:"interior,omitempty"`
	Doubt    string           `json:"doubt,omitempty"`
	Skipped  int              `json:"skipped,omitempty"`
}

// A numbering lists values in the order that it first meets them.
type numbering[T comparable] struct {
	values []T
	places map[T]int
}

func (n *numbering[T]) of(value T) int {
	if n.places == nil {
		n.places = map[T]int{}
	}
	if _, known := n.places[value]; !known {
		n.places[value], n.values = len(n.values), append(n.values, value)
	}
	return n.places[value]
}

// A pathList gathers the objects whose paths the page needs, so that they can be traced together.
type pathList struct{ objects numbering[snapshot.Object] }

func (l *pathList) to(o snapshot.Object) pathID { return pathID(l.objects.of(o) + 1) }

func (l *pathList) trace(h *analysis.Heap) ([]path, []string) {
	var paths []path
	var names numbering[string]
	for _, traced := range h.Paths().ToEach(l.objects.values, pathEnds) {
		next := path{Root: names.of(shown(traced.Root))}
		for _, s := range traced.Steps {
			next.Steps = append(next.Steps, step{names.of(shown(s.Group)), s.Address, s.Offset, s.Interior, shown(s.Doubt), s.Skipped})
		}
		paths = append(paths, next)
	}
	return paths, names.values
}
