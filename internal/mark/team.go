package mark

import (
	"sync/atomic"

	"tansu/internal/sys"
)

// A Team lets helper threads share a marking. A marker that sees another one
// hungry gives away the older half of its stack, which leads to the most work.
type Team struct {
	tracer *Tracer
	// hungry counts the markers that want work, asleep or not.
	hungry atomic.Int32
	// wanted is set while nothing is shared.
	wanted atomic.Bool
	// news changes when there is work to take or the marking ends.
	news     sys.Futex
	sleepers atomic.Int32
	// Summons changes, before a Wake, when the helpers are needed for something else.
	Summons sys.Futex

	cancelled atomic.Bool
	// HelpersCallClient lets helpers run mark procedures. It changes only between markings.
	HelpersCallClient bool

	mutex  sys.Mutex // protects the rest
	shared sys.Vec[work]
	// postponed is work that only the leader may do, with the world stopped.
	postponed sys.Vec[work]
	working   int
	helpers   int
	spare     sys.Vec[*Marker] // of helpers that have left
}

// Hire counts one more helper, unless there are that many already or memory is short.
// A new thread may then call Help with the marker, and somebody must Dismiss it.
func (t *Team) Hire(limit int) (marker *Marker) {
	t.mutex.Lock()
	if t.helpers < limit && (t.spare.Len() > 0 || t.addMarker()) {
		marker = t.spare.Pop()
		t.helpers++
	}
	t.mutex.Unlock()
	return marker
}

func (t *Team) addMarker() bool {
	if !t.spare.Reserve(t.helpers + 1) {
		return false
	}
	marker := sys.New[Marker]()
	if marker == nil {
		return false
	}
	if !marker.init(t.tracer, t.tracer.heap) {
		sys.Delete(marker.scratch)
		sys.Delete(marker)
		return false
	}
	return t.spare.Push(marker)
}

// Dismiss undoes Hire.
func (t *Team) Dismiss(marker *Marker) {
	marker.stack.Shed()
	t.mutex.Lock()
	t.helpers--
	t.spare.Push(marker)
	t.mutex.Unlock()
}

// AfterFork forgets the helpers, which a child process does not have, and whatever they were in the middle of.
func (t *Team) AfterFork() { *t = Team{tracer: t.tracer} }

// Help works until it has idled that long, or Summons has changed from the given value,
// or it finds no marking to do past the deadline, which may be sys.Forever.
func (m *Marker) Help(patience, deadline sys.Nanos, summons uint32) {
	team := &m.tracer.Team
	m.patience, m.helpUntil, m.summons = patience, deadline, summons
	sys.MuteValgrind()
	for team.await(m, sys.Forever) {
		m.mayCallClient = team.HelpersCallClient
		team.work(m, sys.Forever)
	}
	sys.UnmuteValgrind()
}

// Finish is Tracer.Finish with the helpers, for a stopped world. At the deadline, a time or
// sys.Forever, it leaves the rest to them and returns false.
func (t *Team) Finish(deadline sys.Nanos) bool {
	leader := &t.tracer.Marker
	for t.lead(deadline) {
		if t.postponed.Len() == 0 {
			return t.tracer.Finish(0)
		}
		for t.postponed.Len() > 0 && leader.stack.Len() < mostMoved {
			leader.push(t.postponed.Pop())
		}
	}
	return false
}

// Assist marks beside the running program until the deadline, or until there is nothing to do.
func (t *Team) Assist(deadline sys.Nanos) {
	t.tracer.mayCallClient = false
	t.lead(deadline)
	t.tracer.mayCallClient = true
}

// lead reports whether the whole team ran out of work before the deadline.
func (t *Team) lead(deadline sys.Nanos) bool {
	leader := &t.tracer.Marker
	t.mutex.Lock()
	t.working++
	t.mutex.Unlock()
	for t.work(leader, deadline) && t.await(leader, deadline) {
	}
	return t.Idle()
}

// Idle reports whether there is no work, but for what is postponed. Only the leader can end that.
func (t *Team) Idle() bool {
	t.mutex.Lock()
	idle := t.working == 0 && t.shared.Len() == 0 && t.tracer.stack.Len() == 0
	t.mutex.Unlock()
	return idle
}

// Share gives the helpers what the leader has listed.
func (t *Team) Share() { t.give(&t.tracer.Marker, t.tracer.stack.Len()) }

