package observe

import (
	"fmt"
	"time"

	"tansu/cmd/internal/analysis"
	"tansu/cmd/internal/snapshot"
	"tansu/cmd/internal/terminal"
	"tansu/internal/snapshot/format"
)

// A summary is what --stats prints. Its memory is nil if the process did not report.
type summary struct {
	*run
	memory *snapshot.Memory
}

func (r *run) name() string {
	if r.program == "" {
		return fmt.Sprintf("process %d", r.process)
	}
	return fmt.Sprintf("%s (process %d)", r.program, r.process)
}

func (s summary) Print(page *terminal.Page) {
	heap, life := "libgc", s.latest-s.began
	if s.heap != format.Collected {
		heap = "malloc"
	}
	page.Line("%s, %s heap, %s", s.name(), heap, rounded(life))
	row := func(label, format string, values ...any) {
		page.Line("  %-13s%s", label, fmt.Sprintf(format, values...))
	}

	row("Collections:", "%s (%s full, %s minor, %s concurrent)", terminal.Count(s.collectionCount()),
		terminal.Count(s.collections[0]), terminal.Count(s.collections[1]), terminal.Count(s.collections[2]))
	row("Pauses:", "%v", s.pauses)
	if s.stops.count > 0 {
		row("World stops:", "%v", s.stops)
	}
	row("Time:", "%s in pauses, %.1f%% of the run", rounded(s.pauses.total), 100*float64(s.pauses.total)/float64(max(life, 1)))
	if s.memory == nil {
		if s.collectionCount() > 0 {
			row("Allocated:", "%s until the last collection", terminal.Bytes(s.allocated))
			row("Heap:", "%s resident and %s live, at the last collection", terminal.Bytes(s.resident), terminal.Bytes(s.live))
		}
		row("Missing:", "its memory at exit, since it is still running, %s", silentEnds)
		return
	}
	row("Allocated:", "%s", terminal.Bytes(s.allocated))
	split := analysis.SplitMemory(*s.memory, snapshot.Size(s.live), snapshot.Size(s.allocated-min(s.allocated, s.allocatedAtCollection)))
	row("Resident:", "%s", terminal.Bytes(split.Resident))
	for _, part := range []struct {
		size  snapshot.Size
		where string
	}{
		{split.Live, "live at the last collection"},
		{split.Garbage, "newer objects, live or not"},
		{split.Fragmented, "fragmented"},
		{split.Free, "free"},
		{split.Tables, "the collector's tables"},
		{split.Outside, "outside the collector"},
	} {
		row("", "%7s  %s", terminal.Bytes(part.size), part.where)
	}
}

func (s spells) String() string {
	if s.count == 0 {
		return "0"
	}
	return fmt.Sprintf("%s, mean %s, longest %s", terminal.Count(s.count), rounded(s.total/time.Duration(s.count)), rounded(s.longest))
}

func rounded(took time.Duration) string {
	if took >= time.Second {
		return fmt.Sprintf("%.2f s", took.Seconds())
	}
	return fmt.Sprintf("%.2f ms", took.Seconds()*1000)
}
