package doctor

import (
	"fmt"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"
)

const hugePageSettings = "/sys/kernel/mm/transparent_hugepage"

func (m machine) hugePages() finding {
	const cost = "A large heap is slower to grow and to mark without them.\n"
	file := hugePageSettings + "/hugepages-2048kB/enabled"
	mode := selected(m.read(file))
	if mode == "" || mode == "inherit" {
		file = hugePageSettings + "/enabled"
		mode = selected(m.read(file))
	}
	switch {
	case mode == "":
		return finding{"unknown: " + file + " cannot be read",
			"Either /sys is not mounted, or the kernel lacks CONFIG_TRANSPARENT_HUGEPAGE."}
	case mode == "never":
		return finding{"no: the kernel's setting is never",
			cost + "As root, and on the host if this is a container:\n  echo madvise >" + file}
	case m.field("/proc/self/status", "THP_enabled") == "0":
		return finding{"no: a parent process turned them off",
			cost + "Start the program from a shell, service or container runtime that does not\nset PR_SET_THP_DISABLE."}
	}
	return finding{state: "yes (" + mode + ")"}
}

// selected finds the choice in a setting such as "always [madvise] never".
func selected(setting string) string {
	_, rest, _ := strings.Cut(setting, "[")
	choice, _, _ := strings.Cut(rest, "]")
	return choice
}

// cores is given the number that this process may be scheduled on.
func (m machine) cores(allowed int) finding {
	if cgroups := m.cgroups(); cgroups.CPU.Amount != 0 && cgroups.CPU.Amount < 1000*uint64(allowed) {
		return finding{
			fmt.Sprintf("%d, with a CPU quota of %.3g (%s)", allowed, float64(cgroups.CPU.Amount)/1000, m.nameOf(&cgroups.CPU)),
			fmt.Sprintf("Tansu marks on no more cores than the quota covers: %d. To raise it: docker's\n"+
				"--cpus, Kubernetes' limits.cpu, or systemd's CPUQuota=.", cgroups.Cores(allowed)),
		}
	}
	if allowed == 1 {
		return finding{"1", "All marking is done on the program's own threads. If the machine has more\n" +
			"cores, allow them: taskset, docker's --cpuset-cpus, or systemd's AllowedCPUs=."}
	}
	return finding{state: strconv.Itoa(allowed)}
}

// memory is given RLIMIT_AS.
func (m machine) memory(addressSpace uint64) finding {
	kilobytes, _ := strconv.ParseFloat(m.field("/proc/meminfo", "MemTotal"), 64)
	installed := 1024 * kilobytes
	var limits, advice []string
	if cgroup := &m.cgroups().Soft; cgroup.Amount != 0 && (float64(cgroup.Amount) < installed || installed == 0) {
		limits = append(limits, fmt.Sprintf("limited to %s (%s)", size(float64(cgroup.Amount)), m.nameOf(cgroup)))
		advice = append(advice, "Near the cgroup's limit, Tansu collects more often. To raise it: docker's --memory,\n"+
			"Kubernetes' limits.memory, or systemd's MemoryMax= and MemoryHigh=.")
	}
	if addressSpace != unix.RLIM_INFINITY {
		limits = append(limits, fmt.Sprintf("address space limited to %s (RLIMIT_AS)", size(float64(addressSpace))))
		advice = append(advice, "Beyond RLIMIT_AS, allocation fails. To raise it: ulimit -v, or systemd's LimitAS=.")
	}
	if limits == nil {
		limits = []string{"no limit found"}
	}
	if installed > 0 {
		limits = append([]string{size(installed)}, limits...)
	}
	return finding{strings.Join(limits, ", "), strings.Join(advice, "\n")}
}

func size(bytes float64) string {
	const mb, gb = 1 << 20, 1 << 30
	if bytes < gb {
		return fmt.Sprintf("%.0f MB", bytes/mb)
	}
	return fmt.Sprintf("%.1f GB", bytes/gb)
}
