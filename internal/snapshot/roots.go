package snapshot

import (
	"strings"

	"tansu/internal/mark"
	"tansu/internal/snapshot/format"
	"tansu/internal/sys"
	"tansu/internal/threads"
)

// This file is the roots.Surveyor.

// survey says whose pointers are being written.
type survey struct {
	// holder is the object in hand, or 0 for the roots.
	holder sys.Addr
	// The area's record waits for its first root, since most have none.
	area        area
	areaWritten bool
	// stacks has the used parts of the threads' own stacks. Dead is what lies below one in the latest mapping.
	stacks     sys.Vec[sys.Range]
	dead       sys.Range
	lastReturn sys.Addr
}

type area struct {
	sort   format.RootSort
	thread sys.TaskID
	sys.Range
}

// Thread writes a thread's record.
func (w *Writer) Thread(t *threads.Thread, at threads.Position) {
	name := t.Name
	if name == "" {
		name = strings.TrimSuffix(sys.ReadStart(new(sys.Line).Text("/proc/self/task/").Int(int(t.ID)).Text("/comm").String(), w.scratch[:]), "\n")
	}
	w.record(format.Thread, uint64(t.ID))
	w.text(name)
	w.number(uint64(t.Handle))
	w.number(uint64(at.SP))
	w.number(uint64(at.PC))
	w.lastReturn = 0
}

// Area begins a series of roots.
func (w *Writer) Area(sort format.RootSort, thread sys.TaskID, r sys.Range) {
	w.area, w.areaWritten, w.dead = area{sort, thread, r}, false, sys.Range{}
	if sort == format.Stack {
		w.stacks.Push(r)
	}
	for i := 0; sort == format.Mapping && i < w.stacks.Len(); i++ {
		if used := w.stacks.Items[i]; r.Covers(used) && used.Size() > sys.RedZone {
			w.dead = sys.Range{Start: r.Start, End: used.Start}
		}
	}
}

// Words writes the roots among some words.
func (w *Writer) Words(words sys.Range, origin sys.Addr, source mark.Source) {
	if w.area.sort == format.Stack && origin != 0 {
		w.writeReturns(words, origin)
	}
	w.scan(words, origin, source)
}

func (w *Writer) writeRoot(place, object sys.Addr, inside sys.Size) {
	if w.area.sort == format.Mapping && (w.dead.Has(place) || w.job.Foreign.Has(place)) {
		return
	}
	if w.area.sort == format.Registers {
		place = 0
	}
	if !w.areaWritten {
		w.areaWritten = true
		w.record(format.Area, uint64(w.area.sort), uint64(w.area.thread), uint64(w.area.Start), uint64(w.area.End))
	}
	w.record(format.Root, uint64(place), uint64(object-w.Heap.Base), uint64(inside))
}

func (w *Writer) writeReturns(words sys.Range, origin sys.Addr) {
	for a := words.Start; a < words.End; a = a.Plus(sys.WordSize) {
		place, address := a-words.Start+origin, a.Load()
		if module := w.moduleAt(address); module == nil || !module.Code.Has(address) || place <= w.lastReturn {
			continue
		}
		if callee, isCall := sys.CallBefore(w.Roots.Peeker(), address); isCall {
			w.record(format.Return, uint64(place), uint64(address), uint64(callee))
			w.lastReturn = place
		}
	}
}