func (t *Team) postpone(item work) {
	t.mutex.Lock()
	if !t.postponed.Push(item) {
		t.tracer.overflowed.Store(true)
	}
	t.mutex.Unlock()
}

// cancel drops the team's work, and waits until no helper is marking.
func (t *Team) cancel() {
	t.cancelled.Store(true)
	for working := 1; working > 0; {
		t.mutex.Lock()
		t.shared.Clear()
		t.postponed.Clear()
		working = t.working
		t.mutex.Unlock()
		if working > 0 {
			sys.Yield()
		}
	}
	t.cancelled.Store(false)
}

func isPast(deadline sys.Nanos) bool { return deadline != sys.Forever && sys.Now() >= deadline }

// mostMoved keeps the cost of moving work between markers constant, however much there is.
const mostMoved = 2048

// work drains a marker's stack, and returns false if the deadline came first.
func (t *Team) work(m *Marker, deadline sys.Nanos) (inTime bool) {
	for inTime = true; inTime && !m.drainSome(); {
		if t.cancelled.Load() {
			m.stack.Clear()
		} else if inTime = !isPast(deadline); !inTime {
			t.give(m, m.stack.Len())
		} else if t.hungry.Load() > 0 && t.wanted.Load() {
			t.give(m, min(m.stack.Len()/2, mostMoved))
		}
	}
	t.mutex.Lock()
	t.working--
	ended := t.working == 0
	t.mutex.Unlock()
	if ended && m != &t.tracer.Marker {
		t.Wake()
	}
	return inTime && !isPast(deadline)
}

// give shares the oldest of a marker's work, if there is memory to.
func (t *Team) give(m *Marker, count int) {
	if count == 0 {
		return
	}
	items := m.stack.Items
	t.mutex.Lock()
	giving := t.shared.Reserve(count)
	if giving {
		before := t.shared.Len()
		t.shared.Items = t.shared.Items[:before+count]
		copy(t.shared.Items[before:], items)
		t.wanted.Store(false)
	}
	t.mutex.Unlock()
	if giving {
		copy(items, items[len(items)-count:])
		m.stack.Items = items[:len(items)-count]
		t.Wake()
	}
}

// Wake makes the helpers look for work, which is marking or else paging the heap.
func (t *Team) Wake() {
	t.news.Add(1)
	if t.sleepers.Load() > 0 {
		t.news.WakeAll()
	}
}

// await waits for work and moves it to the marker's empty stack. It returns false to the
// leader when the marking has ended or the deadline has come, and to a helper that has idled too long or is summoned.
func (t *Team) await(m *Marker, deadline sys.Nanos) (found bool) {
	leader := m == &t.tracer.Marker
	t.hungry.Add(1)
	for waiting := true; waiting; {
		news := t.news.Load()
		t.mutex.Lock()
		if found = t.shared.Len() > 0; found {
			// Leaves a part for each of the others who want one.
			rest := t.shared.Len() - min((t.shared.Len()-1)/int(t.hungry.Load())+1, mostMoved)
			m.stack.Items = m.stack.Items[:t.shared.Len()-rest]
			copy(m.stack.Items, t.shared.Items[rest:])
			t.shared.Items = t.shared.Items[:rest]
			t.working++
		}
		t.wanted.Store(t.shared.Len() == 0)
		marking := t.working > 0
		t.mutex.Unlock()
		switch {
		case found || leader && (!marking || isPast(deadline)) || !leader && (t.Summons.Load() != m.summons || isPast(m.helpUntil)):
			waiting = false
		case !leader && t.tracer.heap.HelpPaging():
		case deadline != sys.Forever:
			t.waitForNews(news, true, max(deadline-sys.Now(), 0))
		default:
			waiting = t.waitForNews(news, marking, m.patience) || leader
		}
	}
	t.hungry.Add(-1)
	return found
}

// waitForNews returns false if none came in time.
func (t *Team) waitForNews(last uint32, soon bool, timeout sys.Nanos) bool {
	const spins = 1000
	for spin := 0; soon && spin < spins; spin++ {
		if t.news.Load() != last {
			return true
		}
		sys.Pause()
	}
	t.sleepers.Add(1)
	inTime := t.news.Wait(last, timeout)
	t.sleepers.Add(-1)
	return inTime
}
