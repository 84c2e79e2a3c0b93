package doctor

import (
	"os"
	"runtime"
	"slices"
	"strings"
	"testing"
	"unsafe"

	"golang.org/x/sys/unix"

	"tansu/internal/dirty"
	"tansu/internal/sys"
)

func TestMain(m *testing.M) {
	if slices.Contains(os.Args, ProbeCommand) {
		Probe()
	}
	m.Run()
}

// filterThread makes one system call meet an action, in this thread and its children.
// The thread stays locked, so it ends with the test.
func filterThread(t *testing.T, call, action uint32) {
	t.Helper()
	runtime.LockOSThread()
	filter := []unix.SockFilter{
		{Code: unix.BPF_LD | unix.BPF_W | unix.BPF_ABS}, // the call's number
		{Code: unix.BPF_JMP | unix.BPF_JEQ | unix.BPF_K, K: call, Jf: 1},
		{Code: unix.BPF_RET | unix.BPF_K, K: action},
		{Code: unix.BPF_RET | unix.BPF_K, K: unix.SECCOMP_RET_ALLOW},
	}
	program := unix.SockFprog{Len: uint16(len(filter)), Filter: &filter[0]}
	if err := unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0); err != nil {
		t.Fatal(err)
	}
	if _, _, errno := unix.Syscall(unix.SYS_SECCOMP, unix.SECCOMP_SET_MODE_FILTER, 0, uintptr(unsafe.Pointer(&program))); errno != 0 {
		t.Fatal(errno)
	}
}

func TestTrackingUnderFilters(t *testing.T) {
	const refuse = unix.SECCOMP_RET_ERRNO | uint32(unix.EPERM)
	for _, c := range []struct {
		name                   string
		call, action           uint32
		setting, state, advice string
	}{
		{"kills process", unix.SYS_USERFAULTFD, unix.SECCOMP_RET_KILL_PROCESS, "", "filter kills", "--security-opt"},
		{"kills thread", unix.SYS_USERFAULTFD, unix.SECCOMP_RET_KILL_THREAD, "", "filter kills", "--security-opt"},
		{"traps", unix.SYS_USERFAULTFD, unix.SECCOMP_RET_TRAP, "kernel", "filter kills", "unset it"},
		{"refuses", unix.SYS_USERFAULTFD, refuse, "", "filter is the likely cause", "--security-opt"},
		{"refuses ioctl", unix.SYS_IOCTL, refuse, "kernel", "filter is the likely cause", "ioctl"},
	} {
		t.Run(c.name, func(t *testing.T) {
			filterThread(t, c.call, c.action)
			expect(t, fake(t, nil).tracking(c.setting), c.state, c.advice)
		})
	}
}

func TestTrackingWhereItWorks(t *testing.T) {
	runtime.LockOSThread()
	if sys.UnderSeccomp() || dirty.Probe() != dirty.None {
		t.Skip("this machine does not track writes")
	}
	expect(t, fake(t, nil).tracking(""), "yes", "")
	expect(t, fake(t, nil).tracking("off"), "TANSU_TRACKING is off", "Unset")
	filterThread(t, unix.SYS_REBOOT, unix.SECCOMP_RET_KILL_PROCESS)
	expect(t, fake(t, nil).tracking(""), "no: it works", "set TANSU_TRACKING=kernel")
	expect(t, fake(t, nil).tracking("kernel"), "yes", "")
}

func TestObstaclesAreNamed(t *testing.T) {
	for want, trial := range map[string]trial{
		"5.15.0-91 is too old":   {problem: dirty.NoUserfaultfd, filtered: true, release: "5.15.0-91"},
		"6.6.9 is too old":       {problem: dirty.OldKernel, release: "6.6.9"},
		"6.12.1 lacks":           {problem: dirty.OldKernel, release: "6.12.1"},
		"system call is refused": {problem: dirty.NoUserfaultfd, release: "7.0.0"},
		"pagemap":                {problem: dirty.NoProcfs},
		"VmPin":                  {problem: dirty.Pinned},
		"no memory":              {problem: dirty.NoMemory},
	} {
		if reason, remedy := trial.obstacle(); !strings.Contains(reason, want) || remedy == "" {
			t.Errorf("%+v gave %q and %q, want %q and a remedy", trial, reason, remedy, want)
		}
	}
}
