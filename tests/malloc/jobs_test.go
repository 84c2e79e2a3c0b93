package malloc_test

import (
	"os"
	"slices"
	"strings"
	"testing"

	"tansu/tests/internal/ctest"
)

var logCollections = []string{"TANSU_MALLOC_STATS=1"}

func countCollections(result ctest.Result) int {
	return strings.Count(result.Stderr, "tansu: collection ")
}

// checkAgainst runs a job that does not leak, and requires the output that it gives on glibc.
func checkAgainst(t *testing.T, expected string, m mode, job ...string) {
	result := m.mustRun(t, logCollections, job...)
	if result.Stdout != expected {
		t.Fatalf("%v\nexpected on stdout:\n%s", result, expected)
	}
	collections := countCollections(result)
	t.Logf("%d collections", collections)
	switch m.name {
	case reclaim.name:
		if collections > 2 || strings.Count(result.Stderr, "\n") > collections {
			t.Errorf("expected at most 2 collections, and no other message:\n%s", result.Stderr)
		}
	case stress.name:
		if collections == 0 || strings.Count(result.Stderr, "\n") > collections {
			t.Errorf("expected collections, and no other message:\n%s", result.Stderr)
		}
	case stressReport.name:
		if collections == 0 || freedLater(t, result.Stderr) != 0 {
			t.Errorf("expected collections, and no unreachable block to be freed later:\n%s", result.Stderr)
		}
	}
}

func checkInEveryMode(t *testing.T, expected string, job ...string) {
	if expected == "" {
		t.Fatal("the job printed nothing")
	}
	for _, m := range []mode{reclaim, stress, stressReport} {
		t.Run(m.name, func(t *testing.T) {
			t.Parallel()
			checkAgainst(t, expected, m, job...)
		})
	}
}

func TestJobs(t *testing.T) {
	t.Parallel()
	runner := []string{ctest.Path("bench", "malloc", "run")}
	if !*full {
		runner = append(runner, "--small")
	}
	for name := range strings.FieldsSeq(glibc.mustRun(t, nil, runner[0], "--list").Stdout) {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			job := slices.Concat(runner, []string{name})
			checkInEveryMode(t, glibc.mustRun(t, nil, job...).Stdout, job...)
		})
	}
}

func TestLoop(t *testing.T) {
	t.Parallel()
	loop := ctest.Compile(t, ctest.Path("bench", "malloc", "loop.c")).LinkAlone(t).Path
	for name, job := range map[string][]string{
		"one_thread":     {loop, "1", "0", "2000000"},
		"four_threads":   {loop, "4", "0", "2000000"},
		"freed_by_other": {loop, "4", "1", "1000000"},
	} {
		t.Run(name, func(t *testing.T) { checkAgainst(t, glibc.mustRun(t, nil, job...).Stdout, reclaim, job...) })
	}
}

// These link libgc, so --stress would apply to both collectors, and their heaps are too large for that.
func TestClientsOfLibgc(t *testing.T) {
	t.Parallel()
	runner := ctest.Path("bench", "clients", "run")
	for _, name := range []string{"guile", "nix"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			expected, err := os.ReadFile(ctest.Path("bench", "clients", "expected", name+".txt"))
			if err != nil {
				t.Fatal(err)
			}
			glibc.mustRun(t, nil, runner, "--prepare", name)
			checkAgainst(t, string(expected), reclaim, runner, name)
		})
	}
}

func TestSmallClientsOfLibgc(t *testing.T) {
	t.Parallel()
	for name, job := range map[string][]string{
		"guile": {"guile-3.0", "-c", `(use-modules (ice-9 regex) (ice-9 threads))
			(define (digits n) (map match:substring (list-matches "9[0-9]" (number->string (expt 7 n)))))
			(write (apply + (n-par-map 2 (lambda (n) (length (digits n))) (iota 300))))`},
		"nix": {"nix-instantiate", "--store", "dummy://", "--eval", "--expr", `with builtins;
			let entry = n: { name = hashString "md5" (toString n); value = split "[a-c]+" (toJSON { inherit n; }); };
			in hashString "sha256" (toXML (fromJSON (toJSON (listToAttrs (genList entry 2000)))))`},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			checkInEveryMode(t, glibc.mustRun(t, nil, job...).Stdout, job...)
		})
	}
}
