package page

import (
	"fmt"

	"tansu/cmd/internal/analysis"
	"tansu/cmd/internal/snapshot"
	"tansu/cmd/internal/terminal"
)

const mostRows = 500

// A table's first column names a row, and its last is the size that it is first sorted by.
type table struct {
	Title   string   `json:"title"`
	Columns []column `json:"columns"`
	Rows    []row    `json:"rows"`
	// Note explains the columns, and says if rows are left out.
	Note      string `json:"note"`
	PathTitle string `json:"pathTitle"`
}

// A column's Format is "text", "address", "count" or "size".
type column struct {
	Title  string `json:"title"`
	Format string `json:"format"`
}

type row struct {
	Cells []any  `json:"cells"`
	Path  pathID `json:"path"`
}

// newTables has the tables of `tansu top`.
func newTables(h *analysis.Heap, paths *pathList) []table {
	top := h.Top(mostRows)
	add := func(t *table, example snapshot.Address, name string, cells ...any) {
		t.Rows = append(t.Rows, row{append([]any{shown(name)}, cells...), paths.to(h.Containing(example))})
	}
	roots := table{
		"Roots", []column{{"Root", "text"}, {"Objects", "count"}, {"Shared", "size"}, {"Total", "size"}}, []row{},
		leftOut(len(top.Roots), top.RootCount) + "Memory that several roots reach is shared, and counts for the nearest.", "Path to an example",
	}
	for _, root := range top.Roots {
		add(&roots, root.Groups[0].Example, root.Name, root.Objects, root.Shared, root.Retained+root.Shared)
	}
	groups := table{
		"Groups", []column{{"Class, site or size", "text"}, {"Objects", "count"}, {"Own size", "size"}, {"Retained", "size"}}, []row{},
		"Retained adds what only the group's objects keep alive.", "Path to the largest",
	}
	if len(top.Groups) == mostRows {
		groups.Note = leftOut(mostRows, len(h.Groups().List)) + groups.Note
	}
	for _, group := range top.Groups {
		add(&groups, group.Example, group.Name, group.Objects, group.Bytes, group.Retained)
	}
	holders := table{
		"Objects", []column{{"Object", "text"}, {"Address", "address"}, {"Objects", "count"}, {"Retained", "size"}}, []row{},
		"These are the objects at which 1% or more of live memory gathers.", "Path from a root",
	}
	for _, holder := range top.Holders {
		add(&holders, holder.Address, holder.Group, holder.Address, holder.Objects, holder.Retained)
	}
	return []table{roots, groups, holders}
}

func leftOut(listed, all int) string {
	if listed == all {
		return ""
	}
	return fmt.Sprintf("The page has the largest %s of %s; “tansu top” can list them all. ", terminal.Count(listed), terminal.Count(all))
}
