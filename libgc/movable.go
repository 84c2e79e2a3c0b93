package main

import "C"

import (
	"tansu/internal/compact"
	"tansu/internal/sys"
)

//export tansu_define_layout
func tansu_define_layout(n size, offsetList pointer, count size) pointer {
	var line sys.Line
	line.Message("tansu_define_layout(").Size(n.bytes()).Text(", ...) is refused: ")
	if count > 0 && offsetList == 0 || count.bytes() > compact.MaxLayoutSize/sys.WordSize {
		line.Text("there is no list of ").Size(count.bytes()).Text(" offsets that could fit").Print(sys.Stderr)
		return 0
	}
	offsets := sys.SliceAt[sys.Size](offsetList.addr(), int(count))
	lockStarted()
	layout, refusal, wrong := compact.Define(n.bytes(), offsets)
	gc.Unlock()
	if wrong >= 0 {
		line.Text("the pointer at offset ").Size(offsets[wrong]).Text(" ")
	}
	if layout == nil {
		line.Text(string(refusal)).Print(sys.Stderr)
	}
	return pointer(sys.AddrOf(layout))
}

//export tansu_refuse_null_layout
func tansu_refuse_null_layout() pointer {
	new(sys.Line).Message("a movable object cannot be allocated with a NULL layout").Print(sys.Stderr)
	return 0
}

//export tansu_compact_now
func tansu_compact_now() {
	if self := caller(); self.Thread != nil {
		gc.Lock()
		gc.Compact(self)
		gc.Unlock()
	}
}

//export tansu_pin
func tansu_pin(p pointer) C.int {
	gc.Lock()
	object := gc.Heap.ObjectAt(p.addr()).Start
	pinned := object == 0 || gc.Pins.Add(object)
	gc.Unlock()
	return cBool(pinned)
}

//export tansu_unpin
func tansu_unpin(p pointer) {
	gc.Lock()
	object := gc.Heap.SlotAt(p.addr()).Start
	wasPinned := object == 0 || gc.Pins.Remove(object)
	gc.Unlock()
	if !wasPinned {
		new(sys.Line).Message("tansu_unpin(").Addr(p.addr()).Text("): the object is not pinned; the call is ignored").Print(sys.Stderr)
	}
}

//export tansu_identity_hash
func tansu_identity_hash(p pointer) size {
	// A collection must be able to stop this thread, or the object could move in the middle.
	caller()
	return size(compact.IdentityHash(&gc.Heap, p.addr()))
}
