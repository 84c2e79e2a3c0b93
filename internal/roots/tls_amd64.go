package roots

import (
	"tansu/internal/mark"
	"tansu/internal/sys"
	"tansu/internal/threads"
)

// glibc keeps a thread's static thread-local variables just below its control block. The
// block's second word points to the vector of each library's variables, which are
// malloc'ed for a library loaded later. Further in is the table of pthread keys.

// A vectorEntry is glibc's dtv_t. The one before the first holds the vector's length.
type vectorEntry struct {
	block, allocation sys.Addr
}

const (
	// Keys come in groups of 32, each key a sequence number and a value.
	keyGroupSize = 32 * 2 * sys.WordSize
	keyGroups    = 32
)

func (s *Set) scanThreadLocals(t *threads.Thread) {
	if t.Handle == 0 {
		return
	}
	control := sys.Addr(t.Handle)
	if t.Grows {
		s.scanAs(t.StaticTLS, guarded, mark.Data) // the range may start before the main thread's block does
	} else {
		s.scanAs(t.StaticTLS, direct, mark.Data)
	}
	s.scanLoadedLocals(control.Plus(sys.WordSize).Load())
	if s.keyTable == 0 {
		s.keyTable = findKeyTable(control)
	}
	for i, group := range sys.SliceAt[sys.Addr](control.Plus(s.keyTable), keyGroups) {
		if i == 0 {
			s.scanAs(group.Span(keyGroupSize), direct, mark.Data)
		} else if group != 0 {
			s.scanAs(group.Span(keyGroupSize), guarded, mark.Data)
		}
	}
}

// findKeyTable knows the table by its first entry, which points to the first group, just before it.
func findKeyTable(control sys.Addr) sys.Size {
	const controlBlockLimit = 2 * sys.KiB
	for offset := keyGroupSize; offset < controlBlockLimit; offset += sys.WordSize {
		if control.Plus(offset).Load() == control.Plus(offset-keyGroupSize) {
			return offset
		}
	}
	sys.Fatal("this C library keeps pthread keys in an unknown place")
	return 0
}

// scanLoadedLocals scans the malloc'ed blocks of a vector, which its thread may be in the middle of replacing.
func (s *Set) scanLoadedLocals(vector sys.Addr) {
	const longerThanAnyVector = 1 << 14
	const unallocated = ^sys.Addr(0)
	entrySize := sys.SizeOf[vectorEntry]()
	length, _ := sys.PeekValue[sys.Size](s.peeker, vector.Minus(entrySize))
	for rest := vector.Plus(entrySize).Span(min(length, longerThanAnyVector) * entrySize); !rest.Empty(); {
		got := s.peeker.Peek(s.buffer.text[:min(rest.Size(), sys.Size(len(s.buffer.text)))], rest.Start)
		if got < entrySize {
			return
		}
		for _, entry := range sys.SliceAt[vectorEntry](sys.AddrOf(&s.buffer.text), int(got/entrySize)) {
			if entry.allocation != 0 && entry.block != 0 && entry.block != unallocated {
				s.scanAs(entry.block.Span(s.largestTLS), guarded, mark.Data)
			}
		}
		rest.Start = rest.Start.Plus(got)
	}
}

// staticOffset returns how far below a thread pointer the block of that number lies, or 0 if it has no fixed place.
func (s *Set) staticOffset(number int) sys.Size {
	const farthest = 64 * sys.MiB
	control := sys.ThreadPointer()
	vector, entrySize := control.Plus(sys.WordSize).Load(), sys.SizeOf[vectorEntry]()
	length, _ := sys.PeekValue[int](s.peeker, vector.Minus(entrySize))
	entry, _ := sys.PeekValue[vectorEntry](s.peeker, vector.Plus(sys.Size(number)*entrySize))
	if offset := sys.Size(control - entry.block); number <= length && entry.allocation == 0 && offset < farthest {
		return offset
	}
	return 0
}
