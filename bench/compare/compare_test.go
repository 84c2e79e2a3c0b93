package main

import (
	"context"
	"encoding/xml"
	"errors"
	"fmt"
	"os"
	"path/filepath"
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
	chosen, err := new(bench).choose(t.Context(), []string{"crystal*", "C", "pascal/j*", "pauses"})
	var got []string
	for _, s := range chosen {
		got = append(got, fmt.Sprint(s.group.name, " ", len(s.workloads), " ", s.whole))
	}
	sources, _ := filepath.Glob("bench/workloads/*.c")
	want := []string{fmt.Sprint("c ", len(sources), " true"), "clients 3 false", "pascal 1 false", "pauses 2 true"}
	if err != nil || !slices.Equal(got, want) {
		t.Errorf("got %v and %v, want %v", got, err, want)
	}
	if _, err := new(bench).choose(t.Context(), []string{"trees", "tress"}); err == nil || !strings.Contains(err.Error(), `"tress"`) {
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
	defer func(all []*group) { groups = all }(groups)
	groups = []*group{startupGroup, pauseGroup}
	if chosen, err := new(bench).choose(t.Context(), nil); err != nil || len(chosen) != 1 || chosen[0].group != startupGroup {
		t.Errorf("no names chose %v, %v", chosen, err)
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
	boehm := boehmFigures{Best: figures{Seconds: 8, CPUSeconds: 9}, DefaultPeakMB: 100}
	var out strings.Builder
	p := report{out: &out, options: options{before: "old"}, group: cGroup}
	p.failedRow("broken", errors.New("crashed\ndetails"))
	p.summary([]result{
		{name: "lean", tansu: figures{Seconds: 1, CPUSeconds: 2, PeakMB: 125}, rivals: map[string]figures{earlierTansu: {Seconds: 1}}, boehm: boehm},
		{name: "fat", tansu: figures{Seconds: 4, CPUSeconds: 5, PeakMB: 127}, rivals: map[string]figures{earlierTansu: {Seconds: 9}}, boehm: boehm},
	}, 1)
	for _, want := range []string{"FAILED: crashed |", "**4.00x**", "Lowest: fat, 2.00x", "7.0 / 18.0 s", "leaves out 1", "limit: fat.", "**1.500**"} {
		if !strings.Contains(out.String(), want) {
			t.Errorf("no %q in:\n%s", want, &out)
		}
	}
}

func TestRunsGetNoStraySettingsAndMustAgree(t *testing.T) {
	enterScratch(t)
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

func enterScratch(t *testing.T) {
	t.Chdir(t.TempDir())
	if err := os.MkdirAll(scratchDir, 0o777); err != nil {
		t.Fatal(err)
	}
}

func TestCallsAreListedWorstFirst(t *testing.T) {
	enterScratch(t)
	call := func(name string, printed ...string) workload {
		p := program{timing: byItself}
		for _, nanoseconds := range printed {
			p.contenders = append(p.contenders, &contender{name: ordinaryHeap, command: []string{"echo", nanoseconds}})
		}
		return workload{name, func(context.Context) (program, error) { return p, nil }}
	}
	var out strings.Builder
	b := &bench{options: options{runs: 1}}
	_, err := b.compareGroup(t.Context(), report{out: &out, group: callGroup},
		[]workload{call("alone", "7"), call("quick", "2.5", "10"), call("garbled", "soon"), call("slow", "8", "4")})
	if err == nil || !strings.Contains(err.Error(), "calls/garbled") {
		t.Errorf("a case that prints no time gave %v", err)
	}
	rest := strings.Join(strings.Fields(out.String()), " ")
	for _, want := range []string{"| slow | 0.50x | 8.0 | 4.0 |", "| quick | 4.00x |", "| alone | | 7.0 | |", "baseline: **1 of 2**"} {
		var found bool
		if _, rest, found = strings.Cut(rest, want); !found {
			t.Fatalf("no %q in its place in:\n%s", want, &out)
		}
	}
}

func TestMallocMeanLeavesOutTheLoops(t *testing.T) {
	rivals := map[string]figures{glibc: {Seconds: 2}, mimalloc: {Seconds: 1}, jemalloc: {Seconds: 3}}
	got := summariseMalloc([]result{
		{name: "perl", tansu: figures{Seconds: 2}, rivals: rivals},
		{name: "jq", tansu: figures{Seconds: 8}, rivals: rivals},
		{name: "loop-1", tansu: figures{Seconds: 99}, rivals: rivals},
	})
	if want := "Geometric mean of 2 jobs: Tansu **2.000**, mimalloc 0.500, jemalloc 1.500."; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestChartBarsAreToScale(t *testing.T) {
	file := filepath.Join(t.TempDir(), "chart.svg")
	row := func(name string, speedUp float64) result {
		return result{name: name, tansu: figures{Seconds: 1}, boehm: boehmFigures{Best: figures{Seconds: speedUp}}}
	}
	results := map[*group][]result{cGroup: {row("a<b", 0.5), row("trees", 4)}, clientGroup: {row("guile", 2)}}
	if err := drawChart(file, "8.2.12", results); err != nil {
		t.Fatal(err)
	}
	type bar struct {
		Class string `xml:"class,attr"`
		Width int    `xml:"width,attr"`
	}
	var svg struct {
		Bars []bar `xml:"g>rect"`
	}
	contents, err := os.ReadFile(file)
	if err = errors.Join(err, xml.Unmarshal(contents, &svg)); err != nil {
		t.Fatal(err)
	}
	if want := []bar{{"faster", plotWidth}, {"slower", plotWidth / 8}, {"faster", plotWidth / 2}}; !slices.Equal(svg.Bars, want) {
		t.Errorf("got %v, want %v", svg.Bars, want)
	}
}
