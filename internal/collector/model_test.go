package collector_test

import (
	"cmp"
	"maps"
	"slices"

	"tansu/internal/finalize"
	"tansu/internal/heap"
	"tansu/internal/sys"
)

// An area is an object or a root, with a copy of what it should hold.
type area struct {
	sys.Range
	words []sys.Addr
	// asked is the size that the program asked for, and may write.
	asked sys.Size
	// scans reports whether the collector should take a word for a possible pointer.
	scans         func(word int) bool
	kind          heap.Kind
	ignoreOffPage bool
}

func everyWord(int) bool { return true }
func noWord(int) bool    { return false }

func (a *area) address(word int) sys.Addr { return a.Start.Plus(sys.Size(word) * sys.WordSize) }
func (a *area) writable() int             { return int(a.asked / sys.WordSize) }
func (a *area) actual() []sys.Addr {
	return sys.SliceAt[sys.Addr](a.Start, int(a.Size()/sys.WordSize))
}

func (a *area) store(word int, value sys.Addr) {
	a.words[word] = value
	a.address(word).Store(value)
}

func (a *area) isUncollectable() bool {
	return a.kind == heap.Uncollectable || a.kind == heap.PointerFreeUncollectable
}

// A field is a word of an area.
type field struct {
	holder *area
	word   int
}

func (f field) address() sys.Addr { return f.holder.address(f.word) }

// links gives each link's target.
type links map[field]*area

type objectSet map[*area]bool

// A model says what a collection must do. It knows nothing of blocks, states or mark stacks.
type model struct {
	allInterior   bool
	displacements []sys.Size

	objects []*area // in order of address
	static  *area
	stacks  []*area

	finalizers  map[*area]finalize.Finalizer
	queue       map[*area]finalize.Finalizer
	short, long links
}

// firstEndingAfter returns the index of the first object that ends above a.
func (m *model) firstEndingAfter(a sys.Addr) int {
	i, _ := slices.BinarySearchFunc(m.objects, a, func(o *area, a sys.Addr) int { return cmp.Compare(o.End-1, a) })
	return i
}

// objectAt returns the object that a word on a stack keeps, or nil.
func (m *model) objectAt(word sys.Addr) *area {
	if i := m.firstEndingAfter(word); i < len(m.objects) && m.objects[i].Has(word) {
		return m.objects[i]
	}
	return nil
}

// referent returns the object that a word in the heap or in static data keeps, or nil.
func (m *model) referent(word sys.Addr) *area {
	o := m.objectAt(word)
	if o == nil {
		return nil
	}
	offset := sys.Size(word - o.Start)
	if m.allInterior && (!o.ignoreOffPage || offset < heap.UnitSize) || !m.allInterior && slices.Contains(m.displacements, offset) {
		return o
	}
	return nil
}

func (m *model) children(a *area) (children []*area) {
	for i, word := range a.words {
		if word > mostFiller && a.scans(i) {
			children = append(children, m.referent(word))
		}
	}
	return children
}

// reach adds to a set all that the given objects lead to. It ignores nil.
func (m *model) reach(set objectSet, from ...*area) {
	for _, o := range from {
		if o != nil && !set[o] {
			set[o] = true
			m.reach(set, m.children(o)...)
		}
	}
}

func (m *model) roots() []*area {
	roots := m.children(m.static)
	for _, stack := range m.stacks {
		for _, word := range stack.words {
			roots = append(roots, m.objectAt(word))
		}
	}
	for _, o := range m.objects {
		if o.isUncollectable() {
			roots = append(roots, o)
		}
	}
	for _, finalizer := range m.finalizers {
		roots = append(roots, m.objectAt(finalizer.Data))
	}
	for o, finalizer := range m.queue {
		roots = append(roots, o, m.objectAt(finalizer.Data))
	}
	return roots
}

// collect removes the objects that a collection must free, and returns them.
func (m *model) collect() (dead []*area) {
	kept := objectSet{}
	m.reach(kept, m.roots()...)
	m.short.clearUnless(kept)
	m.queueFinalizers(kept)
	m.long.clearUnless(kept)

	m.objects = slices.DeleteFunc(m.objects, func(o *area) bool {
		if !kept[o] {
			dead = append(dead, o)
		}
		return !kept[o]
	})
	for _, table := range []links{m.short, m.long} {
		maps.DeleteFunc(table, func(link field, _ *area) bool { return slices.Contains(dead, link.holder) })
	}
	return dead
}

// queueFinalizers queues those that are due, and adds to kept all that a finalizer could see.
func (m *model) queueFinalizers(kept objectSet) {
	for o, finalizer := range m.finalizers {
		for _, child := range m.children(o) {
			if finalizer.Order != finalize.Unordered && (finalizer.Order != finalize.IgnoreSelf || child != o) {
				m.reach(kept, child)
			}
		}
	}
	for _, lastResort := range []bool{false, true} {
		var due []*area
		for o, finalizer := range m.finalizers {
			if !kept[o] && (finalizer.Order == finalize.LastResort) == lastResort {
				due = append(due, o)
				m.queue[o] = finalizer
				delete(m.finalizers, o)
			}
		}
		m.reach(kept, due...)
	}
}

func (l links) clearUnless(kept objectSet) {
	for link, target := range l {
		if !kept[target] {
			link.holder.words[link.word] = 0
			delete(l, link)
		}
	}
}

// inOrder lists the links by address, so that a seed always draws the same one.
func (l links) inOrder() []field {
	return slices.SortedFunc(maps.Keys(l), func(a, b field) int {
		return cmp.Compare(a.address(), b.address())
	})
}
