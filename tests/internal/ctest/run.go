package ctest

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"
)

// DefaultTimeout only catches hangs: it is far above what any case needs.
const DefaultTimeout = time.Minute

// A Program is a linked executable or library.
type Program struct {
	Path string
}

// A Command is one run of a program.
type Command struct {
	Args    []string      // the program, then its arguments
	Env     []string      // added to the leg's
	Timeout time.Duration // zero means DefaultTimeout
}

// A Result is how a run ended.
type Result struct {
	Stdout, Stderr string
	Err            error // nil after exit status 0
}

// Passed reports whether a case of check.h ran to its end.
func (r Result) Passed() bool {
	return r.Err == nil && strings.Contains(r.Stdout, "\npassed\n")
}

func (r Result) String() string {
	return fmt.Sprintf("error: %v\nstdout:\n%s\nstderr:\n%s", r.Err, r.Stdout, r.Stderr)
}

// Run runs a command in a fresh folder, with the leg's settings and none of the caller's.
func (l Leg) Run(t testing.TB, command Command) Result {
	t.Helper()
	timeout := cmp.Or(command.Timeout, DefaultTimeout)
	ctx, cancel := context.WithTimeout(t.Context(), timeout)
	defer cancel()

	var stdout, stderr strings.Builder
	process := exec.CommandContext(ctx, command.Args[0], command.Args[1:]...)
	process.Dir = t.TempDir()
	process.Env = slices.Concat([]string{"PATH=" + os.Getenv("PATH")}, l.Env, command.Env)
	process.Stdout = &stdout
	process.Stderr = &stderr
	// A group of its own lets the timeout end the children that a case forked.
	process.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	killGroup := func() error { return syscall.Kill(-process.Process.Pid, syscall.SIGKILL) }
	process.Cancel = killGroup
	process.WaitDelay = 5 * time.Second

	err := process.Run()
	if errors.Is(err, exec.ErrWaitDelay) {
		_ = killGroup()
	}
	if ctx.Err() != nil {
		err = fmt.Errorf("still running after %v", timeout)
	}
	return Result{stdout.String(), stderr.String(), err}
}

// A Case is an entry of a program's table. An empty reason means that the case runs.
type Case struct {
	Name           string
	TansuOnly      string
	NotUnderStress string
}

// ReasonToSkip says why the case does not run on a leg, or is empty.
func (c Case) ReasonToSkip(leg Leg) string {
	switch leg.Name {
	case Reference.Name:
		return c.TansuOnly
	case Stress.Name:
		return c.NotUnderStress
	}
	return ""
}

// Cases reads the program's table.
func (p Program) Cases(t testing.TB) []Case {
	t.Helper()
	result := Default.Run(t, Command{Args: []string{p.Path, "--list"}})
	if result.Err != nil || result.Stdout == "" {
		t.Fatalf("%s --list gave no cases: %v", p.Path, result)
	}
	var cases []Case
	for line := range strings.Lines(result.Stdout) {
		fields := strings.Split(strings.TrimSuffix(line, "\n"), "\t")
		cases = append(cases, Case{fields[0], fields[1], fields[2]})
	}
	return cases
}

// RunCases runs every case on one leg, each as a parallel subtest in a process of its own.
func (p Program) RunCases(t *testing.T, leg Leg, env ...string) {
	t.Helper()
	for _, c := range p.Cases(t) {
		t.Run(c.Name, func(t *testing.T) {
			if reason := c.ReasonToSkip(leg); reason != "" {
				t.Skip(reason)
			}
			t.Parallel()
			if result := leg.Run(t, Command{Args: []string{p.Path, c.Name}, Env: env}); !result.Passed() {
				t.Error(result)
			}
		})
	}
}

// RunOnEveryLeg links the object for each leg and runs all its cases there.
func (o Object) RunOnEveryLeg(t *testing.T, env ...string) {
	t.Helper()
	for _, leg := range Legs {
		t.Run(leg.Name, func(t *testing.T) {
			t.Parallel()
			o.Link(t, leg.Collector).RunCases(t, leg, env...)
		})
	}
}
