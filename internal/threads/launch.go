package threads

import "tansu/internal/sys"

// A Launch keeps a new thread's argument, and later its result, alive while only
// the thread library holds them. Its first fields mirror struct tansu_launch.
type Launch struct {
	Start sys.CFunc
	// Value is the argument until the thread has it, and the result once there is one.
	Value sys.Addr

	handle Handle
	// holders counts the creator, the thread, the registry's table, and threads that are joining or detaching.
	holders        int
	joinable       bool
	previous, next *Launch
}

// NewLaunch returns a launch held for the creator and the new thread, or nil if there is no memory.
func (r *Registry) NewLaunch(start sys.CFunc, argument sys.Addr, joinable bool) *Launch {
	l := sys.New[Launch]()
	if l != nil {
		*l = Launch{Start: start, Value: argument, holders: 2, joinable: joinable, next: r.unfinished}
		if l.next != nil {
			l.next.previous = l
		}
		r.unfinished = l
	}
	return l
}

// Name gives a launch its thread's handle. The creator and the thread both call it, since either may be first.
func (r *Registry) Name(l *Launch, handle Handle) {
	if l.handle != 0 {
		return
	}
	l.handle = handle
	// The handle's last owner is gone, if it was joined without telling us.
	if stale := r.launches.Find(sys.Addr(handle)); stale != nil {
		r.Forget(*stale)
	}
	if l.joinable {
		// Without memory for the table the launch is never dropped, which is safe.
		r.launches.Add(sys.Addr(handle), l)
		l.holders++
	}
}

// Hold returns the launch of a joinable thread, or nil. Call it before joining: afterwards the handle may be another thread's.
func (r *Registry) Hold(handle Handle) *Launch {
	found := r.launches.Find(sys.Addr(handle))
	if found == nil {
		return nil
	}
	(*found).holders++
	return *found
}

// Forget notes that a thread was joined or detached.
func (r *Registry) Forget(l *Launch) {
	if found := r.launches.Find(sys.Addr(l.handle)); found != nil && *found == l {
		r.launches.Remove(sys.Addr(l.handle))
		r.Drop(l)
	}
}

// Drop ends one hold on a launch.
func (r *Registry) Drop(l *Launch) {
	if l.holders--; l.holders > 0 {
		return
	}
	if l.previous != nil {
		l.previous.next = l.next
	} else {
		r.unfinished = l.next
	}
	if l.next != nil {
		l.next.previous = l.previous
	}
	sys.Delete(l)
}

// LaunchValues visits the arguments and results that must stay alive.
func (r *Registry) LaunchValues(yield func(sys.Addr) bool) {
	for l := r.unfinished; l != nil && yield(l.Value); {
		l = l.next
	}
}
