package dialect

import (
	"maps"
	"slices"
	"strings"
)

// A violation is a broken rule, with the path to it from an entry point.
type violation struct {
	problem string
	path    []string
}

func (v violation) String() string {
	return v.problem + "\n\t" + strings.Join(v.path, "\n\t-> ")
}

// A walk visits all that the entry points can reach, breadth first so that paths are short.
// Variables are visited too: itabs, dictionaries and tables hold the targets of indirect calls.
type walk struct {
	*image
	reachedFrom map[*symbol]*symbol
	queue       []*symbol
	violations  []violation
}

func walkImage(m *image) *walk {
	w := &walk{image: m, reachedFrom: map[*symbol]*symbol{}}
	for _, s := range m.symbols {
		if isOurInitTask(s.name) {
			w.report(s, "a package initialiser, which never runs")
		}
		if m.isGoFunction(s) && isEntryPoint(s.name) {
			w.reach(s, nil)
		}
	}
	w.drain()

	// A function whose address is stored anywhere may be called, even if no path above led to it.
	for _, address := range slices.Sorted(maps.Values(m.pointers)) {
		if s := m.symbolAt(address); s != nil && s.start == address && m.isGoFunction(s) && isOurs(s.name) && !neverRuns(s.name) {
			w.reach(s, nil)
		}
	}
	w.drain()
	return w
}

func (w *walk) reach(s, from *symbol) {
	if _, seen := w.reachedFrom[s]; !seen {
		w.reachedFrom[s] = from
		w.queue = append(w.queue, s)
	}
}

func (w *walk) drain() {
	for len(w.queue) > 0 {
		s := w.queue[0]
		w.queue = w.queue[1:]
		if w.isGoFunction(s) {
			w.visitFunction(s)
		} else if !s.isFunction {
			w.visitVariable(s)
		}
	}
}

func (w *walk) visitFunction(f *symbol) {
	b, err := decode(f, w.bytesAt(f.start, f.end))
	if err != nil {
		w.report(f, err.Error())
	}
	if b.floatingPoint != "" {
		w.report(f, "floating point ("+b.floatingPoint+"), whose traps a client may have unmasked")
	}
	w.follow(f, b.references)
}

func (w *walk) visitVariable(v *symbol) {
	var references []uint64
	for address := v.start; address < v.end; address += wordSize {
		if value, ok := w.pointers[address]; ok {
			references = append(references, value)
		}
	}
	w.follow(v, references)
}

// follow stops at the runtime's edge, and reports each user of a forbidden part, not only the first.
func (w *walk) follow(from *symbol, addresses []uint64) {
	var forbidden []*symbol
	for _, address := range addresses {
		to := w.resolve(address)
		switch {
		case to == nil:
		case !isRuntime(to.name):
			w.reach(to, from)
		case !worksWithoutRuntime(to.name) && !slices.Contains(forbidden, to):
			forbidden = append(forbidden, to)
			w.report(from, to.name+" needs Go's runtime, which never starts")
		}
	}
}

// resolve sees through function values and GOT slots, which are one pointer with no symbol.
func (w *walk) resolve(address uint64) *symbol {
	if s := w.symbolAt(address); s != nil {
		return s
	}
	if value, ok := w.pointers[address]; ok {
		return w.symbolAt(value)
	}
	return nil
}

func (w *walk) report(at *symbol, problem string) {
	var path []string
	for s := at; s != nil; s = w.reachedFrom[s] {
		path = append(path, s.name)
	}
	slices.Reverse(path)
	w.violations = append(w.violations, violation{problem, path})
}
