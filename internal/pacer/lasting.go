package pacer

import (
	"slices"

	"tansu/internal/sys"
)

// A history has one measure of the latest cycles' survivors, latest first, and says how much of it is there to stay.
//
// Memory is judged at its peak, so a passing peak must not be multiplied. Collections can
// fall in step with a program, and meet the same peak several times in a row.
type history struct {
	sizes [5]sys.Size
	// lasting is the least of them.
	lasting sys.Size
	// rises counts the latest cycles that found more than the one before.
	rises int
}

const (
	// steadyRise is a count that a program's ups and downs seldom reach by chance.
	steadyRise = 4
	mostRises  = steadyRise + 2
)

// add is told whether the program is only building its data.
func (h *history) add(size sys.Size, building bool) {
	before := h.sizes[0]
	switch {
	case size > before+before/64:
		h.rises = min(h.rises+1, mostRises)
	case size >= before/16*15:
		h.rises = max(h.rises-1, 0)
	default:
		h.rises = 0
	}
	copy(h.sizes[1:], h.sizes[:])
	h.sizes[0] = size
	switch {
	case building:
		h.raiseTo(size)
	case h.rises >= steadyRise:
		h.raiseTo(max(min(before, size), size/8*7))
	}
	h.lasting = slices.Min(h.sizes[:])
}

func (h *history) raiseTo(least sys.Size) {
	for i := range h.sizes {
		h.sizes[i] = max(h.sizes[i], least)
	}
}
