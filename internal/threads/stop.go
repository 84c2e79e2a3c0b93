package threads

import (
	"slices"
	"sync/atomic"

	"tansu/internal/sys"
)

// The values of Thread.stop. The collector moves it from running to asked and back, and from
// parked to running. The thread's signal handler moves it from asked to parked, and then waits.
const (
	running = iota
	asked
	parked
)

// Signals says how threads are stopped.
type Signals struct {
	// Number is by default glibc's SetIDSignal. No program can block that one
	// through libc, wait for it, or handle it, so none of them notices.
	Number            sys.Signal
	Handler, Restorer sys.CFunc
	Shared            *Signalling
	// Instance is this collector's index in Shared.
	Instance int
}

// Signalling lets a process's two collectors, libgc's and malloc's, use one signal. It mirrors struct tansu_signalling.
type Signalling struct {
	// World is held by the one that is stopping threads. A parked thread cannot answer the other.
	World sys.Mutex
	// Either handler passes the other's signals on to it, and all the rest to Displaced.
	Handlers  [2]sys.CFunc
	Displaced sys.SignalAction
}

const (
	// patience is how long a thread may take to stop.
	patience = sys.Second
	// retryAfter is how long a thread that did not stop is left alone, unless it takes its signal.
	retryAfter = 10 * sys.Second
)

// Enter begins a section in which the calling thread, t, cannot be stopped. It must not wait for the lock in there.
func (t *Thread) Enter() { t.busy = 1 }

// Leave ends the section.
func (r *Registry) Leave(t *Thread) {
	t.leave()
	if atomic.LoadUint32(&t.deferred) != 0 {
		t.deferred = 0
		r.signal(t)
	}
}

// leave is a call so that the compiler keeps the section's stores before it. Only a handler on the same thread reads busy.
//
//go:noinline
func (t *Thread) leave() { t.busy = 0 }

// AwaitRefills waits until no other thread is between Enter and Leave, and reports whether that came soon.
// None can begin a refill while the caller holds the lock.
func (r *Registry) AwaitRefills(self *Thread) bool {
	deadline := sys.Now() + patience/10
	for t := range r.All {
		for ; t != self && atomic.LoadUint32(&t.busy) != 0; sys.Yield() {
			if sys.Now() > deadline {
				return false
			}
		}
	}
	return true
}

func (r *Registry) signal(t *Thread) sys.Delivery {
	record := sys.Addr(0)
	if t.stranger {
		record = sys.AddrOf(t)
	}
	return r.signals.Number.Send(r.process, t.ID, r.signals.Handler, record)
}

// claimSignal installs the handler. The program may have put its own there since last time.
func (r *Registry) claimSignal() {
	if action := r.signals.Number.Action(); action.Handler == 0 || !slices.Contains(r.signals.Shared.Handlers[:], action.Handler) {
		r.signals.Shared.Displaced = action
		r.signals.Number.Handle(r.signals.Handler, r.signals.Restorer)
	}
}

func (t *Thread) needsStopping(self *Thread, blockedToo bool) bool {
	return t != self && (t.Blocked.SP == 0 || blockedToo) && t.stop.Load() != parked
}

// KnownUnstoppable reports whether a thread failed to stop lately and has still not taken that signal.
func (r *Registry) KnownUnstoppable(self *Thread) bool {
	for t := range r.All {
		if t.needsStopping(self, false) && t.isDeaf() {
			return true
		}
	}
	for t := range r.Strangers {
		if t.isDeaf() {
			return true
		}
	}
	return false
}

func (t *Thread) isDeaf() bool {
	return t.signalled.Load() && t.warned && sys.Now()-t.signalledAt < retryAfter
}

// ClaimWorld comes before StopAll, and lasts until ResumeAll. It waits that long for the other collector's stop to end.
func (r *Registry) ClaimWorld(patience sys.Nanos) bool {
	world := &r.signals.Shared.World
	if patience == sys.Forever && !r.holdsWorld {
		world.Lock()
		r.holdsWorld = true
	}
	// Tries are counted in place of time, which also passes while that stop has parked this thread.
	const pause = 50 * sys.Microsecond
	for waited := sys.Nanos(0); !r.holdsWorld && waited <= patience; waited += pause {
		if r.holdsWorld = world.TryLock(); !r.holdsWorld {
			r.resumes.Wait(r.resumes.Load(), pause)
		}
	}
	return r.holdsWorld
}

