package analysis

import (
	"cmp"

	"tansu/cmd/internal/snapshot"
	"tansu/cmd/internal/terminal"
)

// A Change is the growth of a root or group, which is negative if it shrank.
type Change struct {
	Name    string `json:"name"`
	Bytes   int64  `json:"bytes"`
	Objects int64  `json:"objects"`
	// Now and Example are of the later snapshot. Only a group has an example.
	Now     snapshot.Size    `json:"now"`
	Example snapshot.Address `json:"example,omitempty"`
	// Groups is only for a root.
	Groups []Change `json:"groups,omitempty"`

	exampleGrowth int64 // of the example's cohort
}

// add keeps the example of the cohort that grew most, so that following it leads to the growth.
func (c *Change) add(more Change) {
	better := cmp.Or(cmp.Compare(more.exampleGrowth, c.exampleGrowth), cmp.Compare(more.Example, c.Example)) > 0
	if more.Example != 0 && (c.Example == 0 || better) {
		c.Example, c.exampleGrowth = more.Example, more.exampleGrowth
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
	byRoot, groups := map[string]map[string]*Change{}, map[string]*Change{}
	for key, change := range cohortChanges(before, after) {
		// The later samples name both sides, or a better guess would look like growth.
		group, root := cmp.Or(key.group, after.samples.guess(key.niche)), cmp.Or(after.rootNames[key.root], before.rootNames[key.root])
		if byRoot[root] == nil {
			byRoot[root] = map[string]*Change{}
		}
		entry(byRoot[root], group.Name).add(change)
		entry(groups, group.Name).add(change)
	}
	roots := map[string]*Change{}
	for name, changes := range byRoot {
		roots[name] = sum(changes)
		roots[name].Groups = mostGrown(changes, groupsPerRoot)
	}
	report.Total, report.Roots, report.Groups = *sum(groups), mostGrown(roots, limit), mostGrown(groups, limit)
	report.Total.Name = "live objects"
	return report
}

func cohortChanges(before, after *Summary) map[cohort]Change {
	changes := map[cohort]Change{}
	for _, side := range []*Summary{before, after} {
		for key := range side.cohorts {
			was, is := cmp.Or(before.cohorts[key], &headcount{}), cmp.Or(after.cohorts[key], &headcount{})
			objects := is.objects - was.objects
			bytes := objects * int64(key.size)
			changes[key] = Change{Bytes: bytes, Objects: objects, Now: snapshot.Size(is.objects) * key.size, Example: is.example, exampleGrowth: bytes}
		}
	}
	return changes
}

func sum(changes map[string]*Change) *Change {
	var total Change
	for _, change := range changes {
		total.add(Change{Bytes: change.Bytes, Objects: change.Objects, Now: change.Now})
	}
	return &total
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
