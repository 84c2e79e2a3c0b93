package sys

import (
	"syscall"
	"unsafe"
)

// A Zone is a part of the address space where the kernel, the loader and the
// sanitizers place nothing. A region can grow there without reserving anything,
// so what the heap does not use under RLIMIT_AS is left for malloc.
type Zone Addr

// The zones. Few integers and no ASCII text look like an address in HeapZone.
const (
	arenaZone    Zone = 0x6600_8000_0000
	WeakZone     Zone = 0x67c0_8000_0000
	UnitZone     Zone = 0x6680_8000_0000
	BarrierZone  Zone = 0x6640_8000_0000
	SentinelZone Zone = 0x6800_8000_0000
	TouchedZone  Zone = 0x66e0_8000_0000
	StateZone    Zone = 0x6740_8000_0000
	HeapZone     Zone = 0x6880_8000_0000
)

// zoneShift keeps the regions of a process's second collector apart from the first's.
var zoneShift Zone

// UseSecondZones comes before any region is mapped.
func UseSecondZones() { zoneShift = 0x600_0000_0000 }

// A Region is zeroed memory that grows in place.
type Region struct {
	Start      Addr
	Size       Size
	Executable bool
	smallPages bool
}

// Range returns the mapped part.
func (r *Region) Range() Range { return r.Start.Span(r.Size) }

// GrowTo maps the region up to at least size bytes. It starts at a multiple of HugePageSize.
func (r *Region) GrowTo(size Size, zone Zone) bool {
	size = size.RoundUp(PageSize)
	if size > r.Size && !r.mapUpTo(size, zone) {
		return false
	}
	r.Size = max(r.Size, size)
	return true
}

func (r *Region) mapUpTo(size Size, zone Zone) bool {
	if r.Size > 0 {
		return r.mapAt(Range{r.Range().End, r.Start.Plus(size)})
	}
	const attempts, randomBits = 4, 0x3f_3fe0_0000
	for range attempts {
		r.Start = Addr(zone+zoneShift) + Addr(Mix(uint64(Now())^uint64(AddrOf(r))))&randomBits
		if r.mapAt(r.Start.Span(size)) {
			return true
		}
	}
	return false
}

func (r *Region) mapAt(where Range) bool {
	const fixedUnlessTaken = 0x100000
	protection := uintptr(syscall.PROT_READ | syscall.PROT_WRITE)
	if r.Executable {
		protection |= syscall.PROT_EXEC
	}
	result := rawSyscall(syscall.SYS_MMAP, uintptr(where.Start), uintptr(where.Size()), protection,
		syscall.MAP_PRIVATE|syscall.MAP_ANON|fixedUnlessTaken, ^uintptr(0), 0)
	if result > 0 && Addr(result) != where.Start {
		unmap(Addr(result).Span(where.Size())) // valgrind takes the address as a hint
	}
	if Addr(result) == where.Start && r.smallPages {
		// Done before the first touch, this lets the kernel join the mapping to the rest.
		advise(where, adviseSmallPages)
	}
	return Addr(result) == where.Start
}

// UseSmallPages stops the kernel from making any more of the region into huge pages.
func (r *Region) UseSmallPages() {
	advise(r.Range(), adviseSmallPages)
	r.smallPages = true
}

// HasSmallPages reports whether UseSmallPages has been called.
func (r *Region) HasSmallPages() bool { return r.smallPages }

// ShrinkTo unmaps what lies beyond size, a multiple of the page size.
func (r *Region) ShrinkTo(size Size) {
	if size < r.Size {
		unmap(Range{r.Start.Plus(size), r.Range().End})
		r.Size = size
	}
}

func unmap(r Range) { rawSyscall(syscall.SYS_MUNMAP, uintptr(r.Start), uintptr(r.Size()), 0, 0, 0, 0) }

func advise(r Range, advice uintptr) bool {
	return rawSyscall(syscall.SYS_MADVISE, uintptr(r.Start), uintptr(r.Size()), advice, 0, 0, 0) == 0
}

