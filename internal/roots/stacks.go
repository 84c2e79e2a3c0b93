package roots

import (
	"tansu/internal/mark"
	"tansu/internal/snapshot/format"
	"tansu/internal/sys"
	"tansu/internal/threads"
)

// longestDeclaredStack is how far below a declared bottom a stack pointer is taken to be on that stack.
const longestDeclaredStack = sys.GiB

// A place is the sort of stack that a stack pointer is in.
type place int

const (
	ownStack      place = iota
	declaredStack       // it ends at the bottom that the client set
	rootStack           // it is in a registered fiber or an added range
	strangeStack
)

func (s *Set) placeOf(t *threads.Thread, sp sys.Addr) place {
	word := sp.Span(1)
	switch {
	case t.Own.Has(sp):
		return ownStack
	case sp < t.Bottom && sys.Size(t.Bottom-sp) < longestDeclaredStack && !isOwnBottom(t):
		return declaredStack
	case s.fibers.Covers(word) || s.isAdded(word):
		return rootStack
	case t.Grows && sp < t.Own.Start && sys.Range{Start: sp, End: t.Own.End}.Mapped():
		t.Own.Start = sp.RoundDown(sys.PageSize)
		return ownStack
	}
	return strangeStack
}

func isOwnBottom(t *threads.Thread) bool { return t.Own.Start < t.Bottom && t.Bottom <= t.Own.End }

// NoticeStack notes whether the calling thread is on a stack that nobody declared.
// It may be suspended there, holding pointers, before a collection sees it.
func (s *Set) NoticeStack(t *threads.Thread, sp sys.Addr) {
	if !s.strayed && s.Corrector == 0 && s.placeOf(t, sp) == strangeStack &&
		!t.SignalStack.Has(sp) && !sys.CurrentSignalStack().Has(sp) {
		s.strayed = true
	}
}

// ScanThread scans a thread's registers, stacks and thread-local variables.
func (s *Set) ScanThread(t *threads.Thread, at threads.Position) {
	if s.Surveyor != nil {
		s.Surveyor.Thread(t, at)
	}
	s.Enter(format.ThreadLocals, t.ID, t.StaticTLS)
	s.scanThreadLocals(t)
	if at.SP == 0 {
		return
	}
	s.fakeStack = t.FakeStack
	s.Enter(format.Registers, t.ID, sys.Range{})
	s.scanAs(at.Registers, direct, mark.Stack)
	if s.InKernel {
		s.Enter(format.Kernel, t.ID, sys.Range{})
		s.scanValue(at.SignalStack.Start)
	}
	s.Enter(format.Stack, t.ID, sys.Range{Start: at.SP.Minus(sys.RedZone), End: max(t.Bottom, at.SP)})
	if at.Interrupted {
		s.scanRedZone(at.SP)
	}
	if t.SignalStack.Has(at.SP) {
		at.SignalStack = t.SignalStack
	}
	if at.SignalStack.Has(at.SP) {
		s.scanSignalStack(t, at)
	} else {
		s.scanStack(t, s.corrected(t, at.SP))
	}
	s.fakeStack = 0
}

func (s *Set) scanRedZone(sp sys.Addr) {
	s.scanAs(sp.Minus(sys.RedZone).Span(sys.RedZone), guarded, mark.Stack)
}

func (s *Set) corrected(t *threads.Thread, sp sys.Addr) sys.Addr {
	if s.Corrector == 0 {
		return sp
	}
	slot := &s.buffer.pages[0]
	*slot = uint64(sp)
	s.Corrector.Call(sys.AddrOf(slot), sys.Addr(t.Handle), 0, 0)
	return sys.Addr(*slot)
}

// scanSignalStack scans a signal stack in use, and the stack that its first handler interrupted.
func (s *Set) scanSignalStack(t *threads.Thread, at threads.Position) {
	used := sys.Range{Start: at.SP, End: at.SignalStack.End}.Words()
	s.scanAs(used, direct, mark.Stack)
	// The kernel's frame gives itself away by describing the signal stack.
	found := false
	for a := used.Start; a.Plus(sys.SizeOf[sys.SignalContext]()) <= used.End; a = a.Plus(sys.WordSize) {
		frame := sys.At[sys.SignalContext](a)
		if frame.Stack.Range() == at.SignalStack && !at.SignalStack.Has(frame.SP) && frame.SP.Readable() {
			s.scanRedZone(frame.SP)
			s.scanStack(t, s.corrected(t, frame.SP))
			found = true
		}
	}
	if !found {
		s.scanSuspendedOwn(t)
	}
}

func (s *Set) scanStack(t *threads.Thread, sp sys.Addr) {
	switch s.placeOf(t, sp) {
	case ownStack:
		s.scanAs(sys.Range{Start: sp, End: t.Own.End}, direct, mark.Stack)
		if t.ParkedAt != 0 || s.fibers.Covers(sp.Span(1)) {
			s.scanSuspendedOwn(t) // the running fiber's stack is carved from it
		}
		return
	case declaredStack:
		// A client that moves the bottom looks after its other stacks itself.
		if used := (sys.Range{Start: sp, End: t.Bottom}); used.Mapped() && s.scanAs(used, guarded, mark.Stack) {
			return
		}
		s.wide = true
	case rootStack:
		// An added range is scanned as data, which may not let interior pointers count.
		if node := s.added.AtOrBelow(sp); node != nil && node.Has(sp) {
			s.scanAs(sys.Range{Start: sp, End: node.End}, direct, mark.Stack)
		}
	case strangeStack:
		s.wide = true
		if object := s.heap.ObjectAt(sp); object.Start != 0 {
			s.marker.MarkWord(sp, mark.Stack)
			s.scanAs(sys.Range{Start: sp, End: object.Range().End}, direct, mark.Stack)
		}
	}
	s.scanSuspendedOwn(t)
}

// scanSuspendedOwn scans a thread's own stack while the thread runs on another.
func (s *Set) scanSuspendedOwn(t *threads.Thread) {
	if t.ParkedAt != 0 {
		s.scanAs(sys.Range{Start: t.ParkedAt, End: t.Own.End}, guarded, mark.Stack)
		return
	}
	for step := sys.MiB; t.Grows && step >= sys.PageSize; {
		if below := t.Own.Start.Minus(step); below.Span(step).Mapped() {
			t.Own.Start = below
		} else {
			step /= 2
		}
	}
	s.scanAs(t.Own, anyStack, mark.Stack)
}

// scanFakeFrames scans the frames that AddressSanitizer keeps off the stack, and that words of r point into.
func (s *Set) scanFakeFrames(r sys.Range) {
	frame := sys.At[sys.Range](sys.AddrOf(&s.buffer.headers))
	for a := r.Start; a < r.End; a = a.Plus(sys.WordSize) {
		if s.Process.FindFakeFrame.Call(s.fakeStack, a.Load(), sys.AddrOf(&frame.Start), sys.AddrOf(&frame.End)) != 0 {
			s.marker.ScanRange(*frame, mark.Stack)
		}
	}
}
