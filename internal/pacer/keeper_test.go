package pacer_test

import (
	"testing"

	"pgregory.net/rapid"

	"tansu/internal/pacer"
	"tansu/internal/sys"
)

// A store keeps free memory as the collector does, and counts the times that it releases some.
type store struct {
	pacer.Keeper
	size, reused sys.Size
	now          sys.Nanos
	releases     int
}

func (s *store) collect(live sys.Size, after sys.Nanos) {
	target := live + live/4*3 + 9*sys.MiB
	if s.releases > 0 {
		s.reused += target.Less(s.size)
	}
	s.size, s.now = max(s.size, target), s.now+after
	room := s.Room(pacer.Need{Live: live, Target: target, Allocated: target - live, Size: s.size, Reused: s.reused, At: s.now})
	if pacer.IsSurplus(s.size-live, room) {
		s.NoteRelease(s.size - live - room)
		s.size = live + room
		s.releases++
	}
}

func TestDropIsReleasedByTheThirdCollection(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var s store
		before, after := drawMiB(t, 200, 1<<16, "before"), drawMiB(t, 0, 30, "after")
		for range rapid.IntRange(1, 10).Draw(t, "collections") {
			s.collect(before, sys.Second)
		}
		for range 3 {
			s.collect(after, sys.Millisecond)
		}
		if s.size > 2*after+16*sys.MiB {
			t.Fatalf("%d MiB are kept", s.size/sys.MiB)
		}
	})
}

func TestRegularSwellsAreReleasedOnlyIfRare(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var s store
		high, low := drawMiB(t, 200, 4096, "high"), drawMiB(t, 0, 30, "low")
		calm, rare := rapid.IntRange(3, 50).Draw(t, "calm collections"), rapid.Bool().Draw(t, "rare")
		gap, want := 100*sys.Millisecond, 1
		if rare {
			gap, want = 40*sys.Second, 10
		}
		for range 10 {
			s.collect(high, gap)
			for range calm {
				s.collect(low, gap)
			}
		}
		if s.releases != want {
			t.Fatalf("%d releases, want %d", s.releases, want)
		}
	})
}

func TestCeilingBoundsTheHeap(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		p, settings := drawBusyProgram(t), defaults
		settings.Ceiling = drawMiB(t, 64, 4096, "ceiling")
		p.live, p.total = settings.Ceiling/100*sys.Size(rapid.IntRange(1, 90).Draw(t, "percent alive")), 8*settings.Ceiling
		if got := p.run(settings); got.heap > settings.Ceiling {
			t.Fatalf("the heap reached %d MiB", got.heap/sys.MiB)
		}
	})
}
