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
	// news changes when there is work to take or the marking ends.
	news     sys.Futex
	sleepers atomic.Int32

	mutex   sys.Mutex // protects the rest
	shared  sys.Vec[work]
	working int
	helpers int
	spare   sys.Vec[*Marker] // of helpers that have left
	all     sys.Vec[*Marker]
}

// idleLimit is how long a helper waits for work before it leaves.
const idleLimit = 2 * sys.Second

// Hire counts one more helper, unless there are that many already or memory is short.
// A new thread must then call Help with the marker, or the caller Dismiss it.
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
	if !t.all.Reserve(1) || !t.spare.Reserve(t.all.Len()+1) {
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
	return t.all.Push(marker) && t.spare.Push(marker)
}

// Dismiss undoes Hire.
func (t *Team) Dismiss(marker *Marker) {
	t.mutex.Lock()
	t.helpers--
	t.spare.Push(marker)
	t.mutex.Unlock()
}

// AfterFork forgets the helpers, which a child process does not have.
func (t *Team) AfterFork() {
	t.mutex = sys.Mutex{}
	t.hungry.Store(0)
	t.sleepers.Store(0)
	t.helpers = 0
	t.spare.Clear()
	for _, marker := range t.all.Items {
		t.spare.Push(marker)
	}
}

// Help is the life of a helper thread.
func (m *Marker) Help() {
	team := &m.tracer.Team
	sys.MuteValgrind()
	for team.await(m, false) {
		team.work(m)
	}
	sys.UnmuteValgrind()
	team.Dismiss(m)
}

// Finish is Tracer.Finish with the helpers.
func (t *Team) Finish() {
	leader := &t.tracer.Marker
	t.mutex.Lock()
	t.working++
	t.mutex.Unlock()
	for t.work(leader); t.await(leader, true); {
		t.work(leader)
	}
	t.tracer.Finish(0)
}

// work drains a marker's stack.
func (t *Team) work(m *Marker) {
	for !m.drainSome() {
		if t.hungry.Load() > 0 && m.stack.Len() > 1 {
			t.donate(m)
		}
	}
	t.mutex.Lock()
	t.working--
	ended := t.working == 0
	t.mutex.Unlock()
	if ended && m != &t.tracer.Marker {
		t.announce()
	}
}

func (t *Team) donate(m *Marker) {
	// A limit keeps the cost of donating constant, however deep the stack is.
	const mostDonated = 2048
	items := m.stack.Items
	count := min(len(items)/2, mostDonated)
	t.mutex.Lock()
	donating := t.shared.Len() == 0 && t.shared.Reserve(count)
	if donating {
		t.shared.Items = t.shared.Items[:count]
		copy(t.shared.Items, items)
	}
	t.mutex.Unlock()
	if donating {
		copy(items, items[len(items)-count:])
		m.stack.Items = items[:len(items)-count]
		t.announce()
	}
}

func (t *Team) announce() {
	t.news.Add(1)
	if t.sleepers.Load() > 0 {
		t.news.WakeAll()
	}
}

// await waits for work and moves it to the marker's empty stack. It returns false
// to the leader when the marking has ended, and to a helper that has idled too long.
func (t *Team) await(m *Marker, leader bool) (found bool) {
	t.hungry.Add(1)
	for waiting := true; waiting; {
		news := t.news.Load()
		t.mutex.Lock()
		if found = t.shared.Len() > 0; found {
			// Leaves a part for each of the others who want one.
			rest := t.shared.Len() - (t.shared.Len()-1)/int(t.hungry.Load()) - 1
			m.stack.Items = m.stack.Items[:t.shared.Len()-rest]
			copy(m.stack.Items, t.shared.Items[rest:])
			t.shared.Items = t.shared.Items[:rest]
			t.working++
		}
		marking := t.working > 0
		t.mutex.Unlock()
		waiting = !found && (marking || !leader) && (t.waitForNews(news, marking) || leader)
	}
	t.hungry.Add(-1)
	return found
}

// waitForNews returns false if none came within idleLimit.
func (t *Team) waitForNews(last uint32, soon bool) bool {
	const spins = 2000
	for spin := 0; soon && spin < spins; spin++ {
		if t.news.Load() != last {
			return true
		}
		sys.Pause()
	}
	t.sleepers.Add(1)
	inTime := t.news.Wait(last, idleLimit)
	t.sleepers.Add(-1)
	return inTime
}
