package observe

import (
	"encoding/json"
	"io"
	"path/filepath"
	"time"

	"tansu/internal/snapshot/format"
)

// A traceEvent is in Chrome's Trace Event Format. Its times are in microseconds.
type traceEvent struct {
	Name     string         `json:"name"`
	Phase    string         `json:"ph"`
	Process  processID      `json:"pid"`
	Thread   int32          `json:"tid"`
	Time     float64        `json:"ts"`
	Duration float64        `json:"dur,omitempty"`
	Args     map[string]any `json:"args,omitempty"`
}

// collectionTracks is above every thread's ID. A concurrent collection overlaps pauses without
// enclosing them, so each heap's collections have a track of their own.
const collectionTracks = 1 << 30

func microseconds(nanoseconds int64) float64 { return float64(nanoseconds) / float64(time.Microsecond) }

// writeTrace writes one event at a time, since there may be millions.
func writeTrace(to io.Writer, runs []*run) error {
	encoder := json.NewEncoder(to)
	separator := ""
	_, _ = io.WriteString(to, `{"displayTimeUnit":"ms","traceEvents":[`+"\n")
	for _, r := range runs {
		for event := range r.traceEvents {
			_, _ = io.WriteString(to, separator)
			if err := encoder.Encode(event); err != nil {
				return err
			}
			separator = ","
		}
	}
	_, err := io.WriteString(to, "]}\n")
	return err
}

func (r *run) traceEvents(yield func(traceEvent) bool) {
	track := collectionTracks + int32(r.heap)
	prefix := ""
	if r.heap != format.Collected {
		prefix = "malloc: "
	}
	batch := []traceEvent{{Name: "thread_name", Phase: "M", Thread: track, Args: map[string]any{"name": prefix + "collections"}}}
	if r.program != "" {
		batch = append(batch, traceEvent{Name: "process_name", Phase: "M", Args: map[string]any{"name": filepath.Base(r.program)}})
	}
	for _, event := range r.events {
		on := func(thread int32, name string) traceEvent {
			phase := "X" // a slice, or else an instant
			if event.Took == 0 {
				phase = "i"
			}
			return traceEvent{Name: prefix + name, Phase: phase, Thread: thread, Time: microseconds(event.Began), Duration: microseconds(event.Took)}
		}
		switch event.Sort {
		case format.Started:
			batch = append(batch, on(event.Thread, "start"))
		case format.Paused:
			batch = append(batch, on(event.Thread, "pause"))
		case format.Stopped:
			batch = append(batch, on(event.Thread, "world stopped"))
		case format.Ended:
			batch = append(batch, on(track, kindNames[event.Kind]+" collection"))
		case format.Exited:
			batch = append(batch, on(event.Thread, "exit"))
		}
		if event.Sort == format.Ended || event.Sort == format.Exited {
			for _, counter := range []struct {
				name  string
				bytes uint64
			}{{"live", event.Live}, {"resident", event.Resident}, {"allocated", event.Allocated}} {
				batch = append(batch, traceEvent{Name: prefix + counter.name, Phase: "C", Thread: track,
					Time: microseconds(event.Began + event.Took), Args: map[string]any{"bytes": counter.bytes}})
			}
		}
		for _, next := range batch {
			if next.Process = r.process; !yield(next) {
				return
			}
		}
		batch = batch[:0]
	}
}
