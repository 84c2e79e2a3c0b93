package doctor

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"strings"
	"sync/atomic"
	"syscall"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"

	"tansu/internal/dirty"
)

// ProbeCommand is the argument on which this executable must call Probe.
const ProbeCommand = "probe-tracking"

// killed is the problem that the library cannot report for itself.
const killed dirty.Problem = -1

// proberLives is cleared by the kernel when the probing thread dies.
var proberLives atomic.Int32

// Probe tries tracking, prints the number of the problem, and ends the process.
func Probe() {
	_ = unix.Setrlimit(unix.RLIMIT_CORE, &unix.Rlimit{}) // at worst, being killed leaves a core file

	// A filter may kill only the calling thread, which then never gives up its share of GOMAXPROCS.
	runtime.GOMAXPROCS(2)
	proberLives.Store(1)
	go func() {
		runtime.LockOSThread()
		_, _, _ = unix.RawSyscall(unix.SYS_SET_TID_ADDRESS, uintptr(unsafe.Pointer(&proberLives)), 0, 0)
		answer(dirty.Probe())
	}()
	for proberLives.Load() != 0 {
		time.Sleep(time.Millisecond)
	}
	answer(killed)
}

func answer(problem dirty.Problem) {
	fmt.Println(int(problem))
	os.Exit(0)
}

// probeInChild survives a filter that kills.
func probeInChild() (dirty.Problem, error) {
	self, err := os.Executable()
	if err != nil {
		return dirty.NoProcfs, nil // which is where the executable's name comes from
	}
	const patience = 10 * time.Second
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	output, err := exec.CommandContext(ctx, self, ProbeCommand).Output()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok && diedOfSIGSYS(exit) {
		return killed, nil
	}
	if ctx.Err() != nil {
		return 0, fmt.Errorf("no answer in %v", patience)
	}
	var problem dirty.Problem
	if err == nil {
		_, err = fmt.Sscan(string(output), &problem)
	}
	return problem, err
}

// diedOfSIGSYS includes a filter that traps, whose signal Go's runtime catches and reports.
func diedOfSIGSYS(exit *exec.ExitError) bool {
	status, _ := exit.Sys().(syscall.WaitStatus)
	return status.Signal() == syscall.SIGSYS || strings.HasPrefix(string(exit.Stderr), "SIGSYS")
}
