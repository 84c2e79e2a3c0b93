package snapshot

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"time"

	"tansu/cmd/internal/terminal"
	"tansu/internal/snapshot/format"
)

// Open reads a file. Its errors name the path and the cause.
func Open(path string, progress *terminal.Progress) (*Snapshot, error) {
	s, err := open(path, progress)
	if inner, ok := errors.AsType[*fs.PathError](err); ok {
		err = inner.Err
	}
	if err != nil {
		return nil, fmt.Errorf("cannot read %s: %w", path, err)
	}
	return s, nil
}

func open(path string, progress *terminal.Progress) (*Snapshot, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return nil, err
	}
	progress.Step("Reading", uint64(info.Size()))
	s, err := Read(file, progress)
	if err != nil {
		return nil, err
	}
	if n, _ := file.Read(make([]byte, 1)); n > 0 {
		return nil, fmt.Errorf("%w: something follows its end", ErrCorrupt)
	}
	return s, nil
}

// Read reads one snapshot from a stream, and not a byte more. It tells progress, which may be nil,
// how many bytes it has read.
func Read(source io.Reader, progress *terminal.Progress) (*Snapshot, error) {
	r := reader{decoder: decoder{source: source, progress: progress}, keepGraph: true}
	return r.all()
}

// Copy is Read, but passes every record on to a Writer, which it leaves open for more.
// To save memory, the result has no objects, and its roots' targets are None.
func Copy(to *Writer, source io.Reader, progress *terminal.Progress) (*Snapshot, error) {
	r := reader{decoder: decoder{source: source, progress: progress, copy: to}}
	return r.all()
}

type reader struct {
	decoder
	Snapshot
	keepGraph bool
	pending   pendingGraph
}

func (r *reader) all() (*Snapshot, error) {
	r.Classes, r.Sites = make([]Class, 1), make([]Site, 1)
	r.begin()
	for r.more() {
		r.record(format.Tag(r.byte()))
	}
	if r.err != nil {
		return nil, r.err
	}
	r.finishGraph()
	result := r.Snapshot // a copy, so that what is pending can be freed
	return &result, nil
}

func (r *reader) begin() {
	r.start()
	if !r.more() || format.Tag(r.byte()) != format.Process {
		r.corrupt("it does not begin with the process")
	}
	r.process()
}

func (r *reader) process() {
	const year9999 = 253_370_764_800_000
	r.Process = Process{
		ID:      r.number(),
		Time:    time.UnixMilli(int64(r.upTo(year9999, "the time"))),
		Reason:  format.Reason(r.upTo(uint64(format.OutOfMemory), "the reason")),
		Heap:    format.Heap(r.upTo(uint64(format.MallocReport), "the heap's sort")),
		Program: r.text(), Version: r.text(),
		Base: Address(r.upTo(maxAmount, "the heap's base")), Size: r.size(),
		HasGraph: r.upTo(1, "the flag for the graph") == 1,
	}
	if r.Process.Size > maxHeap {
		r.fail(fmt.Errorf("%w: the limit is a heap of %s", ErrTooLarge, terminal.Bytes(maxHeap)))
	}
	r.base = r.Process.Base
}

func (r *reader) record(tag format.Tag) {
	switch tag {
	case format.Object:
		r.object()
	case format.Block:
		r.block()
	case format.Memory:
		r.Memory = Memory{r.size(), r.size(), r.size(), r.size(), r.size()}
	case format.Module:
		r.Modules = append(r.Modules, Module{r.address(), r.address(), r.address(), r.size(), r.text(), r.text()})
	case format.Thread:
		r.Threads = append(r.Threads, Thread{r.number(), r.text(), r.address(), r.address(), r.address(), nil})
	case format.Return:
		r.returnAddress()
	case format.Area:
		sort := format.RootSort(r.upTo(uint64(format.Kernel), "an area's sort"))
		r.Areas = append(r.Areas, Area{sort, r.number(), r.address(), r.address(), nil})
	case format.Root:
		r.root()
	case format.Class:
		r.Classes = append(r.Classes, Class{format.Language(r.upTo(uint64(format.Tansu), "a class's language")), r.text()})
	case format.Site:
		r.Sites = append(r.Sites, Site{r.site(), r.address()})
	case format.Allocated:
		r.Allocated = append(r.Allocated, Allocated{Site: r.site(), Objects: r.count(), Bytes: r.size(), LiveObjects: r.count(), LiveBytes: r.size()})
	case format.Mistaken:
		r.Mistaken = append(r.Mistaken, Mistaken{r.site(), r.count(), r.size()})
	case format.Notice:
		r.Notices = append(r.Notices, r.text())
	case format.Symbol:
		r.Names.Symbols = append(r.Names.Symbols, Symbol{r.address(), r.size(), r.text()})
	case format.Line:
		r.Names.Lines = append(r.Names.Lines, Line{r.address(), r.text(), r.text(), r.count()})
	case format.ThreadLocal:
		r.Names.ThreadLocals = append(r.Names.ThreadLocals, Symbol{r.address(), r.size(), r.text()})
	default:
		r.corrupt(fmt.Sprintf("a record has the tag %d", tag))
	}
}

func (r *reader) site() SiteID { return SiteID(r.upTo(uint64(len(r.Sites)-1), "a site's number")) }

func (r *reader) returnAddress() {
	if len(r.Threads) == 0 {
		r.corrupt("a return address comes before any thread")
		return
	}
	thread, next := &r.Threads[len(r.Threads)-1], Return{r.address(), r.address(), r.address()}
	if n := len(thread.Returns); n > 0 && next.Slot < thread.Returns[n-1].Slot {
		r.corrupt("return addresses are out of order")
	}
	thread.Returns = append(thread.Returns, next)
}

func (r *reader) root() {
	if len(r.Areas) == 0 {
		r.corrupt("a root comes before any area")
		return
	}
	area := &r.Areas[len(r.Areas)-1]
	word, offset, interior := r.address(), r.number(), r.size()
	if offset%format.Granule != 0 {
		r.corrupt("a root's object is not aligned")
	}
	area.Roots = append(area.Roots, Root{word, interior, None})
	r.pending.roots = append(r.pending.roots, granule(offset/format.Granule))
}
