// Package limits reads what the process's cgroups allow, in version 2 and version 1, and what is in use.
package limits

import (
	"strings"

	"tansu/internal/settings"
	"tansu/internal/sys"
)

// A Bound is the tightest of several limits, with the file that sets it. Its Amount is 0 if there is none.
type Bound struct {
	Amount uint64
	File   Path
}

// A Reader is too large for a small stack.
type Reader struct {
	// Root is put before every path.
	Root string
	// Past Hard, in bytes, the kernel swaps or kills. Past Soft, which is no greater, it at least slows the process.
	Hard, Soft Bound
	// CPU is in thousandths of a core.
	CPU Bound

	// own has the process's cgroup in each hierarchy, if it is in one.
	own        [hierarchies]Path
	path, list Path
	lines      [4096]byte
	text       [4096]byte
}

type hierarchy int

const (
	version2 hierarchy = iota
	memoryVersion1
	cpuVersion1
	hierarchies
)

// isNamedBy takes a list of controllers, which is empty in version 2.
func (h hierarchy) isNamedBy(list string) bool {
	for h != version2 && list != "" {
		var name string
		if name, list = cut(list, ','); h == memoryVersion1 && name == "memory" || h == cpuVersion1 && name == "cpu" {
			return true
		}
	}
	return h == version2 && list == ""
}

func cut(text string, separator byte) (before, after string) {
	if i := strings.IndexByte(text, separator); i >= 0 {
		return text[:i], text[i+1:]
	}
	return text, ""
}

// field returns a word of a line, counting from 0.
func field(line string, index int) (word string) {
	for range index + 1 {
		word, line = cut(line, ' ')
	}
	return word
}

// number gives zero for "max", for -1 and for no text.
func number(text string) uint64 {
	if n, ok := settings.ParseCount(text); ok {
		return uint64(n)
	}
	return 0
}

func (r *Reader) eachLine(name string, visit func(string)) {
	r.list.length = 0
	sys.EachLine(r.list.add(r.Root).add(name).String(), r.lines[:], func(line []byte) { visit(sys.Text(line)) })
}

// Read sets the bounds from the process's cgroups and their visible ancestors.
func (r *Reader) Read() {
	r.Hard.Amount, r.Soft.Amount, r.CPU.Amount = 0, 0, 0
	for h := range hierarchies {
		r.own[h].length = 0
	}
	r.eachLine("/proc/self/cgroup", func(line string) {
		_, line = cut(line, ':')
		controllers, cgroup := cut(line, ':')
		for h := range hierarchies {
			if h.isNamedBy(controllers) {
				r.own[h].length = 0
				r.own[h].add(cgroup).add("/")
			}
		}
	})
	r.eachLine("/proc/self/mountinfo", func(line string) {
		root, point := field(line, 3), field(line, 4)
		for word := ""; word != "-" && line != ""; {
			word, line = cut(line, ' ')
		}
		for h := range hierarchies {
			if kind := field(line, 0); h == version2 && kind == "cgroup2" || h != version2 && kind == "cgroup" && h.isNamedBy(field(line, 2)) {
				r.readLineage(h, r.own[h].String(), root, point)
			}
		}
	})
}

// readLineage reads the folders from a cgroup up to the mount point. A container
// often has only its own part of the hierarchy, which begins at root, mounted there.
func (r *Reader) readLineage(h hierarchy, cgroup, root, point string) {
	r.path.length = 0
	below, inside := strings.CutPrefix(cgroup, strings.TrimSuffix(r.path.addEscaped(root).String(), "/"))
	if !inside || !strings.HasPrefix(below, "/") || strings.HasPrefix(below, "/../") {
		return
	}
	r.path.length = 0
	top := r.path.add(r.Root).addEscaped(point).length
	for end := r.path.add(below).length - 1; end >= top; end-- {
		if r.path.bytes[end] == '/' && r.path.bytes[end-1] != '/' {
			r.readFolder(h, end)
		}
	}
}

// readFolder takes the length of the folder's name in r.path.
func (r *Reader) readFolder(h hierarchy, folder int) {
	read := func(name string) (text string) {
		r.path.length = folder
		sys.EachLine(r.path.add(name).String(), r.text[:], func(line []byte) { text = sys.Text(line) })
		return text
	}
	var time, period uint64
	switch h {
	case version2:
		r.tighten(&r.Soft, number(read("/memory.high")))
		r.tightenMemory(number(read("/memory.max")))
		text := read("/cpu.max")
		time, period = number(field(text, 0)), number(field(text, 1))
	case memoryVersion1:
		r.tightenMemory(number(read("/memory.limit_in_bytes")))
	default:
		period = number(read("/cpu.cfs_period_us"))
		time = number(read("/cpu.cfs_quota_us"))
	}
	if period != 0 {
		r.tighten(&r.CPU, time*1000/period)
	}
}

func (r *Reader) tightenMemory(amount uint64) {
	r.tighten(&r.Hard, amount)
	r.tighten(&r.Soft, amount)
}

// tighten takes an amount from the file just read.
func (r *Reader) tighten(bound *Bound, amount uint64) {
	const noneInVersion1 = 1 << 62 // it shows nearly the largest integer
	if amount > 0 && amount < noneInVersion1 && (bound.Amount == 0 || amount < bound.Amount) {
		bound.Amount, bound.File = amount, r.path
	}
}

// Cores returns how many of the allowed cores the CPU quota can keep busy.
func (r *Reader) Cores(allowed int) int {
	if r.CPU.Amount == 0 {
		return allowed
	}
	return min(allowed, int((r.CPU.Amount+999)/1000))
}
