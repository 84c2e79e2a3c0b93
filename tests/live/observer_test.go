package live

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/google/pprof/profile"

	"tansu/tests/internal/ctest"
)

// A shell runs scripts in one folder, with tansu in PATH and testdata/observed.c built as $OBSERVED.
type shell struct {
	t               *testing.T
	folder, program string
}

func newShell(t *testing.T) shell {
	t.Helper()
	t.Parallel()
	return shell{t, t.TempDir(), build(t, "observed.c").Path}
}

// run also checks that the observer cleans up. It has by then, since it holds standard error.
func (s shell) run(script string) ctest.Result {
	s.t.Helper()
	temporary := s.t.TempDir()
	defer holdsOnly(s.t, temporary)
	return ctest.Default.Run(s.t, ctest.Command{
		Args: []string{"bash", "-e", "-c", `cd "$0"; ` + script, s.folder},
		Env:  []string{"PATH=" + filepath.Dir(tansuPath) + ":" + os.Getenv("PATH"), "OBSERVED=" + s.program, "TMPDIR=" + temporary},
	})
}

func (s shell) must(script string) ctest.Result {
	s.t.Helper()
	return succeeds(s.t, s.run(script))
}

func (s shell) path(name string) string { return filepath.Join(s.folder, name) }

// found returns what the pattern's first group matches, each time.
func found(pattern, text string) (groups []string) {
	for _, match := range regexp.MustCompile(pattern).FindAllStringSubmatch(text, -1) {
		groups = append(groups, match[1])
	}
	return groups
}

func equal(t *testing.T, what string, got, want any) {
	t.Helper()
	if fmt.Sprint(got) != fmt.Sprint(want) {
		t.Errorf("%s: got %v, want %v", what, got, want)
	}
}

const collectionsMade = `made (\d+) collections`

// tracedCollections counts them for each process, in order.
func (s shell) tracedCollections(name string) (counts []int) {
	s.t.Helper()
	var trace struct {
		TraceEvents []struct {
			Name string
			Pid  int
		}
	}
	text, _ := os.ReadFile(s.path(name))
	if err := json.Unmarshal(text, &trace); err != nil {
		s.t.Fatal(err)
	}
	process := 0
	for _, event := range trace.TraceEvents {
		if strings.HasSuffix(event.Name, " collection") {
			if event.Pid != process {
				process, counts = event.Pid, append(counts, 0)
			}
			counts[len(counts)-1]++
		}
	}
	return counts
}

func (s shell) allocatedIn(name, function string) (bytes int64) {
	s.t.Helper()
	text, _ := os.ReadFile(s.path(name))
	parsed, err := profile.ParseData(text)
	if err != nil {
		s.t.Fatal(err)
	}
	column, _ := parsed.SampleIndexByName("alloc_space")
	for _, sample := range parsed.Sample {
		if len(sample.Location) > 0 && strings.HasPrefix(sample.Location[0].Line[0].Function.Name, function) {
			bytes += sample.Value[column]
		}
	}
	return bytes
}

func TestOutputsAreWholeWhenTheProgramEnds(t *testing.T) {
	s := newShell(t)
	result := s.must(`mkdir early
		tansu run --stats --trace trace --profile profile --snapshot-at-exit heap $OBSERVED collects 2>stats
		cp stats trace profile heap early`)
	stats, _ := os.ReadFile(s.path("early/stats"))
	made := found(collectionsMade, result.Stdout)
	equal(t, "collections in the summary", found(`Collections: (\d+)`, string(stats)), made)
	contains(t, string(stats), "Pauses:", "% of the run", "outside the collector")
	equal(t, "collections in the trace", s.tracedCollections("early/trace"), made)
	if bytes := s.allocatedIn("early/profile", "make_garbage"); bytes < 30e6 || bytes > 100e6 {
		t.Errorf("the profile has %d of the 60 MB that make_garbage allocated", bytes)
	}
	contains(t, top(t, s.path("early/heap")), "forgotten_cache")
}

func TestProgramsUnderAWrapper(t *testing.T) {
	s := newShell(t)
	result := s.must(`mkdir early
		tansu run --stats --trace trace --profile profile --snapshot-at-exit heap sh -c 'cd /; $OBSERVED collects; $OBSERVED collects; true'
		cp trace profile heap* early`)
	made, processes := found(collectionsMade, result.Stdout), found(`process (\d+) made`, result.Stdout)
	equal(t, "collections in the summaries", found(`Collections: (\d+)`, result.Stderr), made)
	equal(t, "collections in the trace", s.tracedCollections("early/trace"), made)
	if bytes := s.allocatedIn("early/profile", "make_garbage"); bytes < 85e6 || bytes > 170e6 {
		t.Errorf("the profile has %d of the 120 MB that make_garbage allocated", bytes)
	}
	holdsOnly(t, s.path("early"), "trace", "profile", "heap", "heap."+processes[1])
}

