// Package page makes the HTML page of `tansu report`.
//
// The page holds a view: a summary of the snapshot, in which everything has a limit, so that its size
// does not grow with the heap's. The scripts in assets/ draw it.
package page

import (
	"fmt"
	"io"
	"path/filepath"
	"time"

	"tansu/cmd/internal/analysis"
	"tansu/cmd/internal/snapshot"
	"tansu/cmd/internal/terminal"
)

// longestName is in characters. The middle of a longer name is left out.
const longestName = 300

// Every name in a view has been through shown.
type view struct {
	Name    string   `json:"-"`
	Facts   []string `json:"-"`
	Notices []string `json:"-"`

	Resident []share  `json:"resident"`
	Tree     *box     `json:"tree"`
	Tables   []table  `json:"tables"`
	Map      heapMap  `json:"map"`
	Paths    []path   `json:"paths"`
	Names    []string `json:"names"`
}

// A share is a part of resident memory. Its key is a class in the style sheet.
type share struct {
	Key     string        `json:"key"`
	Label   string        `json:"label"`
	Meaning string        `json:"meaning"`
	Bytes   snapshot.Size `json:"bytes"`
}

// Write writes the page for a heap.
func Write(to io.Writer, h *analysis.Heap) error { return newView(h).render(to) }

func newView(h *analysis.Heap) *view {
	subject := h.Subject()
	v := &view{
		Name: shown(filepath.Base(subject.Program)),
		Facts: []string{
			shown(subject.Program), fmt.Sprintf("process %d", subject.Process), subject.Heap + " heap",
			subject.Time.Format(time.DateTime+" MST") + ", " + subject.Taken,
		},
	}
	for _, notice := range subject.Notices {
		v.Notices = append(v.Notices, terminal.Text(notice))
	}
	var paths pathList
	v.Tree = newPicture(h, &paths)
	v.Tables = newTables(h, &paths)
	v.Paths, v.Names = paths.trace(h)
	v.Resident, v.Map = shares(h.Split()), newHeapMap(h)
	return v
}

func shares(split analysis.Split) []share {
	return []share{
		{"live", "Live", "Objects that a root leads to", split.Live},
		{"unreachable", "Garbage", "Not yet collected", split.Garbage},
		{"fragmented", "Fragmented", "Free slots between objects", split.Fragmented},
		{"free", "Free", "Kept for new objects", split.Free},
		{"tables", "Tables", "The collector's own", split.Tables},
		{"outside", "Outside the collector", "Code, stacks, malloc and other mappings", split.Outside},
	}
}

// shown spells out whatever a name has that is invisible, or that would reorder the text around it.
func shown(name string) string {
	text := []rune(terminal.Text(name))
	if len(text) > longestName {
		return string(text[:longestName/2]) + "…" + string(text[len(text)-longestName/2:])
	}
	return string(text)
}
