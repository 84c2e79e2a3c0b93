package symbols

import (
	"cmp"
	"debug/dwarf"
	"slices"
	"sort"

	"tansu/cmd/internal/snapshot"
)

// A source reads a module's DWARF, a unit at a time. Where that is missing or broken, it knows nothing.
type source struct {
	data  *dwarf.Data
	units []span[*unit]
	// variables has the static variables' entries by address, once one has been asked for.
	variables map[snapshot.Address]*dwarf.Entry
}

// A span gives a value to a range of code.
type span[T any] struct {
	start, end uint64
	value      T
}

func sortSpans[T any](spans []span[T]) {
	slices.SortStableFunc(spans, func(a, b span[T]) int { return cmp.Compare(a.start, b.start) })
}

func valueAt[T any](spans []span[T], code uint64) (value T, found bool) {
	i := sort.Search(len(spans), func(i int) bool { return spans[i].start > code }) - 1
	if i < 0 || code >= spans[i].end {
		return value, false
	}
	return spans[i].value, true
}

// addSpans skips ranges at 0, where the linker leaves the code that it dropped.
func addSpans[T any](spans []span[T], data *dwarf.Data, entry *dwarf.Entry, value T) []span[T] {
	ranges, _ := data.Ranges(entry)
	for _, bounds := range ranges {
		if bounds[0] != 0 && bounds[0] < bounds[1] {
			spans = append(spans, span[T]{bounds[0], bounds[1], value})
		}
	}
	return spans
}

type unit struct {
	entry     *dwarf.Entry
	loaded    bool
	files     []*dwarf.LineFile
	lines     []span[position]
	functions []span[*function]
}

type position struct {
	file *dwarf.LineFile
	line int64
}

// A function is a real or an inlined one.
type function struct {
	entry   *dwarf.Entry
	inlined []span[*function]
}

func (m *moduleFile) dwarf() *source {
	if m.source != nil {
		return m.source
	}
	m.source = &source{}
	data, err := m.files[len(m.files)-1].DWARF()
	if err != nil {
		return m.source
	}
	m.source.data = data
	for reader := data.Reader(); ; reader.SkipChildren() {
		entry, _ := reader.Next()
		if entry == nil {
			break
		}
		m.source.units = addSpans(m.source.units, data, entry, &unit{entry: entry})
	}
	sortSpans(m.source.units)
	return m.source
}

// linesAt describes an instruction, with inlined calls first. The last Function, which is the real one, is left to the symbols.
func (s *source) linesAt(code uint64) []snapshot.Line {
	u, found := valueAt(s.units, code)
	if !found {
		return nil
	}
	if !u.loaded {
		u.loaded = true
		s.loadLines(u)
		s.loadFunctions(u)
	}
	var lines []snapshot.Line
	name := ""
	add := func(at position) {
		line := snapshot.Line{Function: name, Number: uint64(max(at.line, 0))}
		if at.file != nil {
			line.File = at.file.Name
		}
		lines = append(lines, line)
	}
	for f, _ := valueAt(u.functions, code); f != nil; {
		if f, _ = valueAt(f.inlined, code); f != nil {
			var call position
			call.line, _ = f.entry.Val(dwarf.AttrCallLine).(int64)
			if i, ok := f.entry.Val(dwarf.AttrCallFile).(int64); ok && uint64(i) < uint64(len(u.files)) {
				call.file = u.files[i]
			}
			add(call)
			name = s.nameOf(f.entry)
		}
	}
	innermost, _ := valueAt(u.lines, code)
	add(innermost)
	slices.Reverse(lines)
	return lines
}

func (s *source) loadLines(u *unit) {
	reader, _ := s.data.LineReader(u.entry)
	if reader == nil {
		return
	}
	row, next := dwarf.LineEntry{EndSequence: true}, dwarf.LineEntry{}
	for ; reader.Next(&next) == nil; row = next {
		if !row.EndSequence && row.Address < next.Address {
			u.lines = append(u.lines, span[position]{row.Address, next.Address, position{row.File, int64(row.Line)}})
		}
	}
	sortSpans(u.lines)
	u.files = reader.Files()
}

func (s *source) loadFunctions(u *unit) {
	reader := s.data.Reader()
	reader.Seek(u.entry.Offset)
	var open []*function // for each entry whose children are being read, the function that it is in
	for {
		entry, _ := reader.Next()
		if entry == nil {
			break
		}
		var current *function
		if len(open) > 0 {
			current = open[len(open)-1]
		}
		switch {
		case entry.Tag == 0 && len(open) > 0:
			if open = open[:len(open)-1]; current != nil && len(open) > 0 && open[len(open)-1] != current {
				sortSpans(current.inlined)
			}
		case entry.Tag == dwarf.TagSubprogram:
			current = &function{entry: entry}
			u.functions = addSpans(u.functions, s.data, entry, current)
		case entry.Tag == dwarf.TagInlinedSubroutine && current != nil:
			inner := &function{entry: entry}
			current.inlined, current = addSpans(current.inlined, s.data, entry, inner), inner
		}
		if entry.Children {
			open = append(open, current)
		}
		if len(open) == 0 {
			break
		}
	}
	sortSpans(u.functions)
}

func (s *source) nameOf(entry *dwarf.Entry) string {
	if name, ok := s.inherited(entry, dwarf.AttrLinkageName).(string); ok {
		return readable(name)
	}
	name, _ := s.inherited(entry, dwarf.AttrName).(string)
	return name
}

// inherited looks for an attribute in an entry, and in those that it is an instance or definition of.
func (s *source) inherited(entry *dwarf.Entry, attribute dwarf.Attr) any {
	const mostHops = 4
	for hop := 0; entry != nil && hop < mostHops; hop++ {
		if value := entry.Val(attribute); value != nil {
			return value
		}
		origin, ok := cmp.Or(entry.Val(dwarf.AttrAbstractOrigin), entry.Val(dwarf.AttrSpecification)).(dwarf.Offset)
		if !ok {
			break
		}
		reader := s.data.Reader()
		reader.Seek(origin)
		entry, _ = reader.Next()
	}
	return nil
}
