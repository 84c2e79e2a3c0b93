package roots

import (
	"strings"
	"syscall"

	"tansu/internal/mark"
	"tansu/internal/snapshot/format"
	"tansu/internal/sys"
)

// A suspended fiber that nobody declared may have its stack and registers anywhere. So once
// there is one, or if the client asks, every page that the process has written is a root, unless it is a file's.

// ScanWide does that, if it is needed. It comes after the other scans, which may find
// the need. It returns false if the mappings cannot be read; then nothing may be freed.
func (s *Set) ScanWide() bool {
	if s.wide = s.wide || s.strayed && !s.HookMovesBottoms; !s.wide && s.Everything <= 0 {
		return true
	}
	anyShared := false
	listed := s.EachMapping(func(line []byte) {
		r, permissions, name := ParseMapping(sys.Text(line))
		s.noticeRing(name)
		if r.Overlaps(s.heap.Range()) && !strings.HasPrefix(permissions, "rw") {
			s.Hazard = "the program has changed the protection of memory from malloc"
		}
		part := s.rootIn(r, permissions, name)
		anyShared = anyShared || part.how == shared
		s.scanMapped(part)
	})
	if s.InKernel && !s.heap.Range().Mapped() {
		s.Hazard = "some memory from malloc is not mapped, as in a child after MADV_DONTFORK"
	}
	if anyShared || s.pagemap == pagemapRefused {
		listed = listed && s.scanSwapped("/proc/thread-self/smaps\x00")
	}
	return listed && (!s.InKernel || s.ScanKernel())
}

// A mappedRoot is the part of a mapping that is a root, which may be empty.
type mappedRoot struct {
	sys.Range
	how       access
	writeOnly bool
}

func (s *Set) rootIn(r sys.Range, permissions, name string) mappedRoot {
	// The processor can read whatever it can write, but the kernel will not copy it. Plain reads need every thread stopped.
	root := mappedRoot{r, sparse, strings.HasPrefix(permissions, "-w") && s.Everything > 0}
	switch isPrivate := permissions[3] == 'p'; {
	case permissions[0] != 'r' && !root.writeOnly || s.isSanitizerShadow(r) || strings.HasPrefix(name, "[v"):
		return mappedRoot{}
	case isPrivate && (permissions[1] == 'w' || s.Everything > 0):
	case !isPrivate && isSharedMemory(name):
		root.how = shared
	default:
		root.Range, root.how = sys.Range{Start: max(r.Start, s.unrecorded.Start), End: min(r.End, s.unrecorded.End)}, guarded
	}
	return root
}

func (s *Set) scanMapped(root mappedRoot) {
	if root.Empty() {
		return
	}
	peeker := s.peeker
	if root.writeOnly {
		s.peeker = sys.Peeker{}
	}
	s.Enter(format.Mapping, 0, root.Range)
	s.scanUnlessOurs(root.Range, root.how)
	s.peeker = peeker
}

// scanSwapped goes over the whole of each mapping that was scanned by residence, if the file
// says that some of it is in swap. It comes last, since a page may be swapped out at any time.
func (s *Set) scanSwapped(path string) bool {
	var root mappedRoot
	return sys.EachLine(path, s.buffer.text[:], func(line []byte) {
		if r, permissions, name := ParseMapping(sys.Text(line)); !r.Empty() {
			root = s.rootIn(r, permissions, name)
		} else if amount, found := strings.CutPrefix(sys.Text(line), "Swap:"); found && sys.SkipSpaces(amount) != "0 kB" && s.goesByResidence(root.how) {
			root.how = guarded
			s.scanMapped(root)
		}
	})
}

// EachMapping visits the lines of the kernel's list of mappings, cut short if they are very long.
// It reports whether it read them all.
func (s *Set) EachMapping(visit func(line []byte)) bool {
	return sys.EachLine("/proc/thread-self/maps\x00", s.buffer.text[:], visit)
}

// ParseMapping reads a line such as "7f00-7f80 rw-p 0000 00:00 0  [heap]".
func ParseMapping(line string) (r sys.Range, permissions, name string) {
	r.Start, line = sys.ParseHex(line)
	r.End, line = sys.ParseHex(strings.TrimPrefix(line, "-"))
	if len(line) < len(" rw-p") {
		return r, "----", ""
	}
	const fieldsBeforeName = 4
	name = line[1:]
	for range fieldsBeforeName {
		_, name, _ = strings.Cut(name, " ")
	}
	return r, line[1:len(" rw-p")], sys.SkipSpaces(name)
}

