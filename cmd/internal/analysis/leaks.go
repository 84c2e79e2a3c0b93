package analysis

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"tansu/cmd/internal/snapshot"
	"tansu/cmd/internal/symbols"
	"tansu/cmd/internal/terminal"
	"tansu/internal/snapshot/format"
)

// A LeakReport lists unreachable blocks by where they were allocated. Print it with terminal.Print.
type LeakReport struct {
	Subject
	Leaked Leaked `json:"leaked"`
	// Mistaken is the blocks that looked unreachable and were freed later. It and Verdict are only for --malloc=report.
	Mistaken *Leaked `json:"mistaken,omitempty"`
	Verdict  string  `json:"verdict,omitempty"`
}

// An Amount is of blocks, at the sizes that were asked for.
type Amount struct {
	Bytes  snapshot.Size `json:"bytes"`
	Blocks uint64        `json:"blocks"`
	// Indirect counts those that another unreachable block points to.
	Indirect uint64 `json:"indirect"`
}

func (a *Amount) add(more Amount) {
	a.Bytes, a.Blocks, a.Indirect = a.Bytes+more.Bytes, a.Blocks+more.Blocks, a.Indirect+more.Indirect
}

func (a Amount) String() string {
	return terminal.Bytes(a.Bytes) + " in " + terminal.Counted(a.Blocks, "block")
}

// Leaked is a total, and the largest of the sites that make it up.
type Leaked struct {
	Amount
	SiteCount int        `json:"site_count"`
	Sites     []LeakSite `json:"sites"`
}

// A LeakSite is a line that allocates, or else a Group, and the commonest ways in which it was called.
type LeakSite struct {
	Name string `json:"name"`
	Amount
	Stacks []LeakStack `json:"stacks,omitempty"`
}

// A LeakStack starts with the site's own frame.
type LeakStack struct {
	Amount
	Frames []symbols.Frame `json:"frames"`
}

const (
	stacksShown  = 3
	callersShown = 6
)

// An origin is a site, or else a group.
type origin struct {
	site  snapshot.SiteID
	group GroupID
}

// Leaks reports on the unreachable blocks. It lists at most limit sites, or all if that is 0.
func (h *Heap) Leaks(limit int) *LeakReport {
	report := &LeakReport{Subject: h.Subject(), Leaked: h.bySite(h.unreachable(), limit)}
	if h.Process.Heap != format.MallocReport {
		return report
	}
	amounts := map[origin]Amount{}
	for _, record := range h.Mistaken {
		from := origin{record.Site, noGroup}
		amount := amounts[from]
		amount.add(Amount{Bytes: record.Bytes, Blocks: record.Blocks})
		amounts[from] = amount
	}
	report.Mistaken = new(h.bySite(amounts, limit))
	report.Verdict = "No block looked unreachable and was freed later, so this run gives no sign that reclaiming is unsafe."
	if count := report.Mistaken.Blocks; count > 0 {
		report.Verdict = fmt.Sprintf("Reclaiming is NOT safe for this program: it hides pointers, and freed %s that had looked unreachable.",
			terminal.Counted(count, "block"))
	}
	return report
}

const noGroup = ^GroupID(0)

func (h *Heap) unreachable() map[origin]Amount {
	held := newBitset(h.Count())
	for o := range h.Count() {
		for _, target := range h.Targets(o) {
			if !h.Reachable(o) && target != snapshot.None && target != o {
				held.add(target)
			}
		}
	}
	amounts := map[origin]Amount{}
	for o := range h.Count() {
		if h.Reachable(o) {
			continue
		}
		from := origin{h.Site(o), noGroup}
		if from.site == 0 {
			from.group = h.Groups().Of(o)
		}
		amount := amounts[from]
		if amount.add(Amount{Bytes: h.Asked(o), Blocks: 1}); held.has(o) {
			amount.Indirect++
		}
		amounts[from] = amount
	}
	return amounts
}

func (h *Heap) bySite(amounts map[origin]Amount, limit int) Leaked {
	var leaked Leaked
	sites := map[string]*LeakSite{}
	largestFirst := func(a, b origin) int {
		return cmp.Or(cmp.Compare(amounts[b].Bytes, amounts[a].Bytes), cmp.Compare(a.site, b.site))
	}
	for _, from := range slices.SortedFunc(maps.Keys(amounts), largestFirst) {
		name, path, frames := "an unknown site", "", h.Symbols.Callers(from.site)
		if len(frames) > 0 {
			name, path = frames[0].String(), frames[0].File
		} else if from.group != noGroup {
			name = strings.TrimPrefix(h.groups.List[from.group].Name, "from ")
		}
		site := sites[name+path]
		if site == nil {
			site = &LeakSite{Name: name}
			sites[name+path] = site
		}
		leaked.add(amounts[from])
		if site.add(amounts[from]); len(frames) > 0 {
			site.addStack(LeakStack{amounts[from], frames})
		}
	}
	leaked.SiteCount, leaked.Sites = len(sites), []LeakSite{}
	for _, site := range sites {
		slices.SortStableFunc(site.Stacks, func(a, b LeakStack) int { return cmp.Compare(b.Bytes, a.Bytes) })
		leaked.Sites = append(leaked.Sites, *site)
	}
	leaked.Sites = largest(leaked.Sites, limit, func(s LeakSite) (snapshot.Size, string) { return s.Bytes, s.Name })
	return leaked
}

// addStack joins stacks that read the same, as those of an unrolled loop do.
func (s *LeakSite) addStack(stack LeakStack) {
	for i := range s.Stacks {
		if slices.EqualFunc(s.Stacks[i].Frames, stack.Frames, func(a, b symbols.Frame) bool { return a.String() == b.String() }) {
			s.Stacks[i].add(stack.Amount)
			return
		}
	}
	if len(s.Stacks) < stacksShown {
		s.Stacks = append(s.Stacks, stack)
	}
}

// Print adds the report as text.
func (r *LeakReport) Print(page *terminal.Page) {
	r.Subject.Print(page)
	if r.Leaked.Blocks == 0 {
		page.Line("No leaks: every block is reachable.")
	} else {
		page.Line("Leaked: %v, from %s.", r.Leaked.Amount, terminal.Counted(r.Leaked.SiteCount, "site"))
		r.Leaked.printSites(page)
	}
	if r.Mistaken == nil {
		return
	}
	page.Line("")
	page.Line("Looked unreachable and were freed later: %s.", terminal.Counted(r.Mistaken.Blocks, "block"))
	if r.Mistaken.Blocks > 0 {
		r.Mistaken.printSites(page)
		page.Line("")
	}
	page.Line("%s", r.Verdict)
}

func (l *Leaked) printSites(page *terminal.Page) {
	for _, site := range l.Sites {
		page.Line("")
		page.Line("%v: %s", site.Amount, site.Name)
		if site.Indirect > 0 {
			page.Line("    %s of them held by other leaked blocks", terminal.Count(site.Indirect))
		}
		for _, stack := range site.Stacks {
			lead := "called from"
			if stack.Blocks != site.Blocks && len(stack.Frames) > 1 {
				page.Line("  %v", stack.Amount)
			}
			for _, caller := range stack.Frames[1:min(len(stack.Frames), 1+callersShown)] {
				page.Line("    %11s %v", lead, caller)
				lead = "from"
			}
		}
	}
	if more := l.SiteCount - len(l.Sites); more > 0 {
		page.Line("")
		page.Line("and %s", terminal.Counted(more, "smaller site"))
	}
}
