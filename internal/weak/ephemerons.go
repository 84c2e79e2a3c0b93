package weak

import (
	"tansu/internal/heap"
	"tansu/internal/mark"
	"tansu/internal/sys"
)

// Tables are the weak-keyed tables. Each is known by an object, whose own contents mean nothing.
//
// A value is marked once its table and its key both are. So that a chain of entries takes linear
// time, the marker is asked to tell when it reaches a table or a key that something waits for.
type Tables struct {
	byObject sys.Table[Table]

	// The rest is for the end of a marking.
	heap       *heap.Heap
	references *References
	tracer     *mark.Tracer
	// latest has the last of the waiters for each key's object.
	latest  sys.Table[waiterNumber]
	waiters sys.Vec[waiter]
}

// A Table has values by the References to their keys, which look after keys that move or are freed.
type Table struct {
	Values sys.Table[sys.Addr]
	// open says that this marking has dealt with the entries.
	open bool
}

type waiter struct {
	value   sys.Addr
	earlier waiterNumber
}

// A waiterNumber is an index plus one.
type waiterNumber int

// Init joins the tables to the rest of the collector.
func (t *Tables) Init(h *heap.Heap, references *References, tracer *mark.Tracer) {
	t.heap, t.references, t.tracer = h, references, tracer
}

// Add makes an object a table, and reports whether there was memory.
func (t *Tables) Add(object sys.Addr) bool {
	t.heap.WatchForGood(object)
	return t.byObject.Add(object, Table{})
}

// Find returns an object's table, or nil.
func (t *Tables) Find(object sys.Addr) *Table { return t.byObject.Find(object) }

// Drop forgets an object's table, if it has one.
func (t *Tables) Drop(object sys.Addr) {
	if table := t.Find(object); table != nil {
		table.Values.Release()
		t.byObject.Remove(object)
	}
}

// Put sets a key's value, or removes the key if that is 0. It reports whether there was memory.
func (t *Tables) Put(table *Table, key, value sys.Addr) bool {
	if value == 0 {
		table.Values.Remove(sys.Addr(t.references.Find(t.heap, key)))
		return key != 0
	}
	reference := sys.Addr(t.references.Make(t.heap, key))
	if found := table.Values.Find(reference); found != nil {
		*found = value
		return true
	}
	return reference != 0 && table.Values.Add(reference, value)
}

// Get returns a key's value, or 0.
func (t *Tables) Get(table *Table, key sys.Addr) sys.Addr {
	if found := table.Values.Find(sys.Addr(t.references.Find(t.heap, key))); found != nil {
		return *found
	}
	return 0
}

// Each visits a table's entries.
func (t *Tables) Each(table *Table, visit func(key, value sys.Addr)) {
	for _, entry := range table.Values.Entries() {
		if key := t.references.Target(Reference(entry.Key)); key != 0 {
			visit(key, entry.Value)
		}
	}
}

// MarkDecided marks the values whose tables and keys are marked already, and reports whether that left work.
// Most values are of that sort, and the whole team can trace from them.
func (t *Tables) MarkDecided() bool {
	tables := t.byObject.Entries()
	for i := range tables {
		if t.heap.IsMarked(tables[i].Key) {
			t.Each(&tables[i].Value, func(key, value sys.Addr) {
				if !isDead(t.heap, key) {
					t.tracer.MarkWord(value, mark.Stack)
				}
			})
		}
	}
	return t.tracer.HasWork()
}

// Resolve marks all the values that stay. A table that finalizers then turn out to reach keeps its values too, until End.
func (t *Tables) Resolve() {
	if t.byObject.Len() == 0 {
		return
	}
	t.tracer.Listener = t
	tables := t.byObject.Entries()
	for i := range tables {
		if tables[i].Value.open = false; t.heap.IsWhite(tables[i].Key) {
			t.heap.Announce(tables[i].Key)
		}
	}
	t.settle()
	t.latest.Release()
	t.waiters.Release()
}

// settle needs another round only for objects that were marked without being scanned.
func (t *Tables) settle() {
	for progress := true; progress; t.tracer.Finish(0) {
		progress = false
		for i := 0; i < t.latest.Len(); i++ {
			if entry := t.latest.Entries()[i]; entry.Value != 0 && t.heap.IsMarked(entry.Key) {
				t.Reached(entry.Key)
				progress = true
			}
		}
		for _, entry := range t.byObject.Entries() {
			if !entry.Value.open && t.heap.IsMarked(entry.Key) {
				t.Reached(entry.Key)
				progress = true
			}
		}
	}
}

// Reached is the mark.Listener.
func (t *Tables) Reached(object sys.Addr) {
	if latest := t.latest.Find(object); latest != nil {
		for ; *latest != 0; *latest = t.waiters.Items[*latest-1].earlier {
			t.tracer.MarkWord(t.waiters.Items[*latest-1].value, mark.Stack)
		}
	}
	if table := t.Find(object); table != nil && !table.open {
		table.open = true
		t.Each(table, func(key, value sys.Addr) {
			// Without memory to wait, the value stays.
			if !isDead(t.heap, key) || !t.wait(t.heap.SlotAt(key).Start, value) {
				t.tracer.MarkWord(value, mark.Stack)
			}
		})
	}
}

func (t *Tables) wait(object, value sys.Addr) bool {
	if t.latest.Find(object) == nil && !t.latest.Add(object, 0) {
		return false
	}
	latest := t.latest.Find(object)
	if !t.waiters.Push(waiter{value, *latest}) {
		return false
	}
	*latest = waiterNumber(t.waiters.Len())
	t.heap.Announce(object)
	return true
}

// End comes after all other marking, and after the references to dead keys have ended. It forgets the dead tables and entries.
func (t *Tables) End() {
	if t.byObject.Len() == 0 {
		return
	}
	t.settle()
	t.tracer.Listener = nil
	t.byObject.Retain(func(table *sys.Entry[Table]) bool {
		if !t.heap.IsMarked(table.Key) {
			table.Value.Values.Release()
			return false
		}
		table.Value.Values.Retain(func(entry *sys.Entry[sys.Addr]) bool { return t.references.Target(Reference(entry.Key)) != 0 })
		return true
	})
}

// Shed gives back the memory that entries have left.
func (t *Tables) Shed() {
	t.byObject.Shed()
	tables := t.byObject.Entries()
	for i := range tables {
		tables[i].Value.Values.Shed()
	}
}
