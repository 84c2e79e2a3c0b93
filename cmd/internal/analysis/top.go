package analysis

import (
	"slices"

	"tansu/cmd/internal/snapshot"
	"tansu/cmd/internal/terminal"
)

// A TopReport says what retains the most. Each table has the largest first.
type TopReport struct {
	Subject
	// Live and Objects are of all that is reachable.
	Live    snapshot.Size `json:"live"`
	Objects uint64        `json:"objects"`
	Roots   []RootRow     `json:"roots"`
	// RootCount counts the roots that hold anything, listed or not.
	RootCount int        `json:"root_count"`
	Holders   []Holder   `json:"holders"`
	Groups    []GroupRow `json:"groups"`
	Memory    Split      `json:"memory"`
}

// A RootRow is what is credited to a root.
type RootRow struct {
	Name string `json:"name"`
	// Retained is what it alone keeps. Shared is what it is the nearest of several roots to.
	Retained snapshot.Size `json:"retained"`
	Shared   snapshot.Size `json:"shared"`
	// Objects and Groups are of both.
	Objects uint64     `json:"objects"`
	Groups  []GroupRow `json:"groups"`
}

// A GroupRow counts a group's objects, under one root or in all.
type GroupRow struct {
	Group
	Bytes   snapshot.Size `json:"bytes"`
	Objects uint64        `json:"objects"`
	// Retained adds what they dominate. It is only in the table of all groups.
	Retained snapshot.Size `json:"retained,omitempty"`
	// Example is the one that retains the most.
	Example snapshot.Address `json:"example"`
}

// A Holder is an object at which much memory gathers, such as a table or the head of a list.
type Holder struct {
	Address  snapshot.Address `json:"address"`
	Group    string           `json:"group"`
	Retained snapshot.Size    `json:"retained"`
	Objects  uint64           `json:"objects"`
	Root     string           `json:"root"`
}

func (h Holder) order() (snapshot.Size, string) { return h.Retained, "" }

const groupsPerRoot, holdersAlike = 3, 2

// Top makes the report, with at most limit rows in each table, or all if that is 0.
func (h *Heap) Top(limit int) *TopReport {
	tree, groups := h.Tree(), h.NodeGroups()
	holdings := h.census(groups)
	h.Progress.Step("Adding up", 0)
	report := &TopReport{Subject: h.Subject(), Live: tree.Retained(Top), Objects: tree.Objects(Top), Roots: []RootRow{}, Memory: h.Split()}
	all := map[GroupID]*tally{}
	for id, held := range holdings {
		if held.objects == 0 {
			continue
		}
		rows := largest(h.groupRows(held.groups, nil), groupsPerRoot, func(g GroupRow) (snapshot.Size, string) { return g.Bytes, g.Name })
		report.Roots = append(report.Roots, RootRow{h.Roots[id].Name, held.bytes - held.shared, held.shared, held.objects, rows})
		for group, count := range held.groups {
			entry(all, group).add(*count)
		}
	}
	report.RootCount = len(report.Roots)
	report.Roots = largest(report.Roots, limit, func(r RootRow) (snapshot.Size, string) { return r.Retained + r.Shared, r.Name })
	report.Holders = largest(h.holders(groups), limit, Holder.order)
	report.Groups = largest(h.groupRows(all, h.retainedByGroup(groups)), limit, func(g GroupRow) (snapshot.Size, string) { return g.Retained, g.Name })
	return report
}

func (h *Heap) groupRows(tallies map[GroupID]*tally, retained []snapshot.Size) []GroupRow {
	rows := make([]GroupRow, 0, len(tallies))
	for id, count := range tallies {
		row := GroupRow{Group: h.groups.List[id], Bytes: count.bytes, Objects: count.objects, Example: h.addressOf(count.example)}
		if retained != nil {
			row.Retained = retained[id]
		}
		rows = append(rows, row)
	}
	return rows
}

