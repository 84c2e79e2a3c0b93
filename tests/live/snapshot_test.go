package live

import (
	"flag"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"tansu/tests/internal/ctest"
)

var (
	large  = flag.Bool("large", false, "measure the stop of a program with 20 million objects")
	rounds = flag.Int("rounds", 10, "how many snapshots to take of each busy program")
)

// The subjects mostly sleep, so they all run at once, whatever -parallel is.
func forEveryCase(t *testing.T, program ctest.Program, test func(t *testing.T, name string)) {
	var cases sync.WaitGroup
	for _, c := range program.Cases(t) {
		cases.Go(func() { t.Run(c.Name, func(t *testing.T) { test(t, c.Name) }) })
	}
	cases.Wait()
}

func TestWaitsGoOn(t *testing.T) {
	program := build(t, "waits.c")
	forEveryCase(t, program, func(t *testing.T, name string) {
		s := start(t, program.Path, name)
		if strings.HasPrefix(name, "timed_") {
			time.Sleep(2 * time.Second)
		}
		s.snapshot()
		time.Sleep(100 * time.Millisecond)
		s.snapshot()
		s.finish()
	})
}

func TestProgramsAreUnharmed(t *testing.T) {
	t.Parallel()
	program := build(t, "unharmed.c")
	for _, c := range program.Cases(t) {
		t.Run(c.Name, func(t *testing.T) {
			s := start(t, program.Path, c.Name)
			for range *rounds {
				s.snapshot()
			}
			contains(t, top(t, s.snapshot()), "forgotten_cache")
			s.finish()
		})
	}
}

// Here most snapshots fall within a collection, and verify mode then checks what they left of it.
func TestCollectionsAreUnharmed(t *testing.T) {
	t.Parallel()
	program := build(t, "unharmed.c")
	for _, setting := range []string{"TANSU_STRESS=1", "TANSU_CYCLES=minor", "TANSU_CYCLES=concurrent"} {
		t.Run(setting, func(t *testing.T) {
			s := start(t, "env", "TANSU_VERIFY=1", setting, program.Path, "threads_come_and_go_and_allocate")
			for range *rounds {
				contains(t, top(t, s.snapshot()), "forgotten_cache")
			}
			s.finish()
		})
	}
}

func TestFirstProcessOfAContainer(t *testing.T) {
	t.Parallel()
	if result := run(t, "unshare", "--pid", "--fork", "--mount-proc", "true"); result.Err != nil {
		t.Skip(result)
	}
	s := start(t, "unshare", "--pid", "--kill-child", "--mount-proc", build(t, "unharmed.c").Path, "one_thread_in_read")
	s.turnToChild()
	contains(t, top(t, s.snapshot()), "forgotten_cache")
	s.finish()
}

func TestStaticStrippedProgram(t *testing.T) {
	t.Parallel()
	program := ctest.Compile(t, "testdata/unharmed.c").LinkAlone(t, "-static", "-s", filepath.Join(ctest.Tansu.LibDir, "libgc.a"))
	s := start(t, program.Path, "one_thread_in_read")
	contains(t, top(t, s.snapshot()), "10,000")
	s.finish()
}

func TestGuile(t *testing.T) {
	t.Parallel()
	s := start(t, tansuPath, "run", "guile", "--no-auto-compile", "-c", `
		(define cache (map number->string (iota 100000)))
		(display "ready\n") (force-output) (read-char) (gc)
		(when (equal? (list-ref cache 99999) "99999") (display "passed\n"))`)
	top(t, s.snapshot())
	s.finish()
}

func TestThreadedCrystal(t *testing.T) {
	t.Parallel()
	program := filepath.Join(t.TempDir(), "workers")
	succeeds(t, ctest.Default.Run(t, ctest.Command{
		Args: []string{"crystal", "build", "-Dpreview_mt", "-o", program, ctest.Path("tests", "live", "testdata", "workers.cr")},
		Env:  []string{"CRYSTAL_CACHE_DIR=" + t.TempDir()}, Timeout: 5 * time.Minute,
	}))
	s := start(t, tansuPath, "run", program)
	for range *rounds {
		top(t, s.snapshot())
	}
	s.finish()
}

