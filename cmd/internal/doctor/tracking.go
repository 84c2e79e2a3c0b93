package doctor

import (
	"cmp"
	"fmt"

	"tansu/internal/dirty"
	"tansu/internal/sys"
)

const (
	untracked = "Without it, every collection stops the program to mark the whole heap.\n"

	openFilter = `Allow the system calls userfaultfd and ioctl, and set TANSU_TRACKING=kernel.
  Docker, Podman: allow them in a copy of the default profile, and run with
    --security-opt seccomp=FILE -e TANSU_TRACKING=kernel
  Kubernetes: name that profile in a seccompProfile of type Localhost
  systemd: add them to SystemCallFilter=`

	newerKernel = "It takes Linux 6.7 or later with CONFIG_USERFAULTFD. A container runs on its\nhost's kernel, or on its sandbox's imitation of one."
)

// A trial is the outcome of trying tracking, and its circumstances.
type trial struct {
	problem  dirty.Problem
	filtered bool
	setting  string // of TANSU_TRACKING
	release  string // of the kernel
}

func (m machine) tracking(setting string) finding {
	problem, err := probeInChild()
	if err != nil {
		return finding{state: "unknown: the process that tries it failed: " + err.Error()}
	}
	release := cmp.Or(m.read("/proc/sys/kernel/osrelease"), "of unknown version")
	t := trial{problem, sys.UnderSeccomp(), setting, release}
	reason, remedy := t.obstacle()
	if reason == "" {
		return finding{state: "yes"}
	}
	return finding{"no: " + reason, untracked + remedy}
}

// obstacle returns no reason if the library would track writes.
func (t trial) obstacle() (reason, remedy string) {
	switch t.problem {
	case dirty.None:
		return t.settingObstacle()
	case killed:
		if t.setting == "kernel" {
			remedy = "TANSU_TRACKING=kernel will get programs killed here: unset it for now.\n"
		}
		return "a seccomp filter kills the process that tries it", remedy + openFilter
	case dirty.NoUserfaultfd, dirty.OldKernel:
		return t.refusal()
	case dirty.NoProcfs:
		return "/proc/self/pagemap cannot be opened",
			"Mount procfs, in a chroot or container too: mount -t proc proc /proc\nThe kernel needs CONFIG_PROC_PAGE_MONITOR."
	case dirty.Pinned:
		return "/proc/thread-self/status does not show a VmPin of 0",
			"Writes to pinned pages cannot be seen. Let programs read that file, and\npreload nothing that pins memory."
	case dirty.NoMemory:
		return "there was no memory to try it on", "Raise the limits on memory and address space."
	}
	return fmt.Sprintf("problem %d", t.problem), ""
}

func (t trial) settingObstacle() (reason, remedy string) {
	switch {
	case t.filtered && t.setting != "kernel":
		return "it works, but Tansu does not risk it under a seccomp filter",
			"This filter allows it, so set TANSU_TRACKING=kernel."
	case t.setting == "off":
		return "it works, but TANSU_TRACKING is off", "Unset TANSU_TRACKING."
	}
	return "", ""
}

// refusal blames the kernel's age first, since no change of policy would help then.
func (t trial) refusal() (reason, remedy string) {
	var major, minor int
	_, err := fmt.Sscanf(t.release, "%d.%d", &major, &minor)
	switch {
	case err == nil && (major < 6 || major == 6 && minor < 7):
		return "Linux " + t.release + " is too old", newerKernel
	case t.filtered:
		return "it is refused, and a seccomp filter is the likely cause", openFilter
	case t.problem == dirty.NoUserfaultfd:
		return "the userfaultfd system call is refused",
			"Look for a denial by SELinux or AppArmor in the audit log.\n" + newerKernel
	}
	return "Linux " + t.release + " lacks asynchronous write protection or PAGEMAP_SCAN", newerKernel
}