// retainedByGroup counts an object only if no other of its group dominates it, so nothing counts twice.
func (h *Heap) retainedByGroup(groups []GroupID) []snapshot.Size {
	tree := h.tree
	retained, counted := make([]snapshot.Size, len(h.groups.List)), make([]Node, len(h.groups.List))
	for n := range tree.End(Top) {
		if _, isObject := tree.Object(n); isObject && n >= counted[groups[n]] {
			retained[groups[n]] += tree.Retained(n)
			counted[groups[n]] = tree.End(n)
		}
	}
	return retained
}

// holders lists the objects that retain a hundredth of the heap. It leaves out those that only lead
// to one object of another group, and those under a listed one of their own group. It lists only a few that are alike.
func (h *Heap) holders(groups []GroupID) []Holder {
	tree, holders := h.tree, []Holder{}
	least, listed := tree.Retained(Top)/100, make([]Node, len(h.groups.List))
	onlyLeads := func(n Node) bool {
		for child := range tree.Children(n) {
			if groups[child] != groups[n] && tree.Retained(child) > tree.Retained(n)/10*9 {
				return true
			}
		}
		return false
	}
	for child := range tree.Children(Top) {
		for n := child; n < tree.End(child) && tree.Retained(child) >= least; n++ {
			if o, isObject := tree.Object(n); isObject && tree.Retained(n) >= least && n >= listed[groups[n]] && !onlyLeads(n) {
				listed[groups[n]] = tree.End(n)
				root, _ := h.Owner(child)
				holders = append(holders, Holder{h.Address(o), h.GroupName(o), tree.Retained(n), tree.Objects(n), h.Roots[root].Name})
			}
		}
	}
	alike := map[[2]string]int{}
	return slices.DeleteFunc(largest(holders, 0, Holder.order), func(holder Holder) bool {
		key := [2]string{holder.Root, holder.Group}
		alike[key]++
		return alike[key] > holdersAlike
	})
}

// Print adds the report as text.
func (r *TopReport) Print(page *terminal.Page) {
	r.Subject.Print(page)
	page.Line("%s is alive, in %s, under %s.", terminal.Bytes(r.Live), terminal.Counted(r.Objects, "object"), terminal.Counted(r.RootCount, "root"))
	roots := [][]string{{"Retained", "Shared", "Share", "Objects", "Root"}}
	for _, root := range r.Roots {
		roots = append(roots, []string{
			terminal.Bytes(root.Retained), terminal.Bytes(root.Shared), share(root.Retained+root.Shared, r.Live), terminal.Count(root.Objects), root.Name,
		})
		for _, group := range root.Groups {
			roots = append(roots, []string{"", "", "", terminal.Count(group.Objects), describeGroup(group.Name, terminal.Bytes(group.Bytes), group.Example)})
		}
	}
	holders := [][]string{{"Retained", "Objects", "Address", "Object"}}
	for _, holder := range r.Holders {
		holders = append(holders, []string{
			terminal.Bytes(holder.Retained), terminal.Count(holder.Objects), holder.Address.String(), holder.Group + ", under " + holder.Root,
		})
	}
	groups := [][]string{{"Retained", "Own", "Objects", "Example", "Class, site or size"}}
	for _, group := range r.Groups {
		groups = append(groups, []string{
			terminal.Bytes(group.Retained), terminal.Bytes(group.Bytes), terminal.Count(group.Objects), group.Example.String(), group.Name,
		})
	}
	for _, table := range [][][]string{roots, holders, groups} {
		if len(table) > 1 {
			page.Line("")
			page.Table(table)
		}
	}
	page.Line("")
	r.Memory.Print(page)
}

// describeGroup is a line under a root's.
func describeGroup(name, bytes string, example snapshot.Address) string {
	if example == 0 {
		return "  " + name + ": " + bytes
	}
	return "  " + name + ": " + bytes + ", such as " + example.String()
}
