package finalize

import (
	"slices"
	"sync/atomic"

	"tansu/internal/heap"
	"tansu/internal/mark"
	"tansu/internal/sys"
)

// A Trailer ends the slot of each object of kind Instance, so a destructor needs no table and no lock.
// It mirrors struct tansu_trailer.
type Trailer struct {
	// order is a serial number until the instance is dying, and then the next instance to destroy.
	order sys.Addr
	// destructor is zero, but for Dying, once it has been claimed.
	destructor sys.CFunc
}

// Dying is set in the destructor of an instance that is on a list to be destroyed.
const Dying = 1 << 63

func trailerOf(object heap.Object) *Trailer {
	return sys.At[Trailer](object.Range().End.Minus(sys.SizeOf[Trailer]()))
}

func isArmed(object heap.Object) bool {
	return object.Kind == heap.Instance && trailerOf(object).destructor&^Dying != 0
}

// Spare cancels the destructor of an object that the program is freeing, and reports whether a list still needs its memory. It needs no lock.
func Spare(object heap.Object) bool {
	return object.Kind == heap.Instance && atomic.AndUintptr((*uintptr)(&trailerOf(object).destructor), Dying)&Dying != 0
}

// Due is the shim's list of dying instances. It mirrors struct tansu_due.
type Due struct {
	// A thread takes the list whole. Its own stack then keeps the rest alive.
	First sys.Addr
	// Listed is the size of what the list keeps.
	Listed sys.Size
}

// Instances puts dead instances in an order in which each comes before all that it reaches, as far as cycles allow.
//
// That is the reverse postorder of a depth-first search, which also does the marking. Where a search enters a cycle is
// chance, so it finds the strongly connected components as it goes (Gabow's way), and searches each again from its oldest instance.
type Instances struct {
	Due *Due

	heap   *heap.Heap
	tracer *mark.Tracer
	// open has the objects that are in no finished component. Each is grey, and its first word is its index here.
	open sys.Vec[openObject]
	// boundaries has the indices at which components may begin.
	boundaries sys.Vec[int]
	path       sys.Vec[step]
	// scanned has the indices of the open objects that have left the path, in that order.
	scanned sys.Vec[int]
	// pointers has those of the objects on the path that are still to be followed.
	pointers sys.Vec[sys.Addr]
}

type openObject struct {
	heap.Object
	firstWord sys.Addr
}

// A step is an object that is being scanned, and how many pointers belong to those before it.
type step struct{ index, pointersBefore int }

// ListDead adds the unmarked instances to Due, and marks all that they reach. It returns the size of all that only Due keeps.
func (s *Instances) ListDead(h *heap.Heap, tracer *mark.Tracer, minor bool) sys.Size {
	s.heap, s.tracer = h, tracer
	h.EachWhite(heap.Instance, minor, func(object heap.Object) {
		if isArmed(object) {
			s.search(object, true)
		}
	})
	return s.Due.Listed
}

// Shed gives back the memory of the search.
func (s *Instances) Shed() {
	s.open.Release()
	s.boundaries.Release()
	s.path.Release()
	s.scanned.Release()
	s.pointers.Release()
}

func (s *Instances) search(root heap.Object, findCycles bool) {
	depth := s.path.Len()
	for s.enter(root); s.path.Len() > depth; {
		if child := s.nextChild(findCycles); child.Start != 0 {
			s.enter(child)
			continue
		}
		index := s.path.Pop().index
		if s.scanned.Push(index); s.boundaries.Items[s.boundaries.Len()-1] == index {
			s.boundaries.Pop()
			s.finishComponent(index)
		}
	}
}

func (s *Instances) enter(object heap.Object) {
	h, index, before := s.heap, s.open.Len(), s.pointers.Len()
	switch {
	case !h.Kind(object.Kind).HasPointers():
		s.finish(object)
	case !h.IsPlain(object.Kind) || !s.listPointers(object) || !s.open.Reserve(1) || !s.boundaries.Reserve(1) || !s.path.Reserve(1) || !s.scanned.Reserve(s.path.Len()+1):
		// The instances that this reaches wait for a later collection, which keeps the order.
		s.pointers.Items = s.pointers.Items[:before]
		s.tracer.MarkWord(object.Start, mark.Stack)
		s.tracer.Finish(0)
	case s.pointers.Len() == before:
		s.finish(object)
	default:
		s.open.Push(openObject{object, object.Start.Load()})
		s.boundaries.Push(index)
		s.path.Push(step{index, before})
		object.Start.Store(sys.Addr(index))
		h.MakeGrey(object.Start)
	}
}

// listPointers reports whether there was memory. They are followed from the first field on.
func (s *Instances) listPointers(object heap.Object) bool {
	listed, before := true, s.pointers.Len()
	s.tracer.Candidates(object.Range(), func(offsets []sys.Addr) {
		listed = listed && s.pointers.Reserve(len(offsets))
		for i := 0; listed && i < len(offsets); i++ {
			if target := s.heap.Base + offsets[i]; !object.Range().Has(target) && !s.heap.IsMarked(target) {
				s.pointers.Push(target)
			}
		}
	})
	slices.Reverse(s.pointers.Items[before:])
	return listed
}

// nextChild follows the latest object's pointers up to a white object, which it returns.
func (s *Instances) nextChild(findCycles bool) heap.Object {
	var child heap.Object
	for h, before := s.heap, s.path.Items[s.path.Len()-1].pointersBefore; s.pointers.Len() > before; {
		target := s.pointers.Pop()
		if child.Range().Has(target) && !h.IsWhite(child.Start) {
			continue
		}
		switch child = h.ObjectAt(target); {
		case child.Start == 0 || target != child.Start && !s.tracer.IsValidPointer(target, child.Start):
			child = heap.Object{}
		case h.IsWhite(child.Start):
			return child
		case findCycles && h.IsGrey(child.Start):
			for index := int(child.Start.Load()); s.boundaries.Items[s.boundaries.Len()-1] > index; {
				s.boundaries.Pop()
			}
		}
	}
	return heap.Object{}
}

// finishComponent deals with the open objects from that index on. All else that they reach is marked.
func (s *Instances) finishComponent(index int) {
	members := s.open.Items[index:]
	inOrder := s.scanned.Items[s.scanned.Len()-len(members):]
	s.open.Items, s.scanned.Items = s.open.Items[:index], s.scanned.Items[:s.scanned.Len()-len(members)]
	armed, oldest := 0, heap.Object{}
	for i := range members {
		member := &members[i]
		if member.Start.Store(member.firstWord); isArmed(member.Object) {
			if armed++; armed == 1 || trailerOf(member.Object).order < trailerOf(oldest).order {
				oldest = member.Object
			}
		}
	}
	if armed <= 1 || oldest == members[0].Object {
		for _, member := range inOrder {
			s.finish(members[member-index].Object)
		}
		return
	}
	for i := range members {
		s.heap.Unmark(members[i].Start)
	}
	s.search(oldest, false)
}

func (s *Instances) finish(object heap.Object) {
	s.heap.Mark(object.Start)
	if s.Due.Listed += object.Size; isArmed(object) {
		trailer := trailerOf(object)
		trailer.order, s.Due.First = s.Due.First, object.Start
		trailer.destructor |= Dying
	}
}
