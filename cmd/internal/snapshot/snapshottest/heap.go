// Package snapshottest makes snapshots for tests.
package snapshottest

import (
	"bytes"
	"io"
	"testing"

	"tansu/cmd/internal/snapshot"
	"tansu/internal/snapshot/format"
)

// Where things are. Object i is at Base + i*SlotSize, and global i at Data + i*GlobalSize.
const (
	Base       = 0x6100_0000_0000
	Data       = 0x5500_0000_0000
	SlotSize   = 32
	GlobalSize = 1 << 12

	perBlock = 1024
)

// A Heap is objects of one size, which are numbered from 0.
type Heap struct {
	Objects int
	// Edges lists the objects that one points to. It is called once for each, in order.
	Edges func(object int) []int
	// Class gives an object's place in Classes, counted from 1, or 0. It may be nil.
	Class   func(object int) int
	Classes []string
	Globals []Global
	// Stack lists the objects that the stack of thread 7 points to.
	Stack []int
	// Records may add any others, which come before the objects.
	Records func(*snapshot.Writer)
	// Site gives an object's site, among those that Records wrote, or 0. It may be nil.
	Site func(object int) int
}

// A Global is a variable, and the objects that its words point to.
type Global struct {
	Name    string
	Targets []int
}

// Write writes the heap as a file.
func (h Heap) Write(to io.Writer) error {
	size := uint64(h.Objects+perBlock-1) / perBlock * perBlock * SlotSize
	w := snapshot.NewWriter(to)
	w.Record(format.Process, 7, 1_800_000_000_000, 0, 0).Text("/usr/bin/example").Text("test").Numbers(Base, size, 1)
	w.Record(format.Memory, size+6<<20, size, 1<<20, 2<<20, 0)
	w.Record(format.Thread, 7).Text("example").Numbers(0, 0, 0)
	for i, global := range h.Globals {
		start := uint64(Data + i*GlobalSize)
		w.Record(format.Symbol, start, GlobalSize).Text(global.Name)
		writeArea(w, format.StaticData, 0, start, global.Targets)
	}
	writeArea(w, format.Stack, 7, 0x7ffd_0000_0000, h.Stack)
	for _, name := range h.Classes {
		w.Record(format.Class, uint64(format.Pascal)).Text(name)
	}
	if h.Records != nil {
		h.Records(w)
	}
	for object := range h.Objects {
		if object%perBlock == 0 {
			w.Record(format.Block, uint64(object)*SlotSize, perBlock*SlotSize, SlotSize, uint64(format.Conservative), perBlock*SlotSize)
		}
		h.writeObject(w, object)
	}
	return w.Close()
}

func writeArea(w *snapshot.Writer, sort format.RootSort, thread, start uint64, targets []int) {
	w.Record(format.Area, uint64(sort), thread, start, start+8*uint64(len(targets)))
	for i, target := range targets {
		w.Record(format.Root, start+8*uint64(i), uint64(target)*SlotSize, 0)
	}
}

func (h Heap) writeObject(w *snapshot.Writer, object int) {
	var has format.Has
	var fields []uint64
	if h.Class != nil {
		has, fields = has|format.HasClass, append(fields, uint64(h.Class(object)))
	}
	if h.Site != nil {
		has, fields = has|format.HasSite, append(fields, uint64(h.Site(object)))
	}
	w.Record(format.Object, 0, uint64(has)).Numbers(fields...)
	for i, target := range h.Edges(object) {
		w.Numbers(2 * uint64(8*i+2)).Signed(int64(target-object) * SlotSize / format.Granule)
	}
	w.Numbers(0)
}

// Read returns the heap as the reader sees it.
func (h Heap) Read(t testing.TB) *snapshot.Snapshot {
	t.Helper()
	var file bytes.Buffer
	if err := h.Write(&file); err != nil {
		t.Fatal(err)
	}
	s, err := snapshot.Read(&file, nil)
	if err != nil {
		t.Fatal(err)
	}
	return s
}
