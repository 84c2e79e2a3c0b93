// Package dirty tells which pages of the heap the program has written.
//
// A page counts as written until it is protected, and again after any write to it.
// A tracker that cannot be sure says so, and its records must then be dropped: it never guesses.
package dirty

import "tansu/internal/sys"

// A Tracker's methods need the collector's lock. Ranges are whole pages of the heap.
type Tracker interface {
	// Start readies the tracker, with no promise about earlier records.
	Start(heap sys.Range) bool
	// Check must come before each series of the calls below. It takes in any growth of the
	// heap, and reports whether the records since Start still hold.
	Check(heap sys.Range) bool
	// Written appends the written parts of r, in order.
	Written(r sys.Range, into *sys.Vec[sys.Range]) bool
	// Protect is Written, and also makes those parts count as unwritten. No write is lost in between.
	Protect(r sys.Range, into *sys.Vec[sys.Range]) bool
	// Confirm must follow each series of Protect calls, and reports whether they can be relied on.
	Confirm() bool
	// Release makes r count as written, so that writing it costs nothing.
	Release(r sys.Range)
	// ByObject says that a write may be reported for any page of the object, not the page written.
	ByObject() bool
}

// appendRange adds a range to a list, joined to the last if they touch.
func appendRange(into *sys.Vec[sys.Range], r sys.Range) bool {
	if last := into.Len() - 1; last >= 0 && into.Items[last].End == r.Start {
		into.Items[last].End = r.End
		return true
	}
	return into.Push(r)
}
