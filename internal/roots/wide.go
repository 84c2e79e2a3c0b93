package roots

import (
	"bytes"

	"tansu/internal/mark"
	"tansu/internal/sys"
)

// A suspended fiber that nobody declared may have its stack and registers anywhere.
// So once there is one, every writable mapping that is private or anonymous is a root.

// ScanWide does that, if it is needed. It comes after the other scans, which may find
// the need. It returns false if the mappings cannot be read; then nothing may be freed.
func (s *Set) ScanWide() bool {
	if s.wide = s.wide || s.strayed && !s.HookMovesBottoms; !s.wide {
		return true
	}
	return s.EachMapping(func(line []byte) {
		r, couldHoldFiber := parseMapping(line)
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
	maps := sys.Open("/proc/thread-self/maps\x00")
	text := s.buffer.text[:]
	var position sys.Size
	filled, skipping := 0, false
	for {
		got := maps.ReadAt(text[filled:], position)
		if got <= 0 {
			maps.Close()
			return got == 0 && position > 0
		}
		position += sys.Size(got)
		rest := text[:filled+got]
		for end := bytes.IndexByte(rest, '\n'); end >= 0; end = bytes.IndexByte(rest, '\n') {
			if !skipping {
				visit(rest[:end])
			}
			rest, skipping = rest[end+1:], false
		}
		if len(rest) == len(text) {
			if !skipping {
				visit(rest)
			}
			rest, skipping = nil, true
		}
		filled = copy(text, rest)
	}
}

// parseMapping reads a line such as "7f00-7f80 rw-p …".
func parseMapping(line []byte) (r sys.Range, couldHoldFiber bool) {
	r.Start, line = parseHex(line)
	r.End, line = parseHex(line)
	const sharedAnonymous = "/dev/zero (deleted)"
	if len(line) < 4 || line[0] != 'r' || line[1] != 'w' {
		return r, false
	}
	return r, line[3] == 'p' || string(line[max(len(line)-len(sharedAnonymous), 0):]) == sharedAnonymous
}

// parseHex reads a number, and the character after it.
func parseHex(text []byte) (value sys.Addr, rest []byte) {
	for i, c := range text {
		switch {
		case '0' <= c && c <= '9':
			value = value<<4 | sys.Addr(c-'0')
		case 'a' <= c && c <= 'f':
			value = value<<4 | sys.Addr(c-'a'+10)
		default:
			return value, text[i+1:]
		}
	}
	return value, nil
}

// isSanitizerShadow knows the terabytes in which AddressSanitizer keeps a byte for every eight.
func (s *Set) isSanitizerShadow(r sys.Range) bool {
	shadow := sys.Range{Start: 0x7fff_8000, End: 0x1000_7fff_8000}
	return s.Process.FindFakeFrame != 0 && shadow.Covers(r)
}

// scanUnlessOurs subtracts by address, since the kernel may merge our mappings with their neighbours.
func (s *Set) scanUnlessOurs(r sys.Range) {
	regions := s.heap.Regions()
	for !r.Empty() {
		next := sys.Range{Start: r.End, End: r.End}
		for i := range len(regions) + 1 {
			ours := sys.ArenaRange()
			if i < len(regions) {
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
