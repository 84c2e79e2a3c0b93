package roots

import "tansu/internal/sys"

// A Module is the program or a library, as a snapshot describes it.
type Module struct {
	sys.Range
	Code       sys.Range
	Bias, Name sys.Addr
	// ThreadLocals is how far below a thread pointer the module's variables start, or 0.
	ThreadLocals sys.Size
	BuildID      [32]byte
	BuildIDSize  int
}

// Peeker returns what reads memory for the search in hand.
func (s *Set) Peeker() sys.Peeker { return s.peeker }

// Modules visits them, after Begin.
func (s *Set) Modules(visit func(*Module)) {
	withLocals := 0
	s.eachModule(func(l library, headers []programHeader) {
		module := Module{Range: sys.Range{Start: ^sys.Addr(0)}, Bias: l.bias, Name: l.name}
		for _, header := range headers {
			switch r := (l.bias + header.address).Span(header.size); header.kind {
			case loadSegment:
				module.Start, module.End = min(module.Start, r.Start.RoundDown(sys.PageSize)), max(module.End, r.End)
				if header.flags&executableFlag != 0 {
					module.Code = r
				}
			case noteSegment:
				s.findBuildID(r, &module)
			case tlsSegment:
				withLocals++
				module.ThreadLocals = s.staticOffset(withLocals)
			}
		}
		if !module.Empty() {
			visit(&module)
		}
	})
}

func (s *Set) findBuildID(notes sys.Range, module *Module) {
	type note struct{ nameSize, size, kind, name uint32 }
	const buildID, gnu, beforeName = 3, 'G' | 'N'<<8 | 'U'<<16, 12
	for notes.Start.Plus(sys.SizeOf[note]()) <= notes.End {
		n, _ := sys.PeekValue[note](s.peeker, notes.Start)
		body := notes.Start.Plus(beforeName + sys.Size(n.nameSize).RoundUp(4))
		if n.kind == buildID && n.name == gnu && int(n.size) <= len(module.BuildID) {
			module.BuildIDSize = int(s.peeker.Peek(module.BuildID[:n.size], body))
		}
		notes.Start = body.Plus(sys.Size(n.size).RoundUp(4))
	}
}
