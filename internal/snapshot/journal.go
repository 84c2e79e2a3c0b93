package snapshot

import (
	"tansu/internal/snapshot/format"
	"tansu/internal/sys"
)

// A Journal collects events, and appends them to the observer's file. It keeps no descriptor, which the program could close.
type Journal struct {
	// Path is followed by a zero byte. It is empty while no journal is kept.
	Path   string
	events [32]format.Event
	count  int
}

// Add fills in whose event it is.
func (j *Journal) Add(event format.Event) {
	event.Process, event.Thread = int32(sys.ProcessID()), int32(sys.ThreadID())
	if j.count > 0 && j.events[0].Process != event.Process {
		j.count = 0 // the parent writes those
	}
	j.events[j.count] = event
	if j.count++; j.count == len(j.events) || event.Sort != format.Paused && event.Sort != format.Stopped {
		// A failure means that the observer has gone.
		file := sys.OpenExistingLog(j.Path)
		sink := file.Sink()
		_ = sink.Send(sys.AddrOf(&j.events).Span(sys.Size(j.count) * sys.SizeOf[format.Event]()).Bytes())
		file.Close()
		j.count = 0
	}
}
