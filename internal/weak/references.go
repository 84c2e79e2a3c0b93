package weak

import (
	"tansu/internal/heap"
	"tansu/internal/sys"
)

// A Reference is tansu_weak. With its top bit clear it is an address outside the heap, or 0. Otherwise it names
// an entry and a generation, so it owns nothing: when the target dies, the entry moves on to its next generation.
type Reference sys.Addr

// The fields of a Reference.
const (
	namesEntry      Reference = 1 << 63
	GenerationShift           = 36
	entryMask                 = 1<<GenerationShift - 1
	lastGeneration            = 1<<(63-GenerationShift) - 1
)

// An Entry mirrors struct tansu_weak_entry. The shim reads target and then generation, without the lock.
// A stop between the two finds the target in a register, so it neither dies nor moves.
type Entry struct {
	target     sys.Addr
	generation uint32
	// next chains the entries for addresses inside an object from the one for its start. It chains the free ones too.
	next entryNumber
}

// An entryNumber is an index. Entry 0 is never used.
type entryNumber uint32

// References has an entry for each address that is referred to weakly, and for the start of its object.
type References struct {
	// Entries never moves, since readers take no lock. Start is where the shim looks for it.
	Entries sys.Region
	Start   *sys.Addr

	numbers    sys.Table[entryNumber]
	last, free entryNumber
}

func (r *References) entry(number entryNumber) *Entry {
	return sys.At[Entry](r.Entries.Start.Plus(sys.Size(number) * sys.SizeOf[Entry]()))
}

func (r *References) name(number entryNumber) Reference {
	return namesEntry | Reference(r.entry(number).generation)<<GenerationShift | Reference(sys.Size(number)*sys.SizeOf[Entry]())
}

// Target returns what a reference refers to, or 0.
func (r *References) Target(reference Reference) sys.Addr {
	if reference&namesEntry == 0 {
		return sys.Addr(reference)
	}
	if number := entryNumber(sys.Size(reference&entryMask) / sys.SizeOf[Entry]()); r.name(number) == reference {
		return r.entry(number).target
	}
	return 0
}

// Find returns the reference to an address if there is one, or else 0.
func (r *References) Find(h *heap.Heap, a sys.Addr) Reference {
	if !h.Has(a) && Reference(a)&namesEntry == 0 {
		return Reference(a)
	}
	if number := r.numbers.Find(a); number != nil {
		return r.name(*number)
	}
	return 0
}

// Make returns the reference to an address, or 0 if there is no memory or the address is in no object.
func (r *References) Make(h *heap.Heap, a sys.Addr) Reference {
	if reference := r.Find(h, a); reference != 0 || a == 0 {
		return reference
	}
	object := h.ObjectAt(a).Start
	if h.Has(a) && (object == 0 || object != a && r.Make(h, object) == 0) {
		return 0
	}
	number := r.add(a)
	switch {
	case number == 0:
		return 0
	case object != 0 && object != a:
		first := r.entry(*r.numbers.Find(object))
		r.entry(number).next, first.next = first.next, number
	}
	if object == a {
		h.Watch(object)
	}
	return r.name(number)
}

func (r *References) add(a sys.Addr) entryNumber {
	const step = 64 * sys.KiB
	if r.free == 0 {
		if size := (sys.Size(r.last) + 2) * sys.SizeOf[Entry](); size > entryMask || !r.Entries.GrowTo(size.RoundUp(step), sys.WeakZone) {
			return 0
		}
		r.last++
		r.free, *r.Start = r.last, r.Entries.Start
	}
	number := r.free
	if !r.numbers.Add(a, number) {
		return 0
	}
	entry := r.entry(number)
	r.free, entry.next, entry.target = entry.next, 0, a
	return number
}

func (r *References) retire(number entryNumber) {
	entry := r.entry(number)
	entry.target = 0
	if entry.generation++; entry.generation < lastGeneration {
		entry.next, r.free = r.free, number
	}
}

// detach takes an object's entries out of the index, and visits them.
func (r *References) detach(h *heap.Heap, object sys.Addr, visit func(entryNumber)) {
	found := r.numbers.Find(object)
	if found == nil {
		return
	}
	h.Unwatch(object)
	for number := *found; number != 0; {
		entry := *r.entry(number)
		r.numbers.Remove(entry.target)
		visit(number)
		number = entry.next
	}
}

// Clear ends the references into an object.
func (r *References) Clear(h *heap.Heap, object sys.Addr) { r.detach(h, object, r.retire) }

// Follow keeps the references with an object that has moved.
func (r *References) Follow(h *heap.Heap, from, to sys.Addr) {
	r.detach(h, from, func(number entryNumber) {
		entry := r.entry(number)
		entry.target += to - from
		r.numbers.Add(entry.target, number) // in the room just made
		if entry.target == to {
			h.Watch(to)
		}
	})
}

// ClearDead ends the references to unmarked objects. A minor marking leaves the old ones marked.
func (r *References) ClearDead(h *heap.Heap, minor bool) {
	r.numbers.Review(minor, func(entry *sys.Entry[entryNumber]) bool {
		dead := isDead(h, entry.Key)
		if dead {
			if h.SlotAt(entry.Key).Start == entry.Key {
				h.Unwatch(entry.Key)
			}
			r.retire(entry.Value)
		}
		return !dead
	})
	r.numbers.EndReview()
}

// Shed gives back the memory of the index. The entries keep their generations.
func (r *References) Shed() { r.numbers.Shed() }
