package attach

import (
	"fmt"
	"os"
	"strconv"
	"strings"
)

// A taskID names a thread or a process, in the tracer's PID namespace.
type taskID int

// An address is in the memory of another process.
type address = uint64

func (id taskID) path(name string) string { return fmt.Sprintf("/proc/%d/%s", id, name) }

// fields are the "name: value" lines of a file in procfs.
type fields map[string]string

func (id taskID) fields(file string) (fields, error) {
	text, err := os.ReadFile(id.path(file))
	result := fields{}
	for line := range strings.Lines(string(text)) {
		name, value, _ := strings.Cut(line, ":")
		result[strings.TrimSpace(name)] = strings.TrimSpace(value)
	}
	return result, err
}

// number returns the field's first word, or 0 if that is no number.
func (f fields) number(name string) int {
	word, _, _ := strings.Cut(f[name], " ")
	number, _ := strconv.Atoi(word)
	return number
}

func (f fields) inState(letters string) bool {
	return f["State"] != "" && strings.Contains(letters, f["State"][:1])
}

// ownID returns the ID by which a task knows itself, which differs in a container.
func (f fields) ownID() int32 {
	ids := f["NSpid"]
	id, err := strconv.Atoi(ids[strings.LastIndexByte(ids, '\t')+1:])
	if err != nil {
		id = f.number("Pid")
	}
	return int32(id)
}

func (id taskID) hasEnded() bool {
	status, err := id.fields("status")
	return err != nil || status.inState("ZX")
}

// threads lists a process's threads, the oldest first.
func (id taskID) threads() ([]taskID, error) {
	folder, err := os.Open(id.path("task"))
	if err != nil {
		return nil, err
	}
	defer folder.Close()
	names, err := folder.Readdirnames(0)
	var threads []taskID
	for _, name := range names {
		thread, _ := strconv.Atoi(name)
		threads = append(threads, taskID(thread))
	}
	return threads, err
}

type mapping struct {
	start, end        address
	permissions, name string
}

func (id taskID) mappings() ([]mapping, error) {
	text, err := os.ReadFile(id.path("maps"))
	var mappings []mapping
	for line := range strings.Lines(string(text)) {
		const nameColumn = 5
		columns := strings.Fields(line)
		next := mapping{permissions: columns[1], name: strings.Join(columns[nameColumn:], " ")}
		if _, err := fmt.Sscanf(columns[0], "%x-%x", &next.start, &next.end); err != nil {
			return nil, err
		}
		mappings = append(mappings, next)
	}
	return mappings, err
}
