package analysis

import (
	"cmp"
	"slices"
	"time"

	"tansu/cmd/internal/terminal"
	"tansu/internal/snapshot/format"
)

// A Subject says which snapshot a report is about.
type Subject struct {
	Program string    `json:"program"`
	Process uint64    `json:"pid"`
	Time    time.Time `json:"time"`
	// Taken is "on request", "at exit" or "out of memory".
	Taken string `json:"taken"`
	// Heap is "libgc" or "malloc".
	Heap    string   `json:"heap"`
	Notices []string `json:"notices,omitempty"`
}

// Subject describes the snapshot.
func (h *Heap) Subject() Subject {
	taken := [...]string{format.Requested: "on request", format.Exiting: "at exit", format.OutOfMemory: "out of memory"}
	subject := Subject{h.Process.Program, h.Process.ID, h.Process.Time, taken[h.Process.Reason], "malloc", h.Notices}
	if h.Process.Heap == format.Collected {
		subject.Heap = "libgc"
	}
	return subject
}

// Print adds a heading, and the notices.
func (s Subject) Print(page *terminal.Page) {
	page.Line("%s, process %d, %s heap, %s, %s", s.Program, s.Process, s.Heap, s.Time.Format(time.DateTime), s.Taken)
	for _, notice := range s.Notices {
		page.Line("Note: %s", notice)
	}
}

// largest sorts rows by size and then by name, and keeps limit of them, or all if that is 0.
func largest[T any, N ~uint64 | ~int64](rows []T, limit int, key func(T) (N, string)) []T {
	slices.SortStableFunc(rows, func(a, b T) int {
		sizeA, nameA := key(a)
		sizeB, nameB := key(b)
		return cmp.Or(cmp.Compare(sizeB, sizeA), cmp.Compare(nameA, nameB))
	})
	if limit > 0 && len(rows) > limit {
		return rows[:limit]
	}
	return rows
}
