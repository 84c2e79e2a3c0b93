package finalize

import (
	"tansu/internal/heap"
	"tansu/internal/mark"
	"tansu/internal/sys"
)

// A Trailer ends the slot of each object of kind Instance, so a destructor needs no table and no lock.
// It mirrors struct tansu_trailer.
type Trailer struct {
	// order is a serial number until the instance is dying, and then the next instance to destroy.
	order sys.Addr
	// destructor is zero once it has been claimed.
	destructor sys.CFunc
}

// Dying is set in the destructor of an instance that is on a list to be destroyed.
const Dying = 1 << 63

func trailerOf(object heap.Object) *Trailer {
	return sys.At[Trailer](object.Range().End.Minus(sys.SizeOf[Trailer]()))
}

// Instances puts dead instances in an order in which each comes before all that it reaches, as far as cycles allow.
//
// That is the reverse postorder of a depth-first search, which also does the marking. Where a search enters a cycle is
// chance, so it finds the strongly connected components as it goes (Gabow's way), and searches each again from its oldest instance.
type Instances struct {
	// Due is the shim's list, which a thread takes whole. Its own stack then keeps the rest alive.
	Due *sys.Addr

	heap   *heap.Heap
	tracer *mark.Tracer
	marked sys.Size
	// open has the objects that are in no finished component. Each is grey, and its first word is its index here.
	open sys.Vec[openObject]
	// boundaries has the indices at which components may begin.
	boundaries sys.Vec[int]
	path       sys.Vec[step]
}

type openObject struct {
	heap.Object
	firstWord sys.Addr
}

// A step is an object that is being scanned, and the next of its words.
type step struct {
	index int
	next  sys.Addr
}

// ListDead adds the unmarked instances to Due, and marks all that they reach. It returns the size of that.
func (s *Instances) ListDead(h *heap.Heap, tracer *mark.Tracer, minor bool) sys.Size {
	s.heap, s.tracer, s.marked = h, tracer, 0
	h.EachWhite(heap.Instance, minor, func(object heap.Object) {
		if trailerOf(object).destructor != 0 {
			s.search(object, true)
		}
	})
	return s.marked
}

// Shed gives back the memory of the search.
func (s *Instances) Shed() {
	s.open.Release()
	s.boundaries.Release()
	s.path.Release()
}

func (s *Instances) search(root heap.Object, findCycles bool) {
	depth := s.path.Len()
	for s.enter(root); s.path.Len() > depth; {
		if child := s.nextChild(findCycles); child.Start != 0 {
			s.enter(child)
			continue
		}
		if index := s.path.Pop().index; s.boundaries.Items[s.boundaries.Len()-1] == index {
			s.boundaries.Pop()
			s.finishComponent(index)
		}
	}
}

func (s *Instances) enter(object heap.Object) {
	h, index := s.heap, s.open.Len()
	switch {
	case !h.Kind(object.Kind).HasPointers():
		h.Mark(object.Start)
		s.marked += object.Size
	case h.IsPlain(object.Kind) && s.open.Reserve(1) && s.boundaries.Reserve(1) && s.path.Reserve(1):
		s.open.Push(openObject{object, object.Start.Load()})
		s.boundaries.Push(index)
		s.path.Push(step{index, object.Start})
		object.Start.Store(sys.Addr(index))
		h.MakeGrey(object.Start)
	default:
		// The instances that this reaches wait for a later collection, which keeps the order.
		s.tracer.MarkWord(object.Start, mark.Stack)
		s.tracer.Finish(0)
	}
}

// nextChild scans the latest object up to a pointer to a white one, which it returns.
func (s *Instances) nextChild(findCycles bool) heap.Object {
	h, at := s.heap, &s.path.Items[s.path.Len()-1]
	holder := &s.open.Items[at.index]
	for a, end := at.next, holder.Range().End; a < end; a = a.Plus(sys.WordSize) {
		word := a.Load()
		if a == holder.Start {
			word = holder.firstWord
		}
		if !h.Has(word) {
			continue
		}
		if s.tracer.Round.Active {
			s.tracer.Round.Pin(word)
		}
		if h.IsMarked(word) {
			continue
		}
		switch child := h.SlotAt(word); {
		case child.Start == 0 || word != child.Start && !s.tracer.IsValidPointer(word, child.Start):
		case h.IsWhite(child.Start):
			at.next = a.Plus(sys.WordSize)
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
	s.open.Items = s.open.Items[:index]
	if len(members) == 1 {
		s.finish(&members[0])
		return
	}
	oldest, oldestBirth := members[0].Object, ^sys.Addr(0)
	for i := range members {
		member := &members[i]
		member.Start.Store(member.firstWord)
		s.heap.Unmark(member.Start)
		if trailer := trailerOf(member.Object); member.Kind == heap.Instance && trailer.destructor != 0 && trailer.order < oldestBirth {
			oldest, oldestBirth = member.Object, trailer.order
		}
	}
	s.search(oldest, false)
}

func (s *Instances) finish(object *openObject) {
	object.Start.Store(object.firstWord)
	s.heap.Mark(object.Start)
	s.marked += object.Size
	if trailer := trailerOf(object.Object); object.Kind == heap.Instance && trailer.destructor != 0 {
		trailer.order, *s.Due = *s.Due, object.Start
		trailer.destructor |= Dying
	}
}
