package collector

import (
	"tansu/internal/heap"
	"tansu/internal/profile"
	"tansu/internal/snapshot/format"
	"tansu/internal/sys"
	"tansu/internal/threads"
)

// NoteSite records where an object came from, which was just allocated with that size. Weight is 0 unless it is a sample.
func (c *Collector) NoteSite(start sys.Addr, size sys.Size, site profile.Site, weight sys.Size) {
	object := c.Heap.ObjectAt(start)
	if c.Serves == format.MallocReport {
		profile.NoteOf(object).Site = site
		c.NoteResized(start, size)
		c.Heap.WatchForGood(start)
	}
	if weight != 0 {
		c.Profile.Add(site, object.Size, weight, c.Weak.Make(&c.Heap, start), &c.Weak)
	}
}

// NoteResized is for a block of a MallocReport. It needs no lock.
func (c *Collector) NoteResized(start sys.Addr, size sys.Size) {
	block := c.Heap.SlotAt(start)
	profile.NoteOf(block).SetAsked(block, size)
}

// NoteFreed is told of the watched objects that the program frees.
func (c *Collector) NoteFreed(object heap.Object) {
	c.Weak.Clear(&c.Heap, object.Start)
	c.WeakTables.Drop(object.Start)
	if note := profile.NoteOf(object); c.Serves == format.MallocReport && note.IsSuspect() {
		c.Profile.AddMistake(note.Site, note.Asked(object))
	}
}

// sample decides whether the object about to be taken from a Bin, just refilled, is a sample.
//
// The quick path counts nothing. So if a sample falls among the slots, the Bin gives
// up those from there on, and the object that brings the thread back for more is the sample.
func (c *Collector) sample(self *threads.Thread, kind heap.Kind, class heap.Class, refilled sys.Size, locked bool) {
	if !locked {
		c.Profile.Pass(refilled)
		return
	}
	bin := self.Cache.Bin(kind, class)
	size := sys.Size(bin.SlotSize)
	self.SampleWeight = c.Profile.TakeOwed(sys.AddrOf(bin))
	before, weight := c.Profile.Advance(refilled, size)
	switch kept := before / size; {
	case weight == 0:
	case kept == 0:
		self.SampleWeight += weight
	case c.Profile.Owe(sys.AddrOf(bin), weight):
		rest := bin.Split(int(kept))
		c.Stats.Allocated.Add(-uintptr(c.Heap.Spill(kind, class, &rest)))
	}
}
