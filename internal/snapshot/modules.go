package snapshot

import (
	"cmp"
	"slices"
	"sort"

	"tansu/internal/roots"
	"tansu/internal/snapshot/format"
	"tansu/internal/sys"
)

// modules has the program and its libraries, in order of address.
type modules struct{ loaded sys.Vec[roots.Module] }

// moduleAt returns the module that a is in, or nil.
func (m *modules) moduleAt(a sys.Addr) *roots.Module {
	all := m.loaded.Items
	if i := sort.Search(len(all), func(i int) bool { return all[i].End > a }); i < len(all) && all[i].Has(a) {
		return &all[i]
	}
	return nil
}

func (w *Writer) writeModules() {
	w.Roots.Begin(sys.ThreadID())
	w.Roots.Modules(func(module *roots.Module) { w.loaded.Push(*module) })
	slices.SortFunc(w.loaded.Items, func(a, b roots.Module) int { return cmp.Compare(a.Start, b.Start) })
	// The loader's names may be relative, and it has none for the program.
	w.Roots.EachMapping(func(line []byte) {
		r, _, name := roots.ParseMapping(sys.Text(line))
		if module := w.moduleAt(r.Start); module != nil && module.Name != 0 {
			w.writeModule(module, name)
		}
	})
	for i := range w.loaded.Items {
		if module := &w.loaded.Items[i]; module.Name != 0 {
			w.writeModule(module, w.peekText(module.Name))
		}
	}
}

func (w *Writer) writeModule(module *roots.Module, path string) {
	w.record(format.Module, uint64(module.Bias), uint64(module.Start), uint64(module.End), uint64(module.ThreadLocals))
	w.text(path)
	w.text(sys.Text(module.BuildID[:module.BuildIDSize]))
	module.Name = 0
}

// peekText returns the text at a, which lasts until the next call. It is empty if it cannot be read.
func (w *Writer) peekText(a sys.Addr) string {
	text := w.scratch[:w.Roots.Peeker().Peek(w.scratch[:], a)]
	return sys.Text(text[:max(slices.Index(text, 0), 0)])
}
