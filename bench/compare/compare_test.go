package main

import (
	"errors"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"
)

func TestOptionsMayFollowNames(t *testing.T) {
	got := parseOptions([]string{"trees,graph", "--runs=7", "guile", "-static"})
	want := options{tansu: "build", runs: 7, static: true, names: []string{"trees", "graph", "guile"}}
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, want %+v", got, want)
	}
}

func TestChoose(t *testing.T) {
	t.Chdir("../..")
	all, err := listWorkloads(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	chosen, err := choose(all, []string{"crystal*", "C"})
	if err != nil || len(chosen[clientGroup]) != 3 || len(chosen[cGroup]) < 14 || len(chosen[startupGroup]) != 0 {
		t.Errorf("got %v, %v", chosen, err)
	}
	if _, err := choose(all, []string{"trees", "tress"}); err == nil || !strings.Contains(err.Error(), `"tress"`) {
		t.Errorf("a misspelt name gave %v", err)
	}
}

func TestBoehmIsTimedAtItsBestAndWeighedAtItsDefaults(t *testing.T) {
	settings := new(bench).boehmSettings(program{})
	settings.sizeFor(100)
	if got, want := settings.sizedOneMarker.settings, []string{"GC_INITIAL_HEAP_SIZE=94371840", "GC_MARKERS=1"}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
	settings.defaults.samples = []figures{{Seconds: 1, PeakMB: 40}, {Seconds: 5, PeakMB: 50}, {Seconds: 6, PeakMB: 70}}
	settings.sized.samples = []figures{{Seconds: 9}, {Seconds: 2}, {Seconds: 3}}
	settings.sizedOneMarker.samples = []figures{{Seconds: 4}, {Seconds: 4}, {Seconds: 4}}
	if got, want := settings.figures(cGroup), (boehmFigures{figures{Seconds: 3}, "Boehm, 90 MB", 50}); got != want {
		t.Errorf("got %+v, want %+v", got, want)
	}
}

func TestPausesRunOnlyWhenAskedFor(t *testing.T) {
	all := append([]workload{startupWorkload}, pauseWorkloads...)
	if chosen, _ := choose(all, nil); len(chosen[pauseGroup]) != 0 || len(chosen[startupGroup]) != 1 {
		t.Errorf("no names chose %v", chosen)
	}
	if chosen, _ := choose(all, []string{"pauses"}); len(chosen) != 1 || len(chosen[pauseGroup]) != 2 {
		t.Errorf("pauses chose %v", chosen)
	}
}

func TestStallsAreComparedWithBoehmsShortest(t *testing.T) {
	settings := new(bench).boehmSettings(program{})
	settings.defaults.samples = []figures{{Seconds: 9, StallMs: 500, PeakMB: 100}}
	settings.sized.samples = []figures{{Seconds: 8, StallMs: 600}}
	settings.sizedOneMarker.samples = []figures{{Seconds: 7, StallMs: 900}}
	var out strings.Builder
	report{out: &out, group: pauseGroup}.row(result{tansu: figures{Seconds: 3, StallMs: 10, PeakMB: 127}, boehm: settings.figures(pauseGroup)})
	if row := out.String(); !strings.Contains(row, " 1/50.0 ") || !strings.Contains(row, "126 OVER") {
		t.Errorf("got %s", row)
	}
}

func TestSummary(t *testing.T) {
	boehm := boehmFigures{Best: figures{Seconds: 8}, DefaultPeakMB: 100}
	var out strings.Builder
	p := report{out: &out, options: options{before: "old"}}
	p.failedRow("broken", errors.New("crashed\ndetails"))
	p.summary([]result{
		{name: "lean", tansu: figures{Seconds: 1, PeakMB: 125}, tansuBefore: figures{Seconds: 1}, boehm: boehm},
		{name: "fat", tansu: figures{Seconds: 4, PeakMB: 127}, tansuBefore: figures{Seconds: 9}, boehm: boehm},
	}, 1)
	for _, want := range []string{"FAILED: crashed |", "**4.00x**", "Lowest: fat, 2.00x", "leaves out 1", "limit: fat.", "**1.500**"} {
		if !strings.Contains(out.String(), want) {
			t.Errorf("no %q in:\n%s", want, &out)
		}
	}
}

func TestRunsGetNoStraySettingsAndMustAgree(t *testing.T) {
	t.Chdir(t.TempDir())
	if err := os.MkdirAll(scratchDir, 0o777); err != nil {
		t.Fatal(err)
	}
	t.Setenv("GC_MARKERS", "7")
	t.Setenv("TANSU_VERIFY", "1")
	c := contender{command: []string{"sh", "-c", `echo "[$GC_MARKERS$TANSU_VERIFY]"; echo stall_ms p99.99=1.00 max=2.50 >&2`}}
	p := program{output: "[]\n"}
	if err := c.takeTurn(t.Context(), &p); err != nil {
		t.Fatal(err)
	}
	if got := c.medians(); got.StallMs != 2.5 || got.PeakMB == 0 {
		t.Errorf("got %+v", got)
	}
	c.settings = []string{"GC_MARKERS=1"}
	if err := c.takeTurn(t.Context(), &p); err == nil || !strings.Contains(err.Error(), "output differs") {
		t.Errorf("another output gave %v", err)
	}
}
