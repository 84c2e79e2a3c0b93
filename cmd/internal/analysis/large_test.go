package analysis

import (
	"flag"
	"math/rand/v2"
	"os"
	"path/filepath"
	"testing"

	"tansu/cmd/internal/snapshot/snapshottest"
	"tansu/cmd/internal/wholefile"
)

var large = flag.String("large", "", "write snapshots of 20 million objects to this `folder`, for timing the commands")

// shapes gives the edges of heaps that object 0 reaches all of.
func shapes(count int) map[string]func(int) []int {
	random := rand.New(rand.NewPCG(1, 2))
	// A multiplier that is prime to the count makes one cycle's order unrelated to that of the addresses.
	const stride = 7_654_321
	return map[string]func(int) []int{
		"list":      func(o int) []int { return []int{min(o+1, count-1)} },
		"scattered": func(o int) []int { return []int{(o + stride) % count} },
		"tree":      func(o int) []int { return []int{min(2*o+1, count-1), min(2*o+2, count-1)} },
		"random":    func(o int) []int { return []int{(o + stride) % count, random.IntN(count), random.IntN(count)} },
	}
}

func shaped(count int, edges func(int) []int) snapshottest.Heap {
	return snapshottest.Heap{Objects: count, Edges: edges, Globals: []snapshottest.Global{{Name: "all", Targets: []int{0}}}}
}

func TestShapes(t *testing.T) {
	const count = 200_000
	for name, edges := range shapes(count) {
		root := heapOf(t, shaped(count, edges)).Top(1).Roots[0]
		if root.Name != "global all" || root.Objects != count || root.Retained != count*snapshottest.SlotSize {
			t.Errorf("%s: the first root is %+v", name, root)
		}
	}
}

func TestWriteLargeShapes(t *testing.T) {
	const count = 20_000_000
	if *large == "" {
		t.Skip("it needs -large FOLDER")
	}
	if err := os.MkdirAll(*large, 0o755); err != nil {
		t.Fatal(err)
	}
	for name, edges := range shapes(count) {
		if err := wholefile.Write(filepath.Join(*large, name+".tansu"), shaped(count, edges).Write); err != nil {
			t.Fatal(err)
		}
	}
}
