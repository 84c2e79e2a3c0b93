package pacer_test

import (
	"testing"

	"pgregory.net/rapid"

	"tansu/internal/pacer"
	"tansu/internal/sys"
)

// A habit is how a program with steady live data behaves for a while. All its rates are for a MiB.
type habit struct {
	live sys.Size
	// run is the program's own time for what it allocates, and mark the time to mark what survives.
	run, mark sys.Nanos
	// faults counts the old pages written, and survivors the percentage that a minor collection keeps.
	faults, survivors int
}

func (h habit) over(perMiB sys.Nanos, size sys.Size) sys.Nanos {
	return perMiB * sys.Nanos(size/sys.KiB) / 1024
}

// A bill is what some simulated collections cost the program.
type bill struct {
	time, longestStop sys.Nanos
	collections       [pacer.Kinds]int
}

func (b *bill) add(kind pacer.Kind, time, stop sys.Nanos) {
	b.time, b.longestStop = b.time+time, max(b.longestStop, stop)
	b.collections[kind]++
}

// A simulation follows the pacer's choices as the collector does.
type simulation struct {
	pacer.Pacer
	settings           pacer.Settings
	tracking, minorsOn bool
}

const stopCost = 100 * sys.Microsecond

// allocate returns the bill for that much allocation, or a little more.
func (s *simulation) allocate(h habit, total sys.Size) (b bill) {
	done := sys.Size(0)
	for done < max(total, sys.MiB) {
		done += s.majorCycle(h, &b)
	}
	b.time = b.time * 1024 / sys.Nanos(done/sys.MiB)
	return b
}

// majorCycle runs until the end of the next major collection, and returns what was allocated.
func (s *simulation) majorCycle(h habit, b *bill) (allocated sys.Size) {
	room, promoted := s.Room(0, s.settings), sys.Size(0)
	for s.minorsOn && promoted+s.Nursery() < room {
		nursery := s.Nursery()
		kept := max(nursery*sys.Size(h.survivors)/100, nursery/256)
		faults := int(h.over(sys.Nanos(h.faults), nursery))
		stop := stopCost + h.over(h.mark, kept+sys.Size(faults)*sys.PageSize)
		b.add(pacer.Minor, stop+sys.Nanos(faults)*pacer.FaultCost, stop)
		s.minorsOn = s.RecordMinor(pacer.MinorCycle{Allocated: nursery, Reclaimed: nursery - kept, Collecting: stop, Faults: faults}, room, s.settings)
		allocated, promoted = allocated+nursery, promoted+kept
	}
	allocated += room - promoted
	marking := h.over(h.mark, h.live)
	cycle := pacer.Cycle{Room: room, Allocated: room, Emptied: room, Scanned: h.live, Running: h.over(h.run, allocated), Collecting: stopCost + marking}
	stop := cycle.Collecting
	if s.tracking && s.WantsConcurrent(room, s.settings) {
		cycle.Kind, cycle.Marking, cycle.AllocatedMeanwhile, stop = pacer.Concurrent, 2*marking, s.Runway(room), 2*sys.Millisecond
		cycle.Collecting = 2*stop + h.over(sys.Nanos(h.faults), cycle.AllocatedMeanwhile)*(pacer.FaultCost+h.over(h.mark, sys.PageSize))
	}
	s.minorsOn = s.tracking && s.WantsMinors(room, s.settings)
	b.add(cycle.Kind, cycle.Collecting, stop)
	b.time += cycle.Running
	s.Record(cycle)
	return allocated
}

// compare runs a program past its start, then bills each habit with write tracking and without. Times are for each GiB allocated.
func compare(settings pacer.Settings, total sys.Size, habits ...habit) (tracked, plain []bill) {
	run := func(tracking bool) (bills []bill) {
		s := simulation{settings: settings, tracking: tracking}
		s.allocate(habits[0], 3*habits[0].live)
		for _, h := range habits {
			bills = append(bills, s.allocate(h, total))
		}
		return bills
	}
	return run(true), run(false)
}

func drawHabit(t *rapid.T, leastLive, mostLive int) habit {
	return habit{
		live: drawMiB(t, leastLive, mostLive, "live"),
		run:  sys.Nanos(rapid.IntRange(200, 600).Draw(t, "run")) * sys.Microsecond,
		mark: sys.Nanos(rapid.IntRange(150, 400).Draw(t, "mark")) * sys.Microsecond,
	}
}

