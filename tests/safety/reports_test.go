package safety_test

import (
	"flag"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"tansu/tests/internal/ctest"
)

var (
	boehm  = flag.Bool("boehm", false, "run every case on Boehm, and print the table for docs/safety.md")
	growth = flag.Bool("growth", false, "print the time of each case of limits.c at a tenth of its size and in full")
)

const (
	boehmTimeout = 10 * time.Second
	boehmTries   = 3 // some failures are races
	growthRuns   = 5
)

// inWords turns a case's name into words, and leaves the names of functions whole.
var inWords = strings.NewReplacer(
	"GC_do_blocking", "`GC_do_blocking`", "dl_iterate_phdr", "`dl_iterate_phdr`", "pthread_sigmask", "`pthread_sigmask`",
	"the_threads_", "the thread's ", "the_programs_", "the program's ", "_", " ",
)

// How a case fails, by the first of these texts that its result has.
var symptoms = []struct{ text, name string }{
	{"still running", "hangs"},
	{"freed too early", "loses objects"},
	{"has no tansu_", "has no such call"},
	{"signal: aborted", "aborts"},
	{"Collecting from unknown thread", "aborts"}, // in a forked child
	{"signal: ", "crashes"},
	{"", "fails"},
}

func symptomOf(result ctest.Result) string {
	text := result.String()
	for _, symptom := range symptoms {
		if strings.Contains(text, symptom.text) {
			return symptom.name
		}
	}
	panic("the last symptom matches everything")
}

// outcomeOnBoehm is "passes" or a symptom.
func (s builtSuite) outcomeOnBoehm(t *testing.T, name string) string {
	t.Helper()
	for range boehmTries {
		if result, passed := s.run(t, ctest.Reference, name, boehmTimeout); !passed {
			t.Logf("%.600s", result)
			return symptomOf(result)
		}
	}
	return "passes"
}

func TestBoehmTable(t *testing.T) {
	if !*boehm {
		t.Skip("needs -boehm")
	}
	plugins := buildPlugins(t, ctest.Boehm)
	table := []string{"| Program | Boehm | Cases |", "|---|---|---|"}
	for _, s := range suites {
		t.Run(s.name, func(t *testing.T) {
			built := s.build(t, ctest.Boehm, plugins...)
			cases := map[string][]string{}
			for _, c := range built.Cases(t) {
				t.Run(c.Name, func(t *testing.T) {
					outcome := built.outcomeOnBoehm(t, c.Name)
					cases[outcome] = append(cases[outcome], inWords.Replace(c.Name))
				})
			}
			for _, outcome := range slices.Sorted(maps.Keys(cases)) {
				table = append(table, fmt.Sprintf("| `%s` | %s | %s |", s.name, outcome, strings.Join(cases[outcome], "; ")))
			}
		})
	}
	fmt.Println(strings.Join(table, "\n"))
}

func (s builtSuite) medianTime(t *testing.T, name string) time.Duration {
	t.Helper()
	var times []time.Duration
	for range growthRuns {
		start := time.Now()
		if result, passed := s.run(t, ctest.Default, name, ctest.DefaultTimeout); !passed {
			t.Fatal(result)
		}
		times = append(times, time.Since(start))
	}
	slices.Sort(times)
	return times[growthRuns/2]
}

// Time that grows in step with the job shows as a ratio of about 10, or less where start-up dominates.
func TestGrowthTable(t *testing.T) {
	if !*growth {
		t.Skip("needs -growth")
	}
	tenth := limits.build(t, ctest.Tansu, "SIZE_DIVISOR=10")
	full := limits.build(t, ctest.Tansu)
	fmt.Println("| Case | A tenth | In full | Ratio |\n|---|---|---|---|")
	for _, c := range full.Cases(t) {
		small, large := tenth.medianTime(t, c.Name), full.medianTime(t, c.Name)
		fmt.Printf("| %s | %d ms | %d ms | %.1f |\n",
			inWords.Replace(c.Name), small.Milliseconds(), large.Milliseconds(), float64(large)/float64(small))
	}
}
