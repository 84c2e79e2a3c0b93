package export

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"math"
	"strconv"

	"tansu/cmd/internal/analysis"
	"tansu/cmd/internal/snapshot"
)

// chromeMeta describes the numbers that follow it. The types are V8's, in its order.
const chromeMeta = `{"node_fields":["type","name","id","self_size","edge_count"],` +
	`"node_types":[["hidden","array","string","object","code","closure","regexp","number","native","synthetic",` +
	`"concatenated string","sliced string"],"string","number","number","number"],` +
	`"edge_fields":["type","name_or_index","to_node"],` +
	`"edge_types":[["context","element","property","internal","hidden","shortcut","weak"],"string_or_number","node"],` +
	`"trace_function_info_fields":[],"trace_node_fields":[],"sample_fields":[],"location_fields":[]}`

const (
	objectNode, syntheticNode = 3, 9
	elementEdge, weakEdge     = 1, 6
	nodeFields                = 5
)

// The first strings. Those of the roots follow, and then those of the groups.
const (
	emptyString = iota
	outrankedString
	firstRootString
)

// The nodes are one top, then the roots, then the live objects in order of address.
type chromeWriter struct {
	*analysis.Heap
	to      *bufio.Writer
	started bool     // whether the current array has a number yet
	places  []uint32 // each live object's node
}

// Chrome writes the live objects as a .heapsnapshot, for the Memory panel of Chrome's developer tools.
// A pointer into what a root of better rank holds is weak, so that Chrome credits objects as Tansu does.
func Chrome(to io.Writer, h *analysis.Heap) error {
	w := chromeWriter{Heap: h, to: bufio.NewWriter(to), places: snapshot.NewArray[uint32](h.Count())}
	nodes, edges := 1+len(h.Roots), len(h.Roots)
	for _, root := range h.Roots {
		edges += len(root.Words)
	}
	for o := range h.Live() {
		w.places[o] = uint32(nodes)
		nodes, edges = nodes+1, edges+w.edgeCount(o)
	}
	fmt.Fprintf(w.to, "{\"snapshot\":{\"meta\":%s,\"node_count\":%d,\"edge_count\":%d,\"trace_function_count\":0},\n", chromeMeta, nodes, edges)
	w.array("nodes", w.nodes)
	w.array("edges", w.edges)
	for _, name := range []string{"trace_function_infos", "trace_tree", "samples", "locations"} {
		w.array(name, func() {})
	}
	names := []string{emptyString: "", outrankedString: "held by a more lasting root"}
	for _, root := range h.Roots {
		names = append(names, root.Name)
	}
	for _, group := range h.Groups().List {
		names = append(names, group.Name)
	}
	encoded, err := json.Marshal(names)
	if err != nil {
		return err
	}
	fmt.Fprintf(w.to, "\"strings\":%s}\n", encoded)
	return w.to.Flush()
}

func (w *chromeWriter) edgeCount(o snapshot.Object) (count int) {
	for _, target := range w.Targets(o) {
		if target != snapshot.None {
			count++
		}
	}
	return count
}

func (w *chromeWriter) array(name string, fill func()) {
	w.Progress.Step("Writing "+name, uint64(w.Count()))
	fmt.Fprintf(w.to, "%q:[", name)
	w.started = false
	fill()
	fmt.Fprint(w.to, "],\n")
}

func (w *chromeWriter) row(numbers ...uint64) {
	line := w.to.AvailableBuffer()
	for _, number := range numbers {
		if w.started {
			line = append(line, ',')
		}
		line, w.started = strconv.AppendUint(line, number, 10), true
	}
	w.to.Write(append(line, '\n')) //nolint:errcheck // Flush reports it
}

// nodes gives roots even IDs. An object's is odd and follows from its address, so that Chrome can compare two files.
func (w *chromeWriter) nodes() {
	w.row(syntheticNode, emptyString, 0, 0, uint64(len(w.Roots)))
	for i, root := range w.Roots {
		w.row(objectNode, uint64(firstRootString+i), uint64(2+2*i), 0, uint64(len(root.Words)))
	}
	groups := w.Groups()
	for o, block := range w.Live() {
		w.Progress.Tick(uint32(o))
		id := 2*uint64(o) + 1
		if w.Process.Size/8 < math.MaxUint32 {
			id = uint64(w.Address(o)-w.Process.Base)/8 + 1
		}
		name := firstRootString + uint64(len(w.Roots)) + uint64(groups.In(block, o))
		w.row(objectNode, name, id, uint64(block.SlotSize), uint64(w.edgeCount(o)))
	}
}

// edges numbers a root's pointers in turn, and an object's by their offsets.
func (w *chromeWriter) edges() {
	paths := w.Paths()
	edge := func(from analysis.RootID, index uint64, target snapshot.Object) {
		if w.Outranks(paths.Root(target), from) {
			w.row(weakEdge, outrankedString, uint64(w.places[target])*nodeFields)
		} else {
			w.row(elementEdge, index, uint64(w.places[target])*nodeFields)
		}
	}
	for i := range w.Roots {
		w.row(elementEdge, uint64(i), uint64(1+i)*nodeFields)
	}
	for id, root := range w.Roots {
		for i, word := range root.Words {
			edge(analysis.RootID(id), uint64(i), word.Target)
		}
	}
	for o := range w.Live() {
		w.Progress.Tick(uint32(o))
		for pointer := range w.Edges(o) {
			edge(paths.Root(o), uint64(pointer.Place), pointer.Target)
		}
	}
}
