package analysis

import (
	"fmt"

	"tansu/cmd/internal/snapshot"
	"tansu/cmd/internal/symbols"
	"tansu/cmd/internal/terminal"
)

// A WhyReport says why one object is alive.
type WhyReport struct {
	Subject
	Address snapshot.Address `json:"address"`
	Size    snapshot.Size    `json:"size"`
	Group   string           `json:"group"`
	// Allocated is the calls that made it, if they are known.
	Allocated []symbols.Frame `json:"allocated,omitempty"`
	// Path is the shortest, or nil if the object is garbage.
	Path     *Path         `json:"path"`
	Retained snapshot.Size `json:"retained"`
	// Shared says that other roots of the same rank reach it too.
	Shared bool `json:"shared"`
	// Doubtful says that Path has a pointer that looks false. Sound is then the shortest path with none, if there is one.
	Doubtful bool  `json:"doubtful"`
	Sound    *Path `json:"sound_path,omitempty"`
}

// Why reports on the object that holds an address. ends is as for Paths.To.
func (h *Heap) Why(address snapshot.Address, ends int) (*WhyReport, error) {
	o := h.Containing(address)
	if o == snapshot.None {
		if start, end := h.Process.Base, h.Process.Base+snapshot.Address(h.Process.Size); address < start || address >= end {
			return nil, fmt.Errorf("%v is outside the heap, which runs from %v to %v", address, start, end)
		}
		return nil, fmt.Errorf("no object is at %v: that memory was free", address)
	}
	tree := h.Tree()
	report := &WhyReport{
		Subject: h.Subject(), Address: h.Address(o), Size: h.Size(o), Group: h.GroupName(o), Allocated: h.Symbols.Callers(h.Site(o)),
	}
	n := tree.Node(o)
	if n == Top {
		return report, nil
	}
	for report.Retained = tree.Retained(n); tree.Parent(n) != Top; {
		n = tree.Parent(n)
	}
	_, report.Shared = tree.Object(n)
	report.Path = h.Paths().To(o, ends)
	if report.Doubtful = report.Path.Doubtful(); report.Doubtful {
		h.paths = nil // two at once would double their memory
		report.Sound = h.findPaths(true, h.Progress).To(o, ends)
	}
	return report, nil
}

// Print adds the report as text.
func (r *WhyReport) Print(page *terminal.Page) {
	r.Subject.Print(page)
	if r.Path == nil {
		page.Line("%v (%s) is garbage: no root leads to it.", r.Address, r.Group)
	} else {
		page.Line("%v is alive, and retains %s.", r.Address, terminal.Bytes(r.Retained))
	}
	for i, frame := range r.Allocated[:min(len(r.Allocated), 1+callersShown)] {
		page.Line("%16s %v", []string{"allocated in", "called from"}[min(i, 1)], frame)
	}
	if r.Path == nil {
		return
	}
	r.Path.print(page)
	switch {
	case r.Sound != nil:
		page.Line("")
		page.Line("It is also kept by pointers that all look real:")
		r.Sound.print(page)
	case r.Doubtful:
		page.Line("")
		page.Line("Every path to it has a pointer that looks false.")
	case r.Shared:
		page.Line("")
		page.Line("Other roots reach it too, so clearing this one would not free it.")
	}
}

func (p *Path) print(page *terminal.Page) {
	page.Line("")
	page.Line("%s", p.Root)
	rows := [][]string{{"From", "To", "Size", "Class, site or size"}}
	for _, step := range p.Steps {
		if step.Skipped > 0 {
			rows = append(rows, []string{"", "...", "", terminal.Counted(step.Skipped, "more object")})
		}
		from, to := "", step.Address.String()
		if step.Offset != nil {
			from = fmt.Sprintf("+%d", *step.Offset)
		} else if step.Word != 0 {
			from = step.Word.String()
		}
		if step.Interior != 0 {
			to += fmt.Sprintf("+%d", step.Interior)
		}
		rows = append(rows, []string{from, to, terminal.Bytes(step.Size), step.Group})
		if step.Doubt != "" {
			rows = append(rows, []string{"", "", "", "^ may be a false pointer: " + step.Doubt})
		}
	}
	page.Table(rows)
}