func isSharedMemory(name string) bool {
	for _, prefix := range [...]string{"/dev/zero", "/dev/shm/", "/memfd:", "/SYSV", "/anon_hugepage", "[anon_shmem:"} {
		if strings.HasPrefix(name, prefix) {
			return true
		}
	}
	return false
}

// isSanitizerShadow knows the terabytes in which AddressSanitizer keeps a byte for every eight.
func (s *Set) isSanitizerShadow(r sys.Range) bool {
	shadow := sys.Range{Start: 0x7fff_8000, End: 0x1000_7fff_8000}
	return s.Process.FindFakeFrame != 0 && shadow.Covers(r)
}

// scanUnlessOurs subtracts by address, since the kernel may merge our mappings with their neighbours.
func (s *Set) scanUnlessOurs(r sys.Range, how access) {
	tables := s.heap.Regions()
	ours := [...]sys.Range{tables[0].Range(), tables[1].Range(), tables[2].Range(), tables[3].Range(), sys.ArenaRange(), {}}
	if s.WeakEntries != nil {
		ours[len(ours)-1] = s.WeakEntries.Range()
	}
	for !r.Empty() {
		next := sys.Range{Start: r.End, End: r.End}
		for _, own := range &ours {
			if own.End > r.Start && own.Start < next.Start {
				next = own
			}
		}
		s.scanStatic(sys.Range{Start: r.Start, End: next.Start}, how, mark.Stack)
		r.Start = next.End
	}
}

// scanTouched skips the pages that cannot hold anything that the program wrote, if the kernel will say which they are.
func (s *Set) scanTouched(r sys.Range, how access, source mark.Source) {
	run := sys.Range{Start: r.Start, End: r.Start}
	for at := r.Start; at < r.End; {
		first := at.RoundDown(sys.PageSize)
		pages := s.buffer.pages[:min(sys.Size(r.End.RoundUp(sys.PageSize)-first)/sys.PageSize, sys.Size(len(s.buffer.pages)))]
		if !s.findTouched(first, pages, how) {
			run.End = r.End
			break
		}
		s.Scanned += sys.Size(len(pages)) * sys.WordSize
		for _, touched := range pages {
			if at = min((at + 1).RoundUp(sys.PageSize), r.End); touched == 0 {
				s.scanAs(run, guarded, source)
				run.Start = at
			}
			run.End = at
		}
	}
	s.scanAs(run, guarded, source)
}

// pagemapRefused is what opening it gives once a process has changed its user, or made itself undumpable.
const pagemapRefused = -sys.File(syscall.EACCES)

// goesByResidence says that only the pages in memory count as touched, and leaves the rest to scanSwapped.
// Shared memory always does, since a child process has no entries in its page tables for what it inherited.
func (s *Set) goesByResidence(how access) bool {
	return how == shared || how == sparse && s.pagemap == pagemapRefused && (s.wide || s.Everything > 0)
}

// findTouched sets each entry to zero or not, and reports whether it could.
func (s *Set) findTouched(first sys.Addr, pages []uint64, how access) bool {
	const presentOrSwapped, ofFile = 3 << 62, 1 << 61
	entries := sys.AddrOf(&pages[0]).Span(sys.Size(len(pages)) * sys.WordSize).Bytes()
	if s.pagemap == 0 {
		s.pagemap = sys.Open("/proc/thread-self/pagemap\x00").MovedAside() // from 0, above all
	}
	if s.goesByResidence(how) {
		known := first.FindResident(entries[:len(pages)])
		for i := len(pages) - 1; i >= 0; i-- {
			pages[i] = uint64(entries[i] & 1)
		}
		return known
	}
	known := s.pagemap.ReadAt(entries, sys.Size(first)/sys.PageSize*sys.WordSize) == len(entries)
	for i, entry := range pages {
		if pages[i] &= presentOrSwapped; entry&ofFile != 0 && how == sparse {
			pages[i] = 0
		}
	}
	return known
}
