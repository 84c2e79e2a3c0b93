package doctor

import (
	"math"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
)

// A limit is the tightest of several, with the file that sets it. With no file, there is none.
type limit struct {
	amount float64
	file   string
}

var unlimited = limit{amount: math.Inf(1)}

// tighten ignores the zero and the negative, which stand for no limit.
func (l *limit) tighten(amount float64, file string) {
	if amount > 0 && amount < l.amount {
		*l = limit{amount, file}
	}
}

// number gives zero for "max", and for the text of a missing file.
func number(text string) float64 {
	value, _ := strconv.ParseFloat(text, 64)
	return value
}

// cpuQuota is in cores.
func (m machine) cpuQuota() limit {
	quota := unlimited
	for _, dir := range m.cgroups("cpu") {
		time, period, _ := strings.Cut(m.read(dir+"/cpu.max"), " ")
		quota.tighten(number(time)/number(period), dir+"/cpu.max")
		time, period = m.read(dir+"/cpu.cfs_quota_us"), m.read(dir+"/cpu.cfs_period_us")
		quota.tighten(number(time)/number(period), dir+"/cpu.cfs_quota_us")
	}
	return quota
}

// memoryLimit is in bytes.
func (m machine) memoryLimit() limit {
	const noneInVersion1 = 1 << 62 // it shows nearly the largest integer
	memory := unlimited
	for _, dir := range m.cgroups("memory") {
		for _, name := range []string{"memory.max", "memory.high", "memory.limit_in_bytes"} {
			file := path.Join(dir, name)
			if bytes := number(m.read(file)); bytes < noneInVersion1 {
				memory.tighten(bytes, file)
			}
		}
	}
	return memory
}

// cgroups lists the folders of this process's cgroups and of their visible
// ancestors, in version 2 and in the controller's hierarchy of version 1.
func (m machine) cgroups(controller string) []string {
	var dirs []string
	for line := range strings.SplitSeq(m.read("/proc/self/mountinfo"), "\n") {
		before, after, _ := strings.Cut(line, " - ")
		mount, filesystem := strings.Fields(before), strings.Fields(after)
		if len(mount) < 5 || len(filesystem) < 3 {
			continue
		}
		root, point := unescape(mount[3]), unescape(mount[4])
		kind, options := filesystem[0], filesystem[2]
		switch {
		case kind == "cgroup2":
			dirs = append(dirs, lineage(point, root, m.ownCgroup(""))...)
		case kind == "cgroup" && lists(options, controller):
			dirs = append(dirs, lineage(point, root, m.ownCgroup(controller))...)
		}
	}
	return dirs
}

// ownCgroup takes an empty controller for version 2.
func (m machine) ownCgroup(controller string) string {
	for line := range strings.SplitSeq(m.read("/proc/self/cgroup"), "\n") {
		if parts := strings.SplitN(line, ":", 3); len(parts) == 3 && lists(parts[1], controller) {
			return parts[2]
		}
	}
	return ""
}

// lineage lists the folders from a cgroup up to the mount point. A container
// often has only its own part of the hierarchy, which begins at root, mounted there.
func lineage(point, root, cgroup string) []string {
	below, err := filepath.Rel(root, cgroup)
	if err != nil || !filepath.IsLocal(below) {
		return nil
	}
	var dirs []string
	for ; below != "."; below = path.Dir(below) {
		dirs = append(dirs, path.Join(point, below))
	}
	return append(dirs, point)
}

func lists(commaSeparated, word string) bool {
	return slices.Contains(strings.Split(commaSeparated, ","), word)
}

var unescape = strings.NewReplacer(`\040`, " ", `\011`, "\t", `\012`, "\n", `\134`, `\`).Replace
