package export

import (
	"bytes"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/google/pprof/profile"

	"tansu/cmd/internal/analysis"
	"tansu/cmd/internal/snapshot"
	"tansu/cmd/internal/snapshot/snapshottest"
	"tansu/internal/snapshot/format"
)

// example is a table with a list of two entries, an object that two globals share, one on the stack, and garbage.
func example() snapshottest.Heap {
	edges := [][]int{{1}, {2}, {}, {}, {1}, {0}}
	return snapshottest.Heap{
		Objects: len(edges),
		Edges:   func(o int) []int { return edges[o] },
		Classes: []string{"Table", "Entry\x1b\""},
		Class:   func(o int) int { return []int{1, 2, 2, 0, 0, 0}[o] },
		Site:    func(o int) int { return o / 5 * 2 },
		Globals: []snapshottest.Global{{Name: "cache", Targets: []int{0, 3}}, {Name: "other", Targets: []int{3}}},
		Stack:   []int{4},
		Records: func(w *snapshot.Writer) {
			w.Record(format.Return, 0x7ffc_0000_0008, 0x1020, 0x1100).Record(format.Return, 0x7ffd_0000_0018, 0x1010, 0x1000)
			w.Record(format.Module, 0, 0x1000, 0x2000, 16).Text("example").Text("\x01\x02")
			w.Record(format.Site, 0, 0x1020).Record(format.Site, 1, 0x1010).Record(format.Allocated, 2, 10, 320, 1, 32)
			w.Record(format.Mistaken, 2, 1, 32).Record(format.Notice).Text("a notice")
			w.Names(snapshot.Names{
				Lines: []snapshot.Line{
					{Code: 0x1010, Function: "main", File: "a.c", Number: 9},
					{Code: 0x1020, Function: "inlined", File: "a.c", Number: 2}, {Code: 0x1020, Function: "make", File: "a.c", Number: 5},
				},
				ThreadLocals: []snapshot.Symbol{{Start: 16, Size: 8, Name: "mine"}},
			})
		},
	}
}

func exampleHeap(t *testing.T) *analysis.Heap {
	h, err := analysis.New(example().Read(t), nil)
	if err != nil {
		t.Fatal(err)
	}
	return h
}

// checkSamples reads a profile back as pprof would.
func checkSamples(t *testing.T, made *profile.Profile, want ...string) {
	t.Helper()
	var file bytes.Buffer
	if err := made.Write(&file); err != nil {
		t.Fatal(err)
	}
	parsed, err := profile.Parse(&file)
	if err != nil {
		t.Fatal(err)
	}
	var got []string
	for _, sample := range parsed.Sample {
		var names []string
		for _, location := range sample.Location {
			for _, line := range location.Line {
				names = append(names, strings.TrimSuffix(fmt.Sprint(line.Function.Name, ":", line.Line), ":0"))
			}
		}
		got = append(got, fmt.Sprint(strings.Join(names, " < "), " ", sample.Value))
	}
	if slices.Sort(got); !slices.Equal(got, want) {
		t.Errorf("got  %q\nwant %q", got, want)
	}
}

func TestRetainedProfile(t *testing.T) {
	checkSamples(t, Retained(exampleHeap(t)),
		"32-byte objects < shared with other roots < global cache [1 32]",
		"32-byte objects < stack of thread 7 (example) in example+0x1020 [1 32]",
		`Entry\x1b" < Table < global cache [2 64]`,
		"Table < global cache [1 32]")
}

func TestAllocationProfileOfTwoProcesses(t *testing.T) {
	const sample = "inlined:2 < make:5 < main:9 [10 320 1 32]"
	checkSamples(t, Allocations(example().Read(t), example().Read(t)), sample, sample)
}

func TestChromeSnapshot(t *testing.T) {
	var file bytes.Buffer
	if err := Chrome(&file, exampleHeap(t)); err != nil {
		t.Fatal(err)
	}
	var parsed struct {
		Snapshot struct {
			Nodes int `json:"node_count"`
			Edges int `json:"edge_count"`
		}
		Nodes, Edges []int
		Strings      []string
	}
	if err := json.Unmarshal(file.Bytes(), &parsed); err != nil {
		t.Fatal(err)
	}
	if len(parsed.Nodes) != nodeFields*parsed.Snapshot.Nodes || len(parsed.Edges) != 3*parsed.Snapshot.Edges {
		t.Fatalf("the counts are wrong:\n%s", &file)
	}
	var got []string
	for node := range slices.Chunk(parsed.Nodes, nodeFields) {
		line := fmt.Sprintf("%s@%d:%d", parsed.Strings[node[1]], node[2], node[3])
		for range node[4] {
			line += fmt.Sprint(map[int]string{elementEdge: " >", weakEdge: " ~"}[parsed.Edges[0]], parsed.Nodes[parsed.Edges[2]+2])
			parsed.Edges = parsed.Edges[3:]
		}
		got = append(got, line)
	}
	want := []string{
		"@0:0 >2 >4 >6", "global cache@2:0 >1 >13", "global other@4:0 >13", "stack of thread 7 (example) in example+0x1020@6:0 >17",
		"Table@1:32 >5", "Entry\x1b\"@5:32 >9", "Entry\x1b\"@9:32", "32-byte objects@13:32", "32-byte objects@17:32 ~5",
	}
	if !slices.Equal(got, want) {
		t.Errorf("got  %q\nwant %q", got, want)
	}
}
