package observe

import (
	"bytes"
	"fmt"
	"io"
	"net"
	"os"

	"tansu/cmd/internal/analysis"
	"tansu/cmd/internal/snapshot"
	"tansu/cmd/internal/symbols"
	"tansu/cmd/internal/terminal"
	"tansu/cmd/internal/wholefile"
	"tansu/internal/snapshot/format"
)

// sitesShown is how many sites a leak report lists.
const sitesShown = 20

// A visit is that of a process that is exiting or out of memory. It waits until the connection closes.
type visit struct {
	run    *run
	name   string
	isTop  bool
	path   string // for its snapshot, or empty
	stream io.Reader
}

func (s *server) serve(connection net.Conn) {
	defer connection.Close()
	process, stream, err := snapshot.PeekProcess(connection)
	if err != nil {
		say("a process ended while it was reporting: %v", err)
		return
	}
	v := s.admit(process, stream)
	if process.Reason == format.OutOfMemory {
		if v.path != "" && v.save(v.stream) {
			say("%s ran out of memory, and its snapshot is in %s", v.name, v.path)
		}
		return
	}
	if v.path != "" {
		// The other reports must not depend on the file, which may fail or be a device.
		var kept bytes.Buffer
		v.save(io.TeeReader(stream, &kept))
		v.stream = io.MultiReader(&kept, stream)
	}
	taken, err := v.read(process.Heap == format.MallocReport, s.Profile != "")
	if err != nil {
		say("%s ended while it was reporting: %v", v.name, err)
		return
	}
	s.conclude(v, taken)
}

func (s *server) admit(process snapshot.Process, stream io.Reader) *visit {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	id := processID(process.ID)
	r := s.journal.runOf(runKey{id, process.Heap})
	r.program = process.Program
	v := &visit{run: r, name: r.name(), isTop: id == s.Top, stream: stream}

	files, suffix := &s.atExit, ""
	if process.Reason == format.OutOfMemory {
		files = &s.onOOM
	}
	if process.Heap != format.Collected && s.journal.current[runKey{id, format.Collected}] != nil {
		suffix = mallocSuffix
	}
	if files.path != "" && process.HasGraph {
		v.path = files.claim(r, suffix, v.isTop)
	}
	return v
}

func (v *visit) save(stream io.Reader) (saved bool) {
	err := wholefile.Write(v.path, func(file io.Writer) error {
		_, err := symbols.Copy(file, stream, "", nil)
		return err
	})
	if err != nil {
		say("no snapshot of %s: %v", v.name, err)
	}
	return err == nil
}

// read prints the leak report, if there is one, and returns the snapshot without its graph.
func (v *visit) read(findLeaks, needsNames bool) (taken *snapshot.Snapshot, err error) {
	if findLeaks {
		taken, err = snapshot.Read(v.stream, nil)
	} else {
		taken, err = snapshot.Copy(snapshot.NewWriter(io.Discard), v.stream, nil)
	}
	if err != nil {
		return nil, err
	}
	// What a forked copy leaks is mostly its parent's, or what the threads that it lacks were holding.
	if findLeaks && (!v.run.forked || len(taken.Mistaken) > 0) {
		v.reportLeaks(taken)
	}
	if needsNames {
		symbols.Resolve(taken, "", nil)
	}
	taken.Graph, taken.Areas = snapshot.Graph{}, nil
	return taken, nil
}

func (v *visit) reportLeaks(taken *snapshot.Snapshot) {
	heap, err := analysis.New(taken, nil)
	if err != nil {
		say("no leak report for %s: %v", v.name, err)
		return
	}
	if report := heap.Leaks(sitesShown); v.isTop || report.Leaked.Blocks > 0 || report.Mistaken.Blocks > 0 {
		show(report)
	}
}

// show prints a report in one piece, with the command's name before it.
func show(report terminal.Report) {
	text := bytes.NewBufferString("tansu: ")
	_ = terminal.Print(text, report, false)
	_, _ = text.WriteTo(os.Stderr)
}

func say(format string, args ...any) {
	fmt.Fprintln(os.Stderr, "tansu:", terminal.Text(fmt.Sprintf(format, args...)))
}
