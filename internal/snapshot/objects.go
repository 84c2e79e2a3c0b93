package snapshot

import (
	"tansu/internal/heap"
	"tansu/internal/mark"
	"tansu/internal/profile"
	"tansu/internal/snapshot/format"
	"tansu/internal/sys"
)

// WriteObjects writes the blocks. The slots that threads have reserved must be grey.
func (w *Writer) WriteObjects() {
	h := w.Heap
	for block := range h.Blocks {
		contents := format.Described
		if !h.Kind(block.Kind).HasPointers() {
			contents = format.PointerFree
		} else if h.IsPlain(block.Kind) {
			contents = format.Conservative
		}
		w.record(format.Block, uint64(block.Start-h.Base), uint64(block.Size()), uint64(block.SlotSize), uint64(contents), uint64(block.Resident()))
		skipped := uint64(0)
		for start := block.Start; start.Plus(block.SlotSize) <= block.End && w.failure == 0; start = start.Plus(block.SlotSize) {
			if skipped++; *h.StateOf(start)&heap.Colours != 0 {
				w.writeObject(heap.Object{Start: start, Size: block.SlotSize, Kind: block.Kind}, skipped-1, contents)
				skipped = 0
			}
		}
	}
}

func (w *Writer) writeObject(object heap.Object, skipped uint64, contents format.Contents) {
	class, site, asked := w.classOf(object), profile.Site(0), sys.Size(0)
	watched, noted := w.Heap.IsWatched(object.Start), w.Serves == format.MallocReport
	if noted {
		site, asked = profile.NoteOf(object).Site, profile.NoteOf(object).Asked(object)
	} else if watched && w.sampled.Find(object.Start) != nil {
		site = *w.sampled.Find(object.Start)
	}
	if int(site) > len(w.Profile.Nodes()) {
		site = 0 // the program wrote past its block
	}
	w.record(format.Object, skipped, flag(class != 0)*uint64(format.HasClass)|flag(site != 0)*uint64(format.HasSite)|flag(noted)*uint64(format.HasSize))
	if class != 0 {
		w.number(uint64(class))
	}
	if site != 0 {
		w.number(uint64(site))
	}
	if noted {
		w.number(uint64(asked))
	}

	switch w.holder = object.Start; {
	case contents == format.Conservative:
		w.scan(object.Range(), object.Start, mark.Data)
	case contents == format.Described:
		w.Tracer.ScanObject(object)
	case watched && w.WeakTables.Find(object.Start) != nil:
		w.WeakTables.Each(w.WeakTables.Find(object.Start), func(_, value sys.Addr) { w.Pointer(value, mark.Stack) })
	}
	w.holder = 0
	w.number(0)
}

// scan writes the pointers among words that were at origin, or had no address if that is 0.
func (w *Writer) scan(words sys.Range, origin sys.Addr, source mark.Source) {
	w.Tracer.EachPointer(words, func(place, target sys.Addr) {
		if place += origin - words.Start; origin == 0 {
			place = 0
		}
		w.writePointer(place, target, source)
	})
}

// Pointer is the mark.Surveyor, which hears of the pointers whose places are not known.
func (w *Writer) Pointer(target sys.Addr, source mark.Source) {
	if w.Heap.Has(target) {
		w.writePointer(0, target, source)
	}
}

// writePointer writes an edge of the object in hand, or else a root.
func (w *Writer) writePointer(place, target sys.Addr, source mark.Source) {
	h, object := w.Heap, target.RoundDown(heap.Granule)
	if *h.StateOf(object) == 0 {
		object = h.SlotAt(target).Start
	}
	if object == 0 || *h.StateOf(object)&heap.Colours == 0 || source == mark.Data && !w.Tracer.IsValidPointer(target, object) {
		return
	}
	if w.holder == 0 {
		w.writeRoot(place, object, sys.Size(target-object))
		return
	}
	head := uint64(1)
	if place != 0 {
		head = uint64(place-w.holder) + 2
	}
	w.number(2*head + flag(target != object))
	if w.signed(int64(object-w.holder) / format.Granule); target != object {
		w.number(uint64(target - object))
	}
}
