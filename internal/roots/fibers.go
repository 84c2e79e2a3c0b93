package roots

import (
	"tansu/internal/mark"
	"tansu/internal/snapshot/format"
	"tansu/internal/sys"
)

type fiber struct {
	context  sys.Range
	parkedAt sys.Addr
}

// A Fiber is a registered stack.
type Fiber = sys.RangeNode[fiber]

// AddFiber registers a stack, and the place where its registers are saved. It
// returns nil if there is no memory, or the stack is registered already.
func (s *Set) AddFiber(stack, context sys.Range) *Fiber {
	if s.fibers.Covers(stack.Start.Span(1)) && s.fibers.AtOrBelow(stack.Start).Start == stack.Start {
		return nil
	}
	f := s.fibers.Add(stack)
	if f != nil {
		f.Value.context = context
		s.undeclared.RemoveWithin(stack)
	}
	return f
}

// RemoveFiber undoes AddFiber.
func (s *Set) RemoveFiber(f *Fiber) { s.fibers.Remove(f) }

// ParkedAt returns the word in which a fiber notes its stack pointer while it is parked, without the lock.
func ParkedAt(f *Fiber) *sys.Addr { return &f.Value.parkedAt }

// NoticeContext is told of each stack given to makecontext. The client has until the next collection to declare it.
func (s *Set) NoticeContext(stack sys.Range) {
	if stack = stack.Words(); !s.wide && !s.isDeclared(stack) && s.undeclared.Add(stack) == nil {
		s.wide = true
	}
}

func (s *Set) isDeclared(stack sys.Range) bool { return s.fibers.Covers(stack) || s.isAdded(stack) }

// ScanFibers scans the registered fibers, and decides about the undeclared ones.
func (s *Set) ScanFibers() {
	for f := range s.fibers.All {
		s.Enter(format.Fiber, 0, f.Range)
		s.scanAs(sys.Range{Start: max(f.Start, f.Value.parkedAt), End: f.End}, direct, mark.Stack)
		s.scanAs(f.Value.context, direct, mark.Stack)
	}
	for stack := range s.undeclared.All {
		s.wide = s.wide || !s.isDeclared(stack.Range)
	}
	s.undeclared.Clear()
}
