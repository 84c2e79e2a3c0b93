// Package live tests the commands that touch a running process. `make all` must have run.
package live

import (
	"bufio"
	"context"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"tansu/tests/internal/ctest"
)

var tansuPath = ctest.Path("build", "bin", "tansu")

func build(t *testing.T, source string) ctest.Program {
	t.Helper()
	// This also makes go test's cache depend on the command.
	if _, err := os.Stat(tansuPath); err != nil {
		t.Fatalf("%v: run `make all`", err)
	}
	return ctest.Compile(t, filepath.Join("testdata", source)).Link(t, ctest.Tansu)
}

func run(t *testing.T, args ...string) ctest.Result {
	t.Helper()
	return ctest.Default.Run(t, ctest.Command{Args: args})
}

func tansu(t *testing.T, args ...string) ctest.Result {
	t.Helper()
	return run(t, slices.Insert(args, 0, tansuPath)...)
}

func succeeds(t *testing.T, result ctest.Result) ctest.Result {
	t.Helper()
	if result.Err != nil {
		t.Fatal(result)
	}
	return result
}

func fails(t *testing.T, result ctest.Result, cause string) {
	t.Helper()
	if result.Err == nil || !strings.HasPrefix(result.Stderr, "tansu: ") || !strings.Contains(result.Stderr, cause) {
		t.Errorf("want a failure that says %q, but got %v", cause, result)
	}
}

func contains(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("no %q in:\n%s", part, text)
		}
	}
}

func holdsOnly(t *testing.T, folder string, want ...string) {
	t.Helper()
	entries, err := os.ReadDir(folder)
	var names []string
	for _, entry := range entries {
		names = append(names, entry.Name())
	}
	if slices.Sort(want); err != nil || !slices.Equal(names, want) {
		t.Errorf("the folder holds %q, and not %q (%v)", names, want, err)
	}
}

// A subject is a running program that follows testdata/subject.h.
type subject struct {
	t      *testing.T
	pid    string
	input  io.Closer
	output *bufio.Reader
	*exec.Cmd
}

func start(t *testing.T, args ...string) *subject {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), 2*ctest.DefaultTimeout)
	s := &subject{t: t, Cmd: exec.CommandContext(ctx, args[0], args[1:]...)}
	s.Env = []string{"PATH=" + os.Getenv("PATH")}
	s.input, _ = s.StdinPipe()
	output, _ := s.StdoutPipe()
	s.output, s.Stderr = bufio.NewReader(output), s.Stdout
	if err := s.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		cancel()
		_ = s.Wait()
	})
	s.pid = strconv.Itoa(s.Process.Pid)
	if line, err := s.output.ReadString('\n'); line != "ready\n" {
		t.Fatalf("%s said %q (%v)", s.Cmd, line, err)
	}
	return s
}

// turnToChild makes the only child the process to take snapshots of.
func (s *subject) turnToChild() {
	s.t.Helper()
	children, err := os.ReadFile("/proc/" + s.pid + "/task/" + s.pid + "/children")
	if err != nil {
		s.t.Skip(err)
	}
	s.pid = strings.TrimSpace(string(children))
}

// snapshot returns the path of a new one.
func (s *subject) snapshot(flags ...string) string {
	s.t.Helper()
	path := filepath.Join(s.t.TempDir(), "heap.tansu")
	succeeds(s.t, tansu(s.t, append([]string{"snapshot", s.pid, "-o", path}, flags...)...))
	return path
}

// finish lets the program end, checks that it was unharmed, and returns its output.
func (s *subject) finish() string {
	s.t.Helper()
	s.input.Close()
	output, _ := io.ReadAll(s.output)
	if err := s.Wait(); err != nil || !strings.Contains(string(output), "passed\n") {
		s.t.Errorf("%s: %v\n%s", s.Cmd, err, output)
	}
	return string(output)
}

func (s *subject) status() string {
	status, _ := os.ReadFile("/proc/" + s.pid + "/status")
	return string(status)
}

func top(t *testing.T, snapshot string) string {
	t.Helper()
	return succeeds(t, tansu(t, "top", snapshot)).Stdout
}
