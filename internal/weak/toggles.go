package weak

import (
	"tansu/internal/compact"
	"tansu/internal/heap"
	"tansu/internal/mark"
	"tansu/internal/sys"
)

// Toggles are references that the client makes strong or weak before each collection.
type Toggles struct {
	// Decide is the client's GC_toggleref_func.
	Decide sys.CFunc
	refs   sys.Vec[toggle]
}

type toggle struct {
	object sys.Addr
	status toggleStatus
}

// A toggleStatus is a GC_ToggleRefStatus.
type toggleStatus int32

const (
	dropped toggleStatus = iota
	strong
	weak
)

// Add adds a reference, unless there is nothing to decide about it.
func (t *Toggles) Add(object sys.Addr, isStrong bool) Status {
	status := weak
	if isStrong {
		status = strong
	}
	if t.Decide != 0 && !t.refs.Push(toggle{object, status}) {
		return NoMemory
	}
	return Success
}

// Update asks the client about each reference. The world is running.
func (t *Toggles) Update() {
	if t.Decide != 0 {
		t.refs.Retain(func(ref *toggle) bool {
			ref.status = toggleStatus(t.Decide.Call(ref.object, 0, 0, 0))
			return ref.status != dropped
		})
	}
}

// ScanRoots marks the objects of the strong references.
func (t *Toggles) ScanRoots(marker *mark.Marker) {
	for _, ref := range t.refs.Items {
		if ref.status == strong {
			marker.MarkWord(ref.object, mark.Stack)
		}
	}
}

// Pin keeps the objects from moving.
func (t *Toggles) Pin(round *compact.Round) {
	for _, ref := range t.refs.Items {
		round.Pin(ref.object)
	}
}

// ForgetDead forgets the references to unmarked objects.
func (t *Toggles) ForgetDead(h *heap.Heap) {
	t.refs.Retain(func(ref *toggle) bool { return !isDead(h, ref.object) })
}
