// Package clients runs Debian's own builds of programs that link libgc, on Tansu.
package clients

import (
	"flag"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"tansu/tests/internal/ctest"
)

var (
	repeat  = flag.Int("repeat", 1, "run each benchmark client this many times in a row")
	further = flag.Bool("further", false, "run the further clients, whose packages take a gigabyte")
)

const timeout = 5 * time.Minute

// Stress mode is left out: these heaps are too large for it.
var legs = []ctest.Leg{ctest.Default, ctest.Verify}

func TestBenchmarkClients(t *testing.T) {
	runner := ctest.Path("bench", "clients", "run")
	for name := range strings.FieldsSeq(output(t, runner, "--list")) {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			expected, err := os.ReadFile(ctest.Path("bench", "clients", "expected", name+".txt"))
			if err != nil {
				t.Fatal(err)
			}
			output(t, runner, "--prepare", name)
			expectOnTansu(t, []string{runner, name}, string(expected), *repeat)
		})
	}
}

// Each script in testdata does a job in an empty folder. The system's Boehm gives the expected output.
func TestFurtherClients(t *testing.T) {
	if !*further {
		t.Skip("run by `make check-clients`")
	}
	jobs, _ := filepath.Glob(ctest.Path("tests", "clients", "testdata", "*.sh"))
	if len(jobs) == 0 {
		t.Fatal("no jobs in testdata")
	}
	for _, job := range jobs {
		t.Run(strings.TrimSuffix(filepath.Base(job), ".sh"), func(t *testing.T) {
			t.Parallel()
			command := []string{"bash", "-e", "-u", "-o", "pipefail", job}
			expected, libraries := run(t, ctest.Reference, command)
			if expected.Stdout == "" || len(libraries) == 0 {
				t.Fatalf("the job must print something and call libgc; it called %q\n%v", libraries, expected)
			}
			t.Run("boehm", func(t *testing.T) {
				if again, _ := run(t, ctest.Reference, command); again.Stdout != expected.Stdout {
					t.Errorf("the job is not repeatable:\n%s\nand then:\n%s", expected.Stdout, again.Stdout)
				}
			})
			expectOnTansu(t, command, expected.Stdout, 1)
		})
	}
}

func expectOnTansu(t *testing.T, command []string, expected string, times int) {
	for _, leg := range legs {
		t.Run(leg.Name, func(t *testing.T) {
			tansu := leg.Collector.Library(t)
			for i := range times {
				result, libraries := run(t, leg, command, "LD_LIBRARY_PATH="+leg.Collector.LibDir)
				if !slices.Equal(libraries, []string{tansu}) {
					t.Fatalf("run %d called %q, and not just %s", i+1, libraries, tansu)
				}
				if result.Stdout != expected || strings.Contains(result.Stderr, "tansu: ") {
					t.Fatalf("run %d:\n%v\nexpected no message from Tansu, and on stdout:\n%s", i+1, result, expected)
				}
			}
		})
	}
}

// run returns how a command ended, and every libgc that its processes took an allocation function from.
func run(t *testing.T, leg ctest.Leg, command []string, env ...string) (ctest.Result, []string) {
	t.Helper()
	logs := t.TempDir()
	defer os.RemoveAll(logs) // now, for they are large and a soak makes many
	env = append(env, "HOME="+t.TempDir(), "LC_ALL=C.UTF-8", "LD_DEBUG=bindings", "LD_DEBUG_OUTPUT="+filepath.Join(logs, "loader"))
	result := leg.Run(t, ctest.Command{Args: command, Env: env, Timeout: timeout})
	if result.Err != nil {
		t.Fatalf("on %s: %v", leg.Collector.Name, result)
	}
	return result, boundLibraries(t, logs)
}

var allocatorBinding = regexp.MustCompile("\\] to (.+) \\[\\d+\\]: normal symbol `GC_(?:generic_)?malloc")

// boundLibraries reads the dynamic loader's logs, one for each process.
func boundLibraries(t *testing.T, folder string) []string {
	t.Helper()
	logs, _ := filepath.Glob(filepath.Join(folder, "*"))
	libraries := map[string]bool{}
	for _, log := range logs {
		contents, err := os.ReadFile(log)
		if err != nil {
			t.Fatal(err)
		}
		for _, match := range allocatorBinding.FindAllSubmatch(contents, -1) {
			libraries[string(match[1])] = true
		}
	}
	return slices.Sorted(maps.Keys(libraries))
}

func output(t *testing.T, tool string, arguments ...string) string {
	t.Helper()
	command := exec.CommandContext(t.Context(), tool, arguments...)
	text, err := command.CombinedOutput()
	if err != nil {
		t.Fatalf("%s: %v (`make packages` gets the clients)\n%s", command, err, text)
	}
	return string(text)
}
