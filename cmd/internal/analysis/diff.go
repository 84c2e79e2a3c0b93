package analysis

import (
	"tansu/cmd/internal/snapshot"
	"tansu/cmd/internal/terminal"
)

// A Summary is all that Diff needs of a heap, so that only one is in memory at a time.
// Roots and groups go by name, so snapshots of two runs can be compared.
type Summary struct {
	subject Subject
	memory  Split
	roots   map[string]*rootSummary // by lasting name
}

type rootSummary struct {
	name   string
	groups map[string]*Change // from nothing
}

// Summary takes a census of the heap.
func (h *Heap) Summary() *Summary {
	holdings := h.census(h.NodeGroups())
	s := &Summary{h.Subject(), h.Split(), map[string]*rootSummary{}}
	for id, held := range holdings {
		if held.objects == 0 {
			continue
		}
		lasting := h.Roots[id].lasting
		root := entry(s.roots, lasting)
		if root.groups == nil {
			*root = rootSummary{h.Roots[id].Name, map[string]*Change{}}
		} else {
			root.name = lasting // it stands for several
		}
		for _, row := range h.groupRows(held.groups, nil) {
			entry(root.groups, row.Name).add(Change{Bytes: int64(row.Bytes), Objects: int64(row.Objects), Now: row.Bytes, Example: row.Example})
		}
	}
	return s
}

// A Change is the growth of a root or group, which is negative if it shrank.
type Change struct {
	Name    string `json:"name"`
	Bytes   int64  `json:"bytes"`
	Objects int64  `json:"objects"`
	// Now and Example are of the later snapshot.
	Now     snapshot.Size    `json:"now"`
	Example snapshot.Address `json:"example,omitempty"`
	// Groups is only for a root.
	Groups []Change `json:"groups,omitempty"`
}

func (c *Change) add(more Change) {
	if more.Now > c.Now {
		c.Example = more.Example
	}
	c.Bytes, c.Objects, c.Now = c.Bytes+more.Bytes, c.Objects+more.Objects, c.Now+more.Now
}

// A DiffReport says what grew, and under which root. Each table has the most growth first.
type DiffReport struct {
	Before       Subject  `json:"before"`
	After        Subject  `json:"after"`
	Total        Change   `json:"total"`
	Roots        []Change `json:"roots"`
	Groups       []Change `json:"groups"`
	MemoryBefore Split    `json:"memory_before"`
	MemoryAfter  Split    `json:"memory_after"`
}

// Diff makes the report, with at most limit rows in each table, or all if that is 0.
func Diff(before, after *Summary, limit int) *DiffReport {
	report := &DiffReport{Before: before.subject, After: after.subject, MemoryBefore: before.memory, MemoryAfter: after.memory}
	changes := map[string]*rootSummary{}
	for _, side := range []*Summary{before, after} {
		for lasting, root := range side.roots {
			changed := entry(changes, lasting)
			if changed.name = root.name; changed.groups == nil {
				changed.groups = map[string]*Change{}
			}
			for name, group := range root.groups {
				change := *group
				if side == before {
					change = Change{Bytes: -group.Bytes, Objects: -group.Objects}
				}
				entry(changed.groups, name).add(change)
			}
		}
	}
	roots, groups := map[string]*Change{}, map[string]*Change{}
	for _, changed := range changes {
		root := entry(roots, changed.name)
		for name, group := range changed.groups {
			root.add(*group)
			entry(groups, name).add(*group)
			report.Total.add(*group)
		}
		root.Groups = mostGrown(changed.groups, groupsPerRoot)
	}
	report.Total.Name, report.Total.Example = "live objects", 0
	report.Roots, report.Groups = mostGrown(roots, limit), mostGrown(groups, limit)
	for i := range report.Roots {
		report.Roots[i].Example = 0
	}
	return report
}

func mostGrown(changes map[string]*Change, limit int) []Change {
	rows := []Change{}
	for name, change := range changes {
		if change.Name = name; change.Bytes != 0 || change.Objects != 0 {
			rows = append(rows, *change)
		}
	}
	return largest(rows, limit, func(c Change) (int64, string) { return c.Bytes, c.Name })
}

func signed(number int64, show func(int64) string) string {
	if number > 0 {
		return "+" + show(number)
	}
	return show(number)
}

func (c Change) cells(last ...string) []string {
	return append([]string{signed(c.Bytes, terminal.Bytes), signed(c.Objects, terminal.Count), terminal.Bytes(c.Now)}, last...)
}

// Print adds the report as text.
func (r *DiffReport) Print(page *terminal.Page) {
	r.Before.Print(page)
	r.After.Print(page)
	if r.After.Time.Before(r.Before.Time) {
		page.Line("Note: the second snapshot is the older one.")
	}
	roots := [][]string{{"Growth", "Objects", "Now", "Root"}}
	for _, root := range r.Roots {
		roots = append(roots, root.cells(root.Name))
		for _, group := range root.Groups {
			roots = append(roots, []string{"", signed(group.Objects, terminal.Count), "", describeGroup(group.Name, signed(group.Bytes, terminal.Bytes), group.Example)})
		}
	}
	page.Line("")
	page.Table(append(roots, r.Total.cells("in all")))
	groups := [][]string{{"Growth", "Objects", "Now", "Class, site or size"}}
	for _, group := range r.Groups {
		groups = append(groups, group.cells(group.Name))
	}
	if len(groups) > 1 {
		page.Line("")
		page.Table(groups)
	}
	memory, before := [][]string{{"Growth", "Resident", "Where"}}, r.MemoryBefore.parts()
	for i, part := range r.MemoryAfter.parts() {
		memory = append(memory, []string{signed(int64(part.size-before[i].size), terminal.Bytes), terminal.Bytes(part.size), part.where})
	}
	page.Line("")
	page.Table(memory)
}
