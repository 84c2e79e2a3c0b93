package analysis

import (
	"slices"

	"tansu/cmd/internal/snapshot"
)

// landmarkSpacing is the number of steps between the places at which ToEach can resume.
const landmarkSpacing = 512

// An outline is the start of a path, with only the steps that To would keep of it.
type outline struct {
	length int
	kept   []placedObject
}

type placedObject struct {
	object snapshot.Object
	place  int
}

// ToEach is To for many reachable objects, with ends above 0. It walks once through whatever their paths share.
func (p *Paths) ToEach(objects []snapshot.Object, ends int) []*Path {
	landmarks, isLandmark := map[snapshot.Object]outline{}, newBitset(p.heap.Count())
	paths := make([]*Path, len(objects))
	var walked []snapshot.Object
	for i, o := range objects {
		at := o
		for walked = walked[:0]; at != snapshot.None && (len(walked) < ends || !isLandmark.has(at)); at = p.From(at) {
			walked = append(walked, at)
		}
		line := landmarks[at]
		for left, at := range slices.Backward(walked) {
			if left < ends || line.length < ends || len(line.kept) < 2*ends && p.heap.doubt(p.ways[at]) != "" {
				line.kept = append(slices.Clip(line.kept), placedObject{at, line.length})
			}
			if line.length++; left >= ends && line.length%landmarkSpacing == 0 {
				landmarks[at] = line
				isLandmark.add(at)
			}
		}
		paths[i] = &Path{Root: p.heap.Roots[p.Root(o)].Name, Length: line.length}
		next := 0
		for _, kept := range line.kept {
			step := p.Step(kept.object)
			step.Skipped, next = kept.place-next, kept.place+1
			paths[i].Steps = append(paths[i].Steps, step)
		}
	}
	return paths
}