// StopAll parks every thread but the caller and, unless blockedToo, those in GC_do_blocking. If one does
// not answer it returns false, and the caller must still call ResumeAll.
func (r *Registry) StopAll(self *Thread, blockedToo bool) bool {
	claimed := false
	for t := range r.All {
		if t.needsStopping(self, blockedToo) {
			if !claimed {
				r.claimSignal()
				claimed = true
			}
			t.stop.CompareAndSwap(running, asked)
			if r.ask(t) == sys.NoSuchThread {
				r.Remove(t)
			}
		}
	}
	for t := range r.All {
		if !r.await(t) {
			return false
		}
	}
	return true
}

func (r *Registry) ask(t *Thread) sys.Delivery {
	t.signalled.Store(true)
	delivery := r.signal(t)
	if delivery != sys.Sent {
		t.signalled.Store(false)
	}
	return delivery
}

// await waits until a thread that was asked has parked or is gone.
func (r *Registry) await(t *Thread) bool {
	const spins, pollEvery = 200, 2 * sys.Millisecond
	for spin := 0; spin < spins && t.stop.Load() == asked; spin++ {
		sys.Pause()
	}
	// Polls are counted in place of time, which also passes while the whole process is stopped.
	for polls := sys.Nanos(0); t.stop.Load() == asked; {
		if t.stop.Wait(asked, pollEvery) {
			continue
		}
		// A thread that was adopted in its last key destructor exits without telling.
		switch gone := sys.Signal(0).Send(r.process, t.ID, 0, 0) == sys.NoSuchThread; {
		case t.stranger && (gone || runsNoCode(t.ID)):
			t.stop.CompareAndSwap(asked, running)
			return true
		case gone:
			r.Remove(t)
			return true
		}
		if r.waitingGuests.Load() > 0 && t.stop.CompareAndSwap(asked, running) {
			return false
		}
		if !t.signalled.Load() && polls%16 == 0 {
			r.ask(t)
		}
		if polls++; polls*pollEvery > patience && t.stop.CompareAndSwap(asked, running) {
			t.giveUp()
			return false
		}
	}
	return true
}

// SleepOn takes the collector's lock. A thread cannot be stopped while its vfork child does that, so a stop gives way.
func (r *Registry) SleepOn(lock *sys.Mutex) {
	if !r.IsGuest() {
		lock.Sleep()
		return
	}
	r.waitingGuests.Add(1)
	lock.Sleep()
	r.waitingGuests.Add(-1)
}

func (t *Thread) giveUp() {
	t.signalledAt = sys.Now()
	if !t.warned {
		t.warned = true
		new(sys.Line).Message("thread ").Int(int(t.ID)).
			Text(" cannot be stopped, perhaps because it blocks signals by a raw system call; nothing is freed until it can").Warn()
	}
}

// IsParked reports whether the thread is waiting in the signal handler.
func (t *Thread) IsParked() bool { return t.stop.Load() == parked }

// ResumeAll undoes StopAll.
func (r *Registry) ResumeAll() {
	anyParked := false
	resume := func(t *Thread) bool {
		anyParked = t.stop.Load() != running && !t.Suspended && t.stop.Swap(running) == parked || anyParked
		return true
	}
	r.All(resume)
	r.Strangers(resume)
	if anyParked {
		r.wake()
	}
	if r.holdsWorld {
		r.holdsWorld = false
		r.signals.Shared.World.Unlock()
	}
}

func (r *Registry) wake() {
	r.resumes.Add(1)
	r.resumes.WakeAll()
}

// Suspend parks another thread until Resume. A thread in GC_do_blocking is parked as well.
func (r *Registry) Suspend(t *Thread) {
	if t.stop.CompareAndSwap(running, asked) {
		r.claimSignal()
		r.ask(t)
		handle := t.Handle
		if !r.await(t) || r.Find(handle) != t {
			return
		}
	}
	t.Suspended = true
}

// SuspendSelf marks the calling thread, which must release the lock and then call Leave.
func (r *Registry) SuspendSelf(t *Thread) {
	r.claimSignal()
	t.Suspended = true
	t.Enter()
	t.stop.Store(asked)
	t.deferred = 1
}

// Resume undoes Suspend.
func (r *Registry) Resume(t *Thread) {
	if t.Suspended {
		t.Suspended = false
		t.stop.Store(running)
		r.wake()
	}
}
