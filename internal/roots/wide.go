package roots

import (
	"strings"

	"tansu/internal/mark"
	"tansu/internal/sys"
)

// A suspended fiber that nobody declared may have its stack and registers anywhere.
// So once there is one, every writable mapping that is private or anonymous is a root.

// ScanWide does that, if it is needed. It comes after the other scans, which may find
// the need. It returns false if the mappings cannot be read; then nothing may be freed.
func (s *Set) ScanWide() bool {
	if s.wide = s.wide || s.strayed && !s.HookMovesBottoms; !s.wide && s.Everything <= 0 {
		return true
	}
	return s.EachMapping(func(line []byte) {
		r, couldHoldFiber := parseMapping(sys.Text(line))
		if !couldHoldFiber {
			r = sys.Range{Start: max(r.Start, s.unrecorded.Start), End: min(r.End, s.unrecorded.End)}
		}
		if !s.isSanitizerShadow(r) {
			s.scanUnlessOurs(r)
		}
	})
}

// EachMapping visits the lines of the kernel's list of mappings, cut short if they are very long.
// It reports whether it read them all.
func (s *Set) EachMapping(visit func(line []byte)) bool {
	return sys.EachLine("/proc/thread-self/maps\x00", s.buffer.text[:], visit)
}

// parseMapping reads a line such as "7f00-7f80 rw-p …".
func parseMapping(line string) (r sys.Range, couldHoldFiber bool) {
	r.Start, line = sys.ParseHex(line)
	r.End, line = sys.ParseHex(strings.TrimPrefix(line, "-"))
	const sharedAnonymous = "/dev/zero (deleted)"
	if !strings.HasPrefix(line, " rw") {
		return r, false
	}
	return r, strings.HasPrefix(line[min(4, len(line)):], "p") || strings.HasSuffix(line, sharedAnonymous)
}

// isSanitizerShadow knows the terabytes in which AddressSanitizer keeps a byte for every eight.
func (s *Set) isSanitizerShadow(r sys.Range) bool {
	shadow := sys.Range{Start: 0x7fff_8000, End: 0x1000_7fff_8000}
	return s.Process.FindFakeFrame != 0 && shadow.Covers(r)
}

// scanUnlessOurs subtracts by address, since the kernel may merge our mappings with their neighbours.
func (s *Set) scanUnlessOurs(r sys.Range) {
	tables := s.heap.Regions()
	regions := [...]*sys.Region{tables[0], tables[1], tables[2], tables[3], s.WeakEntries}
	for !r.Empty() {
		next := sys.Range{Start: r.End, End: r.End}
		for i := range len(regions) + 1 {
			ours := sys.ArenaRange()
			if i < len(regions) && regions[i] != nil {
				ours = regions[i].Range()
			}
			if ours.End > r.Start && ours.Start < next.Start {
				next = ours
			}
		}
		s.scanStatic(sys.Range{Start: r.Start, End: next.Start}, sparse, mark.Stack)
		r.Start = next.End
	}
}

// scanTouched skips the pages that are neither in memory nor in swap, if the kernel will say which they are.
func (s *Set) scanTouched(r sys.Range, source mark.Source) {
	const presentOrSwapped = 3 << 62
	if s.pagemap == 0 {
		s.pagemap = sys.Open("/proc/thread-self/pagemap\x00")
	}
	pages := &s.buffer.pages
	for !r.Empty() {
		first := r.Start.RoundDown(sys.PageSize)
		count := min(sys.Size(r.End.RoundUp(sys.PageSize)-first)/sys.PageSize, sys.Size(len(pages)))
		entries := sys.AddrOf(pages).Span(count * sys.WordSize).Bytes()
		if s.pagemap.ReadAt(entries, sys.Size(first)/sys.PageSize*sys.WordSize) != len(entries) {
			s.scanAs(r, guarded, source)
			return
		}
		run := sys.Range{Start: r.Start, End: r.Start}
		for _, entry := range pages[:count] {
			r.Start = min((r.Start + 1).RoundUp(sys.PageSize), r.End)
			if entry&presentOrSwapped == 0 {
				s.scanAs(run, guarded, source)
				run.Start = r.Start
			}
			run.End = r.Start
		}
		s.scanAs(run, guarded, source)
	}
}