// Discard zeroes a range, by giving its whole pages back to the kernel unless they are locked.
func (r Range) Discard() {
	if r.Empty() {
		return
	}
	pages := r.Pages()
	if pages.Empty() || !advise(pages, syscall.MADV_DONTNEED) {
		r.Clear()
		return
	}
	Range{r.Start, pages.Start}.Clear()
	Range{pages.End, r.End}.Clear()
}

// MakeOrdinary undoes what a program may have done to a range of whole pages by mprotect, or by withholding it from children.
func (r Range) MakeOrdinary() {
	rawSyscall(syscall.SYS_MPROTECT, uintptr(r.Start), uintptr(r.Size()), syscall.PROT_READ|syscall.PROT_WRITE, 0, 0, 0)
	advise(r, syscall.MADV_DOFORK)
}

// Resident returns how much of a range of whole pages is in memory.
func (r Range) Resident() (size Size) {
	var pages [512]byte
	for ; !r.Empty(); r.Start = r.Start.Plus(Size(len(pages)) * PageSize) {
		count := min(r.Size()/PageSize, Size(len(pages)))
		r.Start.FindResident(pages[:count])
		for _, page := range pages[:count] {
			size += Size(page&1) * PageSize
		}
	}
	return size
}

// FindResident sets the low bit for each page from a on that is in memory, and reports whether it could.
func (a Addr) FindResident(pages []byte) bool {
	return rawSyscall(syscall.SYS_MINCORE, uintptr(a), uintptr(len(pages))*uintptr(PageSize), uintptr(unsafe.Pointer(unsafe.SliceData(pages))), 0, 0, 0) == 0
}

// WipeOnFork makes the range read as zero in any child process.
func (r Range) WipeOnFork() bool {
	const wipeOnFork = 18
	return advise(r, wipeOnFork)
}

// Mapped reports whether the range has no hole. Unlike a read, asking never grows a stack.
func (r Range) Mapped() bool {
	start := r.Start.RoundDown(PageSize)
	MuteValgrind()
	result := rawSyscall(syscall.SYS_MSYNC, uintptr(start), uintptr(r.End-start), syscall.MS_ASYNC, 0, 0, 0)
	UnmuteValgrind()
	return result == 0
}

// Readable reports whether the page that holds a can be read. It uses a call that no sandbox forbids.
func (a Addr) Readable() bool {
	word := uintptr(a.RoundDown(WordSize))
	MuteValgrind()
	result := rawSyscall(syscall.SYS_FUTEX, word, futexCompareRequeue, 0, 0, word, 0)
	UnmuteValgrind()
	return !failed(result, syscall.EFAULT)
}

// A Peeker copies memory that may be unmapped at any moment, and never faults.
type Peeker struct {
	// Thread is the caller. Zero promises that no other thread is running, which allows plain reads.
	Thread TaskID
}

// Peek copies from source until the buffer is full or a page cannot be read, and returns how much it copied.
func (p Peeker) Peek(buffer []byte, source Addr) Size {
	type vector struct {
		start Addr
		size  Size
	}
	size := Size(len(buffer))
	if p.Thread != 0 {
		local, remote := vector{AddrOf(unsafe.SliceData(buffer)), size}, vector{source, size}
		result := rawSyscall(sysProcessVMReadv, uintptr(p.Thread), uintptr(unsafe.Pointer(&local)), 1, uintptr(unsafe.Pointer(&remote)), 1, 0)
		if result >= 0 || failed(result, syscall.EFAULT) {
			return Size(max(result, 0))
		}
	}
	readable := source.Span(0)
	for readable.Size() < size && readable.End.Readable() {
		readable.End = min((readable.End + 1).RoundUp(PageSize), source.Plus(size))
	}
	if readable.Empty() {
		return 0
	}
	return Size(copy(buffer, readable.Bytes()))
}

// PeekValue copies one value, and reports whether all of it could be read.
func PeekValue[T any](p Peeker, source Addr) (value T, ok bool) {
	size := unsafe.Sizeof(value)
	ok = p.Peek(unsafe.Slice((*byte)(unsafe.Pointer(&value)), size), source) == Size(size)
	return value, ok
}

// Mix spreads the bits of x.
func Mix(x uint64) uint64 {
	x *= 0x9e3779b97f4a7c15
	x ^= x >> 32
	x *= 0xd6e8feb86659fd93
	return x ^ x>>32
}
