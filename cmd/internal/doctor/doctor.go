// Package doctor tells what this machine gives the collector, and how to get what it lacks.
package doctor

import (
	"fmt"
	"os"
	"strings"

	"tansu/internal/limits"
	"tansu/internal/sys"
)

// A finding is the state of one thing, with lines of advice if it could be better.
type finding struct {
	state, advice string
}

// Report examines the machine, as a program started from here would find it.
func Report() string {
	m := machine{}
	return m.tracking(os.Getenv("TANSU_TRACKING")).format("Write tracking") +
		m.hugePages().format("Huge pages") +
		m.cores(sys.Cores()).format("Cores") +
		m.memory(uint64(sys.AddressSpaceLimit())).format("Memory")
}

func (f finding) format(subject string) string {
	text := fmt.Sprintf("%-16s%s\n", subject+":", f.state)
	for line := range strings.Lines(f.advice) {
		text += "    " + strings.TrimSuffix(line, "\n") + "\n"
	}
	return text
}

// A machine is known by the /proc and /sys under its root.
type machine struct{ root string }

func (m machine) cgroups() *limits.Reader {
	reader := &limits.Reader{Root: m.root}
	reader.Read()
	return reader
}

func (m machine) nameOf(bound *limits.Bound) string {
	return strings.TrimPrefix(bound.File.String(), m.root)
}

// read returns a file's trimmed text, which is empty if it cannot be read.
func (m machine) read(path string) string {
	contents, _ := os.ReadFile(m.root + path)
	return strings.TrimSpace(string(contents))
}

// field returns the first word after "name:" in a file such as /proc/meminfo.
func (m machine) field(path, name string) string {
	for line := range strings.Lines(m.read(path)) {
		if words := strings.Fields(line); len(words) > 1 && words[0] == name+":" {
			return words[1]
		}
	}
	return ""
}
