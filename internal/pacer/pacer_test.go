package pacer_test

import (
	"math"
	"testing"

	"pgregory.net/rapid"

	"tansu/internal/pacer"
	"tansu/internal/sys"
)

var defaults = pacer.Settings{Divisor: pacer.DefaultDivisor}

// A program allocates total bytes at a steady rate, and keeps the first live of them.
type program struct {
	total, live sys.Size
	// runCost is in nanoseconds for each byte allocated, and markCost for each byte that survives.
	runCost, markCost float64
}

type outcome struct {
	collections int
	heap        sys.Size
}

func (p program) run(settings pacer.Settings) (result outcome) {
	const step, fixedCost = 256 * sys.KiB, 50 * sys.Microsecond
	var pace pacer.Pacer
	var survivors, allocated sys.Size
	for done := sys.Size(0); done < p.total; done += step {
		if survivors+allocated+step > result.heap && pace.ShouldCollect(result.heap+step, allocated, settings) {
			survivors = min(done, p.live)
			pace.Record(pacer.Cycle{
				Allocated: allocated, Scanned: survivors,
				Running:    sys.Nanos(float64(allocated) * p.runCost),
				Collecting: fixedCost + sys.Nanos(float64(survivors)*p.markCost),
			})
			allocated = 0
			result.collections++
		}
		allocated += step
		result.heap = max(result.heap, survivors+allocated)
	}
	return result
}

// drawBusyProgram draws the costs of a program that does little but allocate.
func drawBusyProgram(t *rapid.T) program {
	return program{runCost: rapid.Float64Range(0.1, 2).Draw(t, "runCost"), markCost: rapid.Float64Range(0.2, 5).Draw(t, "markCost")}
}

func drawMiB(t *rapid.T, least, most int, label string) sys.Size {
	return sys.Size(rapid.IntRange(least, most).Draw(t, label)) * sys.MiB
}

func TestTinyHeapIsNotCollectedThousandsOfTimes(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		p := program{total: sys.GiB, live: drawMiB(t, 0, 2, "live"), runCost: rapid.Float64Range(0.1, 1000).Draw(t, "runCost"), markCost: 1}
		if got := p.run(defaults); got.collections > 1100 {
			t.Fatalf("allocating a gigabyte took %d collections", got.collections)
		}
	})
}

func TestGrowingHeapIsCollectedLogarithmically(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		p := drawBusyProgram(t)
		p.total = drawMiB(t, 64, 16384, "total")
		p.live = p.total
		doublings := math.Log2(float64(p.total / sys.MiB))
		if got := p.run(defaults); float64(got.collections) > 3*doublings {
			t.Fatalf("%.1f doublings took %d collections", doublings, got.collections)
		}
	})
}

func TestHeapStaysWithinItsCeiling(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		p := drawBusyProgram(t)
		p.live = drawMiB(t, 0, 2048, "live")
		p.total = 10*p.live + sys.GiB
		if got := p.run(defaults); got.heap > 2*p.live+64*sys.MiB {
			t.Fatalf("%d MiB of live data took a heap of %d MiB", p.live/sys.MiB, got.heap/sys.MiB)
		}
	})
}

func TestCheapCollectionsKeepTheHeapSmaller(t *testing.T) {
	busy := program{total: 4 * sys.GiB, live: 200 * sys.MiB, runCost: 0.5, markCost: 1}
	calm := busy
	calm.runCost = 5000
	if busy, calm := busy.run(defaults), calm.run(defaults); calm.heap >= busy.heap {
		t.Errorf("the calm program has %+v, and the busy one %+v", calm, busy)
	}
}

func TestAllowanceObeysTheSettingsAfterAnyCycles(t *testing.T) {
	cycles := rapid.Custom(func(t *rapid.T) pacer.Cycle {
		const most = 1 << 22
		return pacer.Cycle{
			Allocated: drawMiB(t, 0, most, "allocated"), Scanned: drawMiB(t, 0, most, "scanned"), PointerFree: drawMiB(t, 0, most, "pointerFree"),
			Passing: drawMiB(t, 0, most, "passing"), Roots: drawMiB(t, 0, most, "roots"),
			Running: sys.Nanos(rapid.Int64Min(0).Draw(t, "running")), Collecting: sys.Nanos(rapid.Int64Range(0, 1e13).Draw(t, "collecting")),
		}
	})
	rapid.Check(t, func(t *rapid.T) {
		var pace pacer.Pacer
		for _, cycle := range rapid.SliceOf(cycles).Draw(t, "cycles") {
			pace.Record(cycle)
		}
		settings := pacer.Settings{Divisor: rapid.Uint64Range(0, 1000).Draw(t, "divisor"), LeastAllowance: drawMiB(t, 0, 1024, "least")}
		allowance := pace.Allowance(settings)
		if allowance == 0 || allowance < settings.LeastAllowance {
			t.Fatalf("the allowance is %d", allowance)
		}
		if pace.ShouldCollect(1<<62, 0, settings) || !pace.ShouldCollect(1<<62, allowance, settings) {
			t.Fatal("a huge heap must be collected after its allowance, and not before any allocation")
		}
		settings.Divisor++
		if next := pace.Allowance(settings); next > allowance {
			t.Fatalf("a larger divisor raised the allowance from %d to %d", allowance, next)
		}
	})
}

func TestSteadyRiseEarnsRoomAndAPassingPeakDoesNot(t *testing.T) {
	allowance := func(survivors ...int) sys.Size {
		var pace pacer.Pacer
		for _, size := range survivors {
			pace.Record(pacer.Cycle{Allocated: 400 * sys.MiB, Scanned: sys.Size(size) * sys.MiB, Running: sys.Second, Collecting: sys.Second})
		}
		return pace.Allowance(defaults) / sys.MiB
	}
	low, high := allowance(100, 100, 100, 100, 100), allowance(300, 300, 300, 300, 300)
	for name, c := range map[string]struct{ got, least, most sys.Size }{
		"a steady rise":              {allowance(100, 160, 220, 300), high / 8 * 7, high},
		"a rise that levels off":     {allowance(50, 100, 160, 220, 300, 300), high, high},
		"a short rise":               {allowance(100, 100, 100, 100, 160, 220, 300), low, low},
		"a peak that is met in step": {allowance(100, 100, 100, 100, 300, 300, 300, 300), low, low},
	} {
		if c.got < c.least || c.got > c.most {
			t.Errorf("%s is allowed %d MiB, want %d to %d", name, c.got, c.least, c.most)
		}
	}
}