func TestTheTopProcessHasThePlainName(t *testing.T) {
	s := newShell(t)
	result := s.must(`tansu run --snapshot-at-exit heap sh -c '$OBSERVED collects; exec $OBSERVED forks'`)
	first, forked := found(`process (\d+) made`, result.Stdout)[0], found(`child (\d+)`, result.Stdout)[0]
	holdsOnly(t, s.folder, "heap", "heap."+first, "heap."+forked)
	contains(t, top(t, s.path("heap."+first)), "process "+first)
}

func TestAKilledProgram(t *testing.T) {
	s := newShell(t)
	result := s.run(`exec tansu run --stats --trace trace --profile profile --snapshot-at-exit heap $OBSERVED is_killed`)
	made := found(collectionsMade, result.Stdout)
	equal(t, "the end", result.Err, "signal: interrupt")
	equal(t, "collections in the summary", found(`Collections: (\d+)`, result.Stderr), made)
	equal(t, "collections in the trace", s.tracedCollections("trace"), made)
	contains(t, result.Stderr, "Missing:", "no profile or snapshot at exit for")
	holdsOnly(t, s.folder, "trace")
}

func TestSnapshotOnOutOfMemory(t *testing.T) {
	s := newShell(t)
	equal(t, "messages", s.must(`tansu run --snapshot-on-oom heap $OBSERVED collects`).Stderr, "")
	holdsOnly(t, s.folder)
	contains(t, s.must(`ulimit -v 1572864; tansu run --snapshot-on-oom heap $OBSERVED runs_out_of_memory`).Stderr, "ran out of memory")
	contains(t, top(t, s.path("heap")), "forgotten_cache", "out of memory")
}

func TestTheProgramDoesNotNoticeTheObserver(t *testing.T) {
	s := newShell(t)
	for _, probe := range []string{
		`ls /proc/self/fd 7</dev/null`,
		`grep -E '^(Sig(Blk|Ign|Pnd)|ShdPnd)' /proc/self/status`,
		`sh -c 'test $PPID = '$$' && echo same parent'; true`,
		`perl -e 'print wait'`,
	} {
		result := s.must(`tansu run --stats ` + probe)
		equal(t, probe, result.Stdout, s.must(probe).Stdout)
		contains(t, result.Stderr, "nothing to report")
	}
	// The reader sees the end of both streams while the program waits for it.
	s.must(`mkfifo done
		tansu run --stats sh -c 'exec >&- 9>&-; cat done >/dev/null' 9>&1 | { cat; : >done; }`)
	s.must(`TMPDIR=$PWD/` + strings.Repeat("x", 120) + `; mkdir $TMPDIR; tansu run --trace trace $OBSERVED collects; test -s trace`)
}

func TestOutputsAreCheckedFirst(t *testing.T) {
	s := newShell(t)
	s.must(`mkdir folder; mkfifo pipe; printf '\0\1' >garbage; chmod +x garbage`)
	for flags, cause := range map[string]string{
		"--trace missing/trace":                 "cannot write missing/trace: no such file",
		"--profile folder":                      "is a directory",
		"--profile new/":                        "no such file",
		"--trace pipe":                          "cannot be a pipe",
		"--snapshot-on-oom /proc/heap":          "cannot write /proc/heap",
		"--trace same --profile ./same":         "two options name it",
		"--snapshot-at-exit $OBSERVED":          "it is the program",
		"--trace --stats":                       "needs the name of a file",
		"--trace=":                              "needs the name of a file",
		"--stats --trace trace ./garbage":       "exec format error",
		"--stats --trace trace no-such-program": "not in PATH",
	} {
		result := s.run(`tansu run ` + flags + ` $OBSERVED collects`)
		fails(t, result, cause)
		equal(t, flags, fmt.Sprint(strings.Count(result.Stderr, "tansu: "), result.Stdout), 1)
	}
	holdsOnly(t, s.folder, "folder", "garbage", "pipe")

	result := s.must(`tansu run --stats --snapshot-at-exit /dev/full $OBSERVED collects`)
	contains(t, result.Stderr, "no space left", "outside the collector")
}
