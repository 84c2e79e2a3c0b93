package analysis

import (
	"fmt"

	"tansu/cmd/internal/snapshot"
	"tansu/cmd/internal/terminal"
)

// A Split says where a process's resident memory is. The parts add up to Resident.
type Split struct {
	Resident snapshot.Size `json:"resident"`
	// Live is in reachable objects, and Garbage in the others.
	Live    snapshot.Size `json:"live"`
	Garbage snapshot.Size `json:"garbage"`
	// Fragmented is the free slots of blocks that are in use.
	Fragmented snapshot.Size `json:"fragmented"`
	// Free is kept for new blocks.
	Free   snapshot.Size `json:"free"`
	Tables snapshot.Size `json:"tables"`
	// Outside is the rest of the process, or 0 if its size is unknown.
	Outside snapshot.Size `json:"outside"`
}

// SplitMemory is for a snapshot with no graph, given the sizes of its objects from elsewhere.
func SplitMemory(memory snapshot.Memory, live, garbage snapshot.Size) Split {
	live = min(live, memory.Blocks)
	garbage = min(garbage, memory.Blocks-live)
	collector := memory.Blocks + memory.Free + memory.Tables
	resident := max(memory.Process, collector)
	return Split{resident, live, garbage, memory.Blocks - live - garbage, memory.Free, memory.Tables, resident - collector}
}

// Split counts no more of a block's objects than is resident, since a large one may never have been touched.
func (h *Heap) Split() Split {
	var live, garbage snapshot.Size
	for i := range h.Blocks {
		block := &h.Blocks[i]
		reachable := min(h.LiveBytes(block), block.Resident)
		live += reachable
		garbage += min(snapshot.Size(block.End-block.First)*block.SlotSize, block.Resident) - reachable
	}
	return SplitMemory(h.Memory, live, garbage)
}

type part struct {
	size  snapshot.Size
	where string
}

func (s Split) parts() []part {
	return []part{
		{s.Live, "live objects"},
		{s.Garbage, "garbage, not yet collected"},
		{s.Fragmented, "fragmented: free slots between objects"},
		{s.Free, "free, kept for new objects"},
		{s.Tables, "the collector's tables"},
		{s.Outside, "outside the collector: code, stacks, malloc and other mappings"},
		{s.Resident, "in all"},
	}
}

// Print adds the split as a table, less its empty parts.
func (s Split) Print(page *terminal.Page) {
	rows := [][]string{{"Resident", "Share", "Where"}}
	for _, part := range s.parts() {
		if part.size > 0 {
			rows = append(rows, []string{terminal.Bytes(part.size), share(part.size, s.Resident), part.where})
		}
	}
	page.Table(rows)
}

func share(part, whole snapshot.Size) string {
	return fmt.Sprintf("%.0f%%", 100*float64(part)/float64(max(whole, 1)))
}