func TestAwkwardPrograms(t *testing.T) {
	t.Parallel()
	program := build(t, "awkward.c").Path
	for _, name := range []string{"holds_the_lock_of_its_hook", "holds_the_lock_of_the_collector", "waits_in_vfork"} {
		t.Run(name, func(t *testing.T) {
			s := start(t, program, name)
			contains(t, top(t, s.snapshot()), "forgotten_cache")
			s.finish()
		})
	}

	t.Run("stopped_by_job_control", func(t *testing.T) {
		s := start(t, program, "plain")
		awaitStop := func() {
			for deadline := time.Now().Add(ctest.DefaultTimeout); !strings.Contains(s.status(), "T (stopped)"); time.Sleep(time.Millisecond) {
				if time.Now().After(deadline) {
					t.Fatal(s.status())
				}
			}
		}
		_ = s.Process.Signal(syscall.SIGSTOP)
		awaitStop()
		s.snapshot()
		awaitStop()
		_ = s.Process.Signal(syscall.SIGCONT)
		s.finish()
	})

	t.Run("seccomp", func(t *testing.T) {
		s := start(t, program, "dies_if_it_forks")
		if result := tansu(t, "snapshot", s.pid, "-o", "heap"); result.Err != nil {
			fails(t, result, "seccomp filter of its own")
		}
		s.finish()
		s = start(t, unprivileged(program, "dies_if_it_forks")...)
		fails(t, run(t, unprivileged(tansuPath, "snapshot", s.pid, "-o", "heap")...), "seccomp filter of its own")
		s.finish()
		s = start(t, unprivileged(program, "starts_a_child_under_a_filter")...)
		s.turnToChild()
		succeeds(t, run(t, unprivileged(tansuPath, "snapshot", s.pid, "-o", "heap")...))
		s.finish()
	})

	t.Run("several_at_once", func(t *testing.T) {
		s := start(t, program, "plain")
		var takers sync.WaitGroup
		for range 4 {
			takers.Go(func() { s.snapshot() })
		}
		takers.Wait()
		s.finish()
	})

	t.Run("command_is_killed", func(t *testing.T) {
		s, folder := start(t, program, "plain"), t.TempDir()
		for i := range 6 * *rounds {
			command := exec.Command(tansuPath, "snapshot", s.pid, "-o", filepath.Join(folder, "heap"))
			command.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
			if err := command.Start(); err != nil {
				t.Fatal(err)
			}
			time.Sleep(time.Duration(i%60) * 500 * time.Microsecond)
			_ = syscall.Kill(-command.Process.Pid, []syscall.Signal{syscall.SIGINT, syscall.SIGKILL}[i%2])
			_ = command.Wait()
		}
		s.snapshot()
		s.finish()
	})
}

// unprivileged drops root's capabilities for a command.
func unprivileged(args ...string) []string {
	if os.Getuid() != 0 {
		return args
	}
	return append([]string{"setpriv", "--bounding-set=-all"}, args...)
}

func TestSnapshotErrors(t *testing.T) {
	t.Parallel()
	program, folder := build(t, "awkward.c").Path, t.TempDir()
	old := filepath.Join(folder, "old")
	if err := os.WriteFile(old, []byte("old"), 0o644); err != nil {
		t.Fatal(err)
	}
	refused := func(pid, cause string, flags ...string) {
		t.Helper()
		fails(t, tansu(t, append([]string{"snapshot", pid, "-o", old}, flags...)...), cause)
	}
	for name, cause := range map[string]string{
		"never_allocates":    "does not use Tansu yet",
		"of_another_release": "another release of Tansu (protocol 999",
		"may_not_fork":       "limit of processes",
	} {
		s := start(t, program, name)
		refused(s.pid, cause)
		s.finish()
	}
	refused(strconv.Itoa(os.Getpid()), "does not use Tansu")
	refused("4194305", "does not exist")
	for _, word := range []string{"0", "guile", "1e3", "99999999999999999999"} {
		refused(word, "is not a process ID")
	}

	s := start(t, program, "may_not_be_debugged")
	fails(t, run(t, unprivileged(tansuPath, "snapshot", s.pid, "-o", old)...), "permission denied")
	s.finish()

	s = start(t, program, "plain")
	refused(s.pid, "not for malloc", "--malloc")
	fails(t, tansu(t, "snapshot", s.pid, "-o", "/dev/full"), "no space left")
	fails(t, tansu(t, "snapshot", s.pid, "-o", "missing/heap"), "missing/heap: no such file")
	fails(t, run(t, "prlimit", "--fsize=1000", tansuPath, "snapshot", s.pid, "-o", old), "file too large")
	whileTraced(t, s.Process.Pid, func() { refused(s.pid, "already being traced, by process "+strconv.Itoa(os.Getpid())) })
	if text, _ := os.ReadFile(old); string(text) != "old" {
		t.Errorf("a failure left %q in the file", text)
	}
	holdsOnly(t, folder, "old")

	succeeds(t, tansu(t, "snapshot", s.pid, "-o", old))
	if file, err := os.Stat(old); err != nil || file.Mode() != 0o600 {
		t.Errorf("the snapshot is not private: %v, %v", file, err)
	}
	s.finish()
}

func whileTraced(t *testing.T, pid int, act func()) {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	if err := unix.PtraceAttach(pid); err != nil {
		t.Fatal(err)
	}
	_, _ = unix.Wait4(pid, nil, 0, nil)
	act()
	if err := unix.PtraceDetach(pid); err != nil {
		t.Fatal(err)
	}
}

func TestTwentyMillionObjects(t *testing.T) {
	if !*large {
		t.Skip("needs -large")
	}
	s := start(t, build(t, "awkward.c").Path, "twenty_million_objects")
	began := time.Now()
	path := s.snapshot()
	t.Logf("the snapshot took %v\n%s", time.Since(began), s.finish())
	contains(t, top(t, path), "forgotten_cache", "20,000,000")
}
