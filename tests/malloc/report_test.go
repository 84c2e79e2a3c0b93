package malloc_test

import (
	"bufio"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"
)

var (
	freedLaterLine = regexp.MustCompile(`(?m)^Looked unreachable and were freed later: ([\d,]+) blocks?\.$`)
	siteLine       = regexp.MustCompile(`(?m)^\S+ \S?B in ([\d,]+) blocks?: (.+)$`)
)

func number(t *testing.T, text string) int {
	t.Helper()
	n, err := strconv.Atoi(strings.ReplaceAll(text, ",", ""))
	if err != nil {
		t.Fatal(err)
	}
	return n
}

// freedLater adds up the reports of every process.
func freedLater(t *testing.T, text string) (blocks int) {
	t.Helper()
	matches := freedLaterLine.FindAllStringSubmatch(text, -1)
	if matches == nil {
		t.Fatalf("no report in:\n%s", text)
	}
	for _, match := range matches {
		blocks += number(t, match[1])
	}
	return blocks
}

// checkPlanted requires the three sites of leaks.c and no other, largest first.
func checkPlanted(t *testing.T, text string) {
	t.Helper()
	source, err := os.ReadFile(filepath.Join("testdata", "leaks.c"))
	if err != nil {
		t.Fatal(err)
	}
	functions := []string{"load_image", "open_session", "copy_name"}
	sites := siteLine.FindAllStringSubmatch(text, -1)
	if len(sites) != len(functions) {
		t.Fatalf("expected %d sites:\n%s", len(functions), text)
	}
	for i, function := range functions {
		before, _, _ := strings.Cut(string(source), "planted in "+function)
		expected := fmt.Sprintf("%s (leaks.c:%d)", function, strings.Count(before, "\n")+1)
		// A stale word may keep a block or two of the hundred.
		if blocks := number(t, sites[i][1]); sites[i][2] != expected || blocks < 97 || blocks > 100 {
			t.Errorf("expected site %d to be 100 blocks from %s:\n%s", i+1, expected, text)
		}
	}
	if freedLater(t, text) != 0 {
		t.Errorf("no block was freed later:\n%s", text)
	}
}

// askWhileRunning returns what `tansu leaks` says when a case is ready, and then the report at exit.
func askWhileRunning(t *testing.T, program, name string) (onDemand, atExit string) {
	t.Helper()
	args := report.command(program, name)
	process := exec.CommandContext(t.Context(), args[0], args[1:]...)
	var stderr strings.Builder
	process.Stderr = &stderr
	input, _ := process.StdinPipe()
	output, _ := process.StdoutPipe()
	if err := process.Start(); err != nil {
		t.Fatal(err)
	}
	var pid int
	if _, err := fmt.Fscanf(bufio.NewReader(output), "ready %d\n", &pid); err != nil {
		t.Fatal(err, process.Wait(), &stderr)
	}
	onDemand = glibc.mustRun(t, nil, tansu, "leaks", strconv.Itoa(pid)).Stdout
	input.Close()
	if err := process.Wait(); err != nil {
		t.Fatal(err, &stderr)
	}
	return onDemand, stderr.String()
}

func TestReport(t *testing.T) {
	t.Parallel()
	program := build(t, "leaks.c").Path

	t.Run("at_exit", func(t *testing.T) {
		checkPlanted(t, report.mustRun(t, nil, program, "planted").Stderr)
	})
	t.Run("after_many_collections", func(t *testing.T) {
		checkPlanted(t, stressReport.mustRun(t, nil, program, "planted").Stderr)
	})
	t.Run("after_exec", func(t *testing.T) {
		checkPlanted(t, report.mustRun(t, nil, "env", "-C", "/", program, "planted").Stderr)
	})
	t.Run("on_demand", func(t *testing.T) {
		onDemand, atExit := askWhileRunning(t, program, "planted_and_waits")
		checkPlanted(t, onDemand)
		checkPlanted(t, atExit)
	})
	t.Run("stderr_closed", func(t *testing.T) {
		file := filepath.Join(t.TempDir(), "data")
		checkPlanted(t, report.mustRun(t, []string{"OWN_FILE=" + file}, program, "planted_and_closes_stderr").Stderr)
		if data, err := os.ReadFile(file); err != nil || len(data) > 0 {
			t.Errorf("the program's own file has %q (%v)", data, err)
		}
	})
	t.Run("no_leaks", func(t *testing.T) {
		if text := report.mustRun(t, nil, program, "tidy").Stderr; !strings.Contains(text, "No leaks") || freedLater(t, text) != 0 {
			t.Error(text)
		}
	})
	t.Run("disguised_pointers", func(t *testing.T) {
		_, afterAsking := askWhileRunning(t, program, "disguised")
		for _, text := range []string{afterAsking, stressReport.mustRun(t, nil, program, "disguised").Stderr} {
			if blocks := freedLater(t, text); blocks < 60 || blocks > 64 || !strings.Contains(text, "NOT safe") {
				t.Errorf("expected 64 blocks to be freed later, and a warning:\n%s", text)
			}
		}
	})
}