func drawSettings(t *rapid.T) pacer.Settings {
	return pacer.Settings{Divisor: pacer.DefaultDivisor, PauseLimit: pacer.DefaultPauseLimit, SpareCore: rapid.Bool().Draw(t, "spareCore")}
}

func quiet(h habit) habit {
	h.faults, h.survivors = 1, 1
	return h
}

func scribbling(h habit) habit {
	h.faults, h.survivors = 2000, 30
	return h
}

func TestStillOldHeapIsCollectedByMinorsAtLessCost(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		tracked, plain := compare(drawSettings(t), 64*sys.GiB, quiet(drawHabit(t, 32, 100)))
		if got := tracked[0]; got.collections[pacer.Minor] < 10*got.collections[pacer.Full] || got.time >= plain[0].time {
			t.Fatalf("with tracking %+v, and without %+v", got, plain[0])
		}
	})
}

func TestProgramThatWritesEverywhereIsNoSlower(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		tracked, plain := compare(drawSettings(t), 64*sys.GiB, scribbling(drawHabit(t, 8, 100)))
		if tracked[0].time > plain[0].time/100*103 {
			t.Fatalf("with tracking %+v, and without %+v", tracked[0], plain[0])
		}
	})
}

func TestChoiceFollowsAProgramThatChanges(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		h := drawHabit(t, 32, 100)
		tracked, plain := compare(drawSettings(t), 128*sys.GiB, quiet(h), scribbling(h), quiet(h))
		if tracked[1].time > plain[1].time/100*103 || tracked[2].time > (3*tracked[0].time+plain[2].time)/4 {
			t.Fatalf("with tracking %+v, and without %+v", tracked, plain)
		}
	})
}

func TestLargeHeapIsNeverStoppedInFull(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		h := drawHabit(t, 512, 8192)
		h.faults, h.survivors = rapid.IntRange(0, 500).Draw(t, "faults"), rapid.IntRange(0, 100).Draw(t, "survivors")
		tracked, _ := compare(drawSettings(t), 16*h.live, h)
		if got := tracked[0]; got.collections[pacer.Full] > 0 || got.longestStop > pacer.DefaultPauseLimit {
			t.Fatalf("%+v", got)
		}
	})
}

func TestSurvivorsInEveryBlockRuleOutMinorsUntilPausesAreLong(t *testing.T) {
	settings := pacer.Settings{Divisor: pacer.DefaultDivisor, PauseLimit: pacer.DefaultPauseLimit}
	for pause, want := range map[sys.Nanos]bool{10 * sys.Millisecond: false, 40 * sys.Millisecond: true} {
		var pace pacer.Pacer
		for range 3 {
			pace.Record(pacer.Cycle{Allocated: 32 * sys.MiB, Scanned: 32 * sys.MiB, Running: 20 * sys.Millisecond, Collecting: pause})
		}
		if got := pace.WantsMinors(32*sys.MiB, settings); got != want {
			t.Errorf("with pauses of %d ns, WantsMinors is %v", pause, got)
		}
	}
}

func TestSmallHeapIsNotTracked(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		tracked, _ := compare(drawSettings(t), sys.GiB, quiet(drawHabit(t, 0, 3)))
		if got := tracked[0].collections; got[pacer.Minor]+got[pacer.Concurrent] > 0 {
			t.Fatalf("collections by kind: %v", got)
		}
	})
}

func TestDebtGrowsAsTheRunwayEnds(t *testing.T) {
	const work, runway = sys.Second, 100 * sys.MiB
	for _, helped := range []bool{true, false} {
		var paid, last sys.Nanos
		for spent := sys.MiB; spent <= 5*runway/4; spent += sys.MiB {
			debt := pacer.Debt(work, sys.MiB, spent, runway, helped)
			if debt < last {
				t.Fatalf("helped %v: the debt fell from %d to %d", helped, last, debt)
			}
			paid, last = paid+debt, debt
		}
		if paid < work {
			t.Errorf("helped %v: soon after the runway's end, only %d of %d has been paid", helped, paid, work)
		}
	}
}
