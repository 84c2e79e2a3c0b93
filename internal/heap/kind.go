package heap

import (
	"slices"

	"tansu/internal/sys"
)

// A Kind says how objects are scanned, cleared and reclaimed. The first four numbers are Boehm's.
type Kind uint8

// The built-in kinds.
const (
	PointerFree Kind = iota
	Normal
	Uncollectable
	PointerFreeUncollectable
	Typed       // the slot's last word is a Descriptor
	TypedArray  // the slot ends in an ArrayLayout
	Movable     // the slot's last word is a compact.Tag
	MovableData // likewise, and there are no pointers
	Instance    // the slot ends in a finalize.Trailer
	builtInKinds

	// MaxKinds bounds the built-in kinds and the client's together.
	MaxKinds = 128
)

// IsMovable reports whether compaction may move the kind's objects.
func (k Kind) IsMovable() bool { return k == Movable || k == MovableData }

// HasTrailer reports whether the last words of the kind's slots are the collector's.
func (k Kind) HasTrailer() bool { return Typed <= k && k <= Instance }

// A Descriptor says where an object's pointers are, in the encoding of gc_mark.h.
type Descriptor uintptr

// An ArrayLayout ends each slot of kind TypedArray.
type ArrayLayout struct {
	Count   uintptr
	Stride  sys.Size
	Element Descriptor
}

// KindInfo describes a kind.
type KindInfo struct {
	Descriptor Descriptor
	AddSize    bool // an object's descriptor is Descriptor plus its size
	Clear      bool
	Immortal   bool // objects are roots, until freed by hand
	InUse      bool // an object has been allocated

	// Disclaim is asked before an object is reclaimed, and returns nonzero to keep it.
	Disclaim sys.CFunc
	// ScanDead keeps alive what even unreachable objects point to, for Disclaim to use.
	ScanDead bool
	// Describe names an object's type in reports.
	Describe sys.CFunc

	pools [NumClasses]pool
}

func (h *Heap) initKinds() bool {
	for kind := h.kindCount; kind < builtInKinds; kind++ {
		scanned := kind != PointerFree && kind != PointerFreeUncollectable && kind != MovableData
		if _, ok := h.addKind(0, scanned, scanned || kind == MovableData); !ok {
			return false
		}
	}
	h.kinds[Uncollectable].Immortal = true
	h.kinds[PointerFreeUncollectable].Immortal = true
	return true
}

// NewKind adds a kind, even before Init. One whose objects are scanned is always cleared.
func (h *Heap) NewKind(descriptor Descriptor, addSize, cleared bool) (Kind, bool) {
	if !h.initKinds() {
		return 0, false
	}
	return h.addKind(descriptor, addSize, cleared)
}

func (h *Heap) addKind(descriptor Descriptor, addSize, cleared bool) (Kind, bool) {
	if h.kindCount == MaxKinds {
		return 0, false
	}
	info := sys.New[KindInfo]()
	if info == nil {
		return 0, false
	}
	info.Descriptor, info.AddSize, info.Clear = descriptor, addSize, cleared || addSize || descriptor != 0
	h.kinds[h.kindCount] = info
	h.kindCount++
	return h.kindCount - 1, true
}

// KindCount returns the number of kinds.
func (h *Heap) KindCount() Kind { return h.kindCount }

// Kind returns a kind's description. It needs no lock.
func (h *Heap) Kind(kind Kind) *KindInfo { return h.kinds[kind] }

// HasKind reports whether wanted accepts any kind.
func (h *Heap) HasKind(wanted func(*KindInfo) bool) bool {
	return slices.ContainsFunc(h.kinds[:h.kindCount], wanted)
}

// HasPointers reports whether the kind's objects are scanned at all.
func (k *KindInfo) HasPointers() bool { return k.AddSize || k.Descriptor != 0 }

// IsPlain reports whether a kind's objects are scanned alike in every word.
func (h *Heap) IsPlain(kind Kind) bool {
	return h.kinds[kind].Descriptor == 0 && kind != Typed && kind != TypedArray && kind != Movable
}

// IsDivisible reports whether part of an object of that kind can be scanned alone.
func (h *Heap) IsDivisible(kind Kind) bool { return h.IsPlain(kind) || kind == Movable }

// newState returns the state of a new object.
func (h *Heap) newState(kind Kind, size sys.Size) State {
	info := h.kinds[kind]
	code := Described
	if !info.HasPointers() {
		code = 0
	} else if h.IsPlain(kind) {
		code = ScanCode(min(size/Granule, sys.Size(Described)))
	}
	return State(code)<<ScanCodeShift | Colours
}
