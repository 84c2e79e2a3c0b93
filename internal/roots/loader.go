package roots

import (
	"tansu/internal/mark"
	"tansu/internal/snapshot/format"
	"tansu/internal/sys"
)

// The loader's list is read as a debugger reads it, and not by dl_iterate_phdr.
// That takes a lock which a stopped thread may hold, and which a child process
// inherits locked for ever.

// A library is the public start of the loader's struct link_map.
type library struct {
	bias, name, dynamic, next sys.Addr
}

type elfHeader struct {
	magic         [4]byte
	_             [28]byte
	headersOffset sys.Size
	_             [16]byte
	headerCount   uint16
}

type programHeader struct {
	kind, flags uint32
	_           uint64
	address     sys.Addr
	_           [2]uint64
	size        sys.Size
	_           uint64
}

const (
	loadSegment    = 1
	dynamicSegment = 2
	noteSegment    = 4
	headersSegment = 6
	tlsSegment     = 7
	relroSegment   = 0x6474e552
	executableFlag = 1
	writableFlag   = 2
)

// A Segment is writable data of the program or of a library.
type Segment struct {
	sys.Range
	// Name is the address of the library's path, or of empty text for the program.
	Name      sys.Addr
	OfProgram bool
}

// Segments visits the writable segments. It may visit one twice if libraries come and go meanwhile.
func (s *Set) Segments(visit func(Segment)) {
	s.eachModule(func(l library, headers []programHeader) {
		isProgram := l.dynamic == 0
		for _, header := range headers {
			if header.kind == tlsSegment && !isProgram {
				s.largestTLS = max(s.largestTLS, header.size)
			}
		}
		eachWritable(headers, l.bias, Segment{Name: l.name, OfProgram: isProgram}, visit)
	})
}

// eachModule visits the program, with no dynamic section, and then the libraries.
func (s *Set) eachModule(visit func(library, []programHeader)) {
	if s.Process.ProgramHeaders == 0 {
		return
	}
	headers := sys.SliceAt[programHeader](s.Process.ProgramHeaders, s.Process.HeaderCount)
	visit(library{bias: s.programBias(headers), name: sys.StringAddr("\x00")}, headers)
	// A thread that is not stopped may free a node under us, which could cut the walk short.
	const attempts = 100
	for range attempts {
		walked := s.walkLibraries(func(l library) { visit(l, s.headersOf(l)) })
		if s.peeker.Thread == 0 || walked == s.walkLibraries(func(library) {}) {
			return
		}
	}
}

func (s *Set) programBias(headers []programHeader) sys.Addr {
	for _, header := range headers {
		if header.kind == headersSegment {
			return s.Process.ProgramHeaders - header.address
		}
	}
	// A static program does not list its headers, but they are in its first page.
	for _, header := range headers {
		if header.kind == loadSegment {
			return s.Process.ProgramHeaders.RoundDown(sys.PageSize) - header.address
		}
	}
	return 0
}

// walkLibraries visits the libraries after the program, and returns a digest of the list.
func (s *Set) walkLibraries(visit func(library)) (digest sys.Addr) {
	const longerThanAnyList = 1 << 16
	node := s.Process.Libraries.Load()
	for i := 0; node != 0 && i < longerThanAnyList; i++ {
		l, ok := sys.PeekValue[library](s.peeker, node)
		if !ok {
			break
		}
		if i > 0 {
			visit(l)
		}
		digest = digest*31 + node ^ l.dynamic
		node = l.next
	}
	return digest
}

func (s *Set) headersOf(l library) []programHeader {
	headers := s.headersAt(l.bias, l)
	// A library linked for a fixed address has its header somewhere below its dynamic section.
	const farthest = 256 * sys.MiB
	for page := l.dynamic.RoundDown(sys.PageSize); headers == nil && page > l.bias && sys.Size(l.dynamic-page) < farthest; page = page.Minus(sys.PageSize) {
		if !page.Span(1).Mapped() {
			return nil // it is being unloaded
		}
		headers = s.headersAt(page, l)
	}
	return headers
}

// headersAt returns a library's program headers, if its ELF header is at start.
func (s *Set) headersAt(start sys.Addr, l library) []programHeader {
	elf, ok := sys.PeekValue[elfHeader](s.peeker, start)
	if !ok || elf.magic != [4]byte{0x7f, 'E', 'L', 'F'} {
		return nil
	}
	headers := s.buffer.headers[:min(int(elf.headerCount), len(s.buffer.headers))]
	copied := sys.AddrOf(&s.buffer.headers).Span(sys.Size(len(headers)) * sys.SizeOf[programHeader]())
	if s.peeker.Peek(copied.Bytes(), start.Plus(elf.headersOffset)) == copied.Size() {
		for _, header := range headers {
			if header.kind == dynamicSegment && l.bias+header.address == l.dynamic {
				return headers
			}
		}
	}
	return nil
}

func eachWritable(headers []programHeader, bias sys.Addr, segment Segment, visit func(Segment)) {
	var readOnly sys.Range
	for _, header := range headers {
		if header.kind == relroSegment {
			readOnly = (bias + header.address).Span(header.size)
		}
	}
	for _, header := range headers {
		if header.kind != loadSegment || header.flags&writableFlag == 0 {
			continue
		}
		segment.Range = (bias + header.address).Span(header.size)
		if readOnly.Has(segment.Start) {
			segment.Start = readOnly.End
		}
		if !segment.Empty() {
			visit(segment)
		}
	}
}

// ScanSegments scans the data of the program and its libraries, if asked to. Either way it must come before ScanThread.
func (s *Set) ScanSegments(scanData bool) {
	s.Segments(func(segment Segment) {
		if !scanData || s.Filter != 0 && !s.Filter.Test(segment.Name, segment.Start, sys.Addr(segment.Size())) {
			return
		}
		s.Enter(format.StaticData, 0, segment.Range)
		how := guarded
		if segment.OfProgram || s.peeker.Thread == 0 {
			how = direct
		}
		s.scanStatic(segment.Range, how, mark.Data)
	})
}
