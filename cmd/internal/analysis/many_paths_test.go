package analysis

import (
	"bytes"
	"math/rand/v2"
	"reflect"
	"testing"

	"tansu/cmd/internal/snapshot"
	"tansu/internal/snapshot/format"
)

// The heap is one list, in which some pointers are to odd places.
func TestToEachAgreesWithTo(t *testing.T) {
	const length, size = 3*landmarkSpacing + 10, format.Granule
	odd := map[int]bool{1: true, 100: true, landmarkSpacing - 2: true, landmarkSpacing: true, 1200: true, 1300: true, length - 2: true}
	var file bytes.Buffer
	w := snapshot.NewWriter(&file)
	w.Record(format.Process, 1, 0, 0, 0).Text("").Text("").Numbers(1<<40, length*size, 1)
	w.Record(format.Area, uint64(format.Pinned), 0, 0, 0).Record(format.Root, 0, 0, 0)
	w.Record(format.Block, 0, length*size, size, uint64(format.Conservative), 0)
	for o := range length {
		if w.Record(format.Object, 0, 0); odd[o] {
			w.Numbers(5).Signed(1).Numbers(3)
		} else if o+1 < length {
			w.Numbers(4).Signed(1)
		}
		w.Numbers(0)
	}
	if err := w.Close(); err != nil {
		t.Fatal(err)
	}
	s, err := snapshot.Read(&file, nil)
	if err != nil {
		t.Fatal(err)
	}
	h, err := New(s, nil)
	if err != nil {
		t.Fatal(err)
	}
	var objects []snapshot.Object
	for _, o := range rand.New(rand.NewPCG(1, 2)).Perm(length) {
		objects = append(objects, snapshot.Object(o))
	}
	for _, ends := range []int{1, 4} {
		for i, got := range h.Paths().ToEach(objects, ends) {
			if want := h.Paths().To(objects[i], ends); !reflect.DeepEqual(got, want) {
				t.Fatalf("with %d at each end, the path to object %d is\n%+v, not\n%+v", ends, objects[i], got, want)
			}
		}
	}
}
