package diagnose

import (
	"tansu/internal/heap"
	"tansu/internal/sys"
)

// An Inspector reports what is wrong with the objects of a heap. Its methods need the collector's lock.
type Inspector struct {
	Output sys.File
	// AnyAnnotated is set once a debugging object has been made.
	AnyAnnotated bool
	// AbortOnReport ends the process after a collection that reported something.
	AbortOnReport bool
}

// Inspect comes between marking and reclaiming.
func (in *Inspector) Inspect(h *heap.Heap, findLeaks bool) {
	if !in.AnyAnnotated && !findLeaks {
		return
	}
	isLeak := func(object heap.Object) bool {
		a := Annotated(object)
		return findLeaks && h.IsWhite(object.Start) && (!a.Valid() || !a.Freed())
	}
	smashed, leaked := 0, 0
	h.EachObject(heap.AnyKind, func(object heap.Object) {
		if a := Annotated(object); a.Valid() && in.CheckGuards(h, a, "a collection") {
			smashed++
		}
		if isLeak(object) {
			leaked++
		}
	})
	var line sys.Line
	if leaked > 0 {
		line.Text("Found ").Int(leaked).Text(" leaked objects:").Print(in.Output)
	}
	h.EachObject(heap.AnyKind, func(object heap.Object) {
		if isLeak(object) {
			Describe(&line, h, object).Print(in.Output)
		}
		if a := Annotated(object); h.IsWhite(object.Start) && a.Valid() {
			a.Erase()
		}
	})
	if in.AbortOnReport && smashed+leaked > 0 {
		sys.Fatal("leaked or smashed objects were found, and GC_ABORT_ON_LEAK is set")
	}
}

// CheckGuards reports the damage to a debugging object, and returns whether there was any.
func (in *Inspector) CheckGuards(h *heap.Heap, a Annotated, finder string) bool {
	damage := a.Damage()
	if damage != 0 {
		var line sys.Line
		line.Message(finder).Text(" found a smashed word at ").Addr(damage).Text(", in or near ")
		Describe(&line, h, heap.Object(a)).Print(in.Output)
	}
	return damage != 0
}

// Describe appends an object's address, origin, size and type.
func Describe(line *sys.Line, h *heap.Heap, object heap.Object) *sys.Line {
	a, known := Annotated(object), object.Start
	if a.Valid() {
		known = a.Body()
		line.Addr(known).Text(" (").Text(fileName(a.header().file)).Text(":").Int(a.header().line).Text(", sz= ").Size(a.header().size)
	} else {
		line.Addr(known).Text(" (sz= ").Size(object.Size)
	}
	line.Text(", ")
	if describe := h.Kind(object.Kind).Describe; describe != 0 {
		var text [41]byte // GC_TYPE_DESCR_LEN, and an end
		describe.Call(known, sys.AddrOf(&text), 0, 0)
		text[len(text)-1] = 0
		return line.Text(sys.AddrOf(&text).CString()).Text(")")
	}
	return KindName(line, object.Kind).Text(")")
}

// fileName allows for a header that was overwritten, and for a library that was unloaded.
func fileName(name sys.Addr) string {
	if !name.Readable() {
		return "?"
	}
	return name.CString()
}

// KindName appends the name of a kind.
func KindName(line *sys.Line, kind heap.Kind) *sys.Line {
	switch kind {
	case heap.PointerFree:
		return line.Text("PTRFREE")
	case heap.Normal:
		return line.Text("NORMAL")
	case heap.Uncollectable:
		return line.Text("UNCOLLECTABLE")
	case heap.PointerFreeUncollectable:
		return line.Text("ATOMIC_UNCOLLECTABLE")
	}
	return line.Text("kind= ").Int(int(kind))
}
