package observe

import (
	"io"
	"maps"
	"os"
	"slices"
	"strings"
	"time"

	"tansu/cmd/internal/export"
	"tansu/cmd/internal/snapshot"
	"tansu/cmd/internal/wholefile"
)

// conclude writes all that a process's exit adds to. Any exit may be the last that the observer hears of.
func (s *server) conclude(v *visit, taken *snapshot.Snapshot) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	v.run.reported, s.anyoneReported, s.traceIsCurrent = true, true, false
	if s.Stats && (v.isTop || v.run.isNotable()) {
		show(summary{v.run, &taken.Memory})
	}
	switch {
	case s.Profile == "":
	case v.run.forked:
		// It counts its parent's allocations too, which the common profile must not have twice.
		writeProfile(withID(s.Profile, v.run.process), taken)
	default:
		s.profiled = append(s.profiled, taken)
	}
	// With thousands of processes, rewriting at every exit would take longer than they do.
	if v.isTop || s.rewriting < time.Second+time.Since(s.began)/10 {
		s.rewrite()
	}
}

// rewrite brings the trace and the profile up to date.
func (s *server) rewrite() {
	defer func(began time.Time) { s.rewriting += time.Since(began) }(time.Now())
	if s.Trace != "" && (!s.traceIsCurrent || s.tracedUpTo < s.journal.offset) {
		s.traceIsCurrent, s.tracedUpTo = true, s.journal.offset
		write(s.Trace, func(file io.Writer) error { return writeTrace(file, s.journal.runs) })
	}
	if s.profilesWritten < len(s.profiled) {
		s.profilesWritten = len(s.profiled)
		writeProfile(s.Profile, s.profiled...)
	}
}

func writeProfile(path string, snapshots ...*snapshot.Snapshot) {
	write(path, export.Allocations(snapshots...).Write)
}

func write(path string, fill func(io.Writer) error) {
	if err := wholefile.Write(path, fill); err != nil {
		say("%v", err)
	}
}

// finish gives what the journal knows of the processes that never reported, and says what is missing.
func (s *server) finish() {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.journal.read()
	if _, err := os.Stat(s.Folder); err != nil && len(s.journal.runs) == 0 {
		return // cancelled
	}
	ended, topIsSilent := monotonicNow(), false
	topReported := slices.ContainsFunc(s.journal.runs, func(r *run) bool { return r.process == s.Top && r.reported })
	for _, r := range s.journal.runs {
		isTop := r.process == s.Top && s.journal.current[r.runKey] == r
		if isTop && !topReported {
			r.program, r.latest, topIsSilent = s.Program, ended, true
			s.traceIsCurrent = false
		}
		if s.Stats && !r.reported && (r.isNotable() || isTop && !s.anyoneReported) {
			show(summary{r, nil})
		}
	}
	s.rewrite()

	wanted := map[string]bool{"leak report": s.Leaks, "profile": s.Profile != "", "snapshot at exit": s.SnapshotAtExit != ""}
	maps.DeleteFunc(wanted, func(_ string, isWanted bool) bool { return !isWanted })
	switch missing := strings.Join(slices.Sorted(maps.Keys(wanted)), " or "); {
	case len(s.journal.runs) == 0:
		say("nothing to report: neither %s nor a program that it started used Tansu", s.Program)
	case missing != "" && topIsSilent:
		say("no %s for %s (process %d): it %s", missing, s.Program, s.Top, silentEnds)
	case missing != "" && !s.anyoneReported:
		say("no %s: each process that used Tansu is still running, %s", missing, silentEnds)
	}
}

const silentEnds = "was killed, or ended by _exit or exec"
