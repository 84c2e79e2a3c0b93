package collector_test

import (
	"flag"
	"maps"
	"os"
	"runtime"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"tansu/internal/collector"
	"tansu/internal/finalize"
	"tansu/internal/heap"
	"tansu/internal/sys"
	"tansu/internal/threads"
	"tansu/internal/weak"
)

func TestMain(m *testing.M) {
	// Defaults only: the command line is read afterwards.
	for name, value := range map[string]string{"rapid.checks": "200", "rapid.steps": "100"} {
		if err := flag.Set(name, value); err != nil {
			panic(err)
		}
	}
	os.Exit(m.Run())
}

func TestCollectorAgreesWithModel(t *testing.T) {
	for name, verify := range map[string]bool{"plain": false, "verify": true} {
		t.Run(name, rapid.MakeCheck(func(t *rapid.T) {
			runtime.LockOSThread()
			defer runtime.UnlockOSThread()
			m := newMachine(t, verify)
			defer m.gc.Heap.Destroy()
			t.Repeat(m.actions())
			m.collect(t)
		}))
	}
}

// A machine does each thing to a collector and to the model, and compares them after every collection.
type machine struct {
	model
	t  *rapid.T
	gc *collector.Collector
	// callers take turns on one real thread. The others are as in GC_do_blocking, so no signal is sent.
	callers []collector.Caller
	// unscanned is memory that is no root, like malloc's.
	unscanned *area
	// recent are the latest objects, so that operations meet on the same few.
	recent []*area
}

func newMachine(t *rapid.T, verify bool) *machine {
	m := &machine{t: t, gc: new(collector.Collector), unscanned: newRoot(noWord)}
	m.model = model{
		allInterior: rapid.Bool().Draw(t, "allInterior"), displacements: []sys.Size{0}, static: newRoot(everyWord),
		finalizers: map[*area]finalize.Finalizer{}, queue: map[*area]finalize.Finalizer{}, short: links{}, long: links{},
	}
	gc := m.gc
	gc.Weak.Start, gc.Instances.Due = new(sys.Addr), new(finalize.Due)
	gc.Variables = collector.Variables{
		Number: new(uintptr), Divisor: new(uintptr), NonCollectable: new(uintptr),
		Disabled: new(int32), DontExpand: new(int32), NoData: new(int32),
		FindLeaks: new(int32), AllInterior: new(int32), FinalizersDue: new(int32),
		StackBottom: new(sys.Addr), LowestAddress: new(sys.Addr), EndAddress: new(sys.Addr),
		PushRoots: new(sys.CFunc), HeapResized: new(sys.CFunc),
	}
	if m.allInterior {
		*gc.AllInterior = 1
	}
	// The pacer goes by the clock, which no seed can replay. Stress starts collections by bytes alone.
	gc.Options = collector.Options{Stress: rapid.Bool().Draw(t, "stress"), LeastAllowance: heap.MaxSize, Markers: 1}
	gc.Heap.Verify = verify
	gc.Hooks.Collected = m.compare
	if !gc.Init(false) {
		t.Fatal("no memory for the collector")
	}
	gc.Roots.Add(m.static.Range)
	gc.Threads.Init(&gc.Heap, threads.Signals{Shared: new(threads.Signalling)}, new(sys.Futex))
	for range 2 {
		stack, thread := newRoot(everyWord), gc.Threads.Add(0)
		thread.Own = stack.Range
		m.stacks = append(m.stacks, stack)
		m.callers = append(m.callers, collector.Caller{Thread: thread, SP: stack.Start})
	}
	return m
}

func newRoot(scans func(int) bool) *area {
	const words = 6
	size := words * sys.WordSize
	return &area{Range: sys.Allocate(size).Span(size), words: make([]sys.Addr, words), asked: size, scans: scans}
}

// caller picks the thread that runs next.
func (m *machine) caller(t *rapid.T) collector.Caller {
	for _, caller := range m.callers {
		caller.Thread.Blocked.SP = caller.SP
	}
	caller := m.callers[rapid.IntRange(0, len(m.callers)-1).Draw(t, "thread")]
	caller.Thread.Blocked.SP = 0
	return caller
}

func (m *machine) collect(t *rapid.T) {
	caller, before := m.caller(t), *m.gc.Number
	m.gc.Lock()
	collected := m.gc.Collect(caller, 0)
	m.gc.Unlock()
	if !collected || *m.gc.Number != before+1 {
		t.Fatal("the collection did not happen")
	}
}

// compare runs at the end of each collection, whether it was asked for or an allocation began it.
func (m *machine) compare(report collector.Report) {
	h := &m.gc.Heap
	for _, o := range m.model.collect() {
		if h.ObjectAt(o.Start).Start != 0 {
			m.t.Fatalf("the unreachable object at %#x survived", o.Start)
		}
	}
	var inUse, uncollectable sys.Size
	for _, o := range m.objects {
		if got := h.ObjectAt(o.Start); got.Range() != o.Range || got.Kind != o.kind {
			m.t.Fatalf("the live object %#x of kind %d is now %#x", o.Range, o.kind, got)
		}
		inUse += o.Size()
		if o.isUncollectable() {
			uncollectable += o.Size()
		}
	}
	for _, caller := range m.callers {
		caller.Thread.Cache.EachBin(func(_ heap.Kind, _ heap.Class, bin *heap.Bin) { inUse += bin.Bytes() })
	}
	if got := report.Survivors.Total(); got != inUse {
		m.t.Fatalf("%d bytes survived, want %d", got, inUse)
	}
	if got := sys.Size(*m.gc.NonCollectable); got != uncollectable {
		m.t.Fatalf("%d bytes are counted as uncollectable, want %d", got, uncollectable)
	}
	for _, a := range slices.Concat(m.objects, m.stacks, []*area{m.static, m.unscanned}) {
		m.compareContents(a)
	}
	m.compareFinalizers()
	m.compareLinks("short", &m.gc.ShortLinks, m.short)
	m.compareLinks("long", &m.gc.LongLinks, m.long)
}

func (m *machine) compareContents(a *area) {
	for i, got := range a.actual() {
		if got != a.words[i] {
			m.t.Fatalf("word %d of %#x is %#x, want %#x", i, a.Range, got, a.words[i])
		}
	}
}

func (m *machine) compareFinalizers() {
	got := map[*area]finalize.Finalizer{}
	for _, entry := range m.gc.Finalizers.Registered() {
		got[m.objectAt(entry.Key)] = entry.Value
	}
	if !maps.Equal(got, m.finalizers) {
		m.t.Fatalf("the registered finalizers are %v, want %v", got, m.finalizers)
	}
	if pending := m.gc.Finalizers.Pending.Load(); pending != (len(m.queue) > 0) || pending && *m.gc.FinalizersDue == 0 {
		m.t.Fatalf("pending is %v and due is %d, with %d finalizers queued", pending, *m.gc.FinalizersDue, len(m.queue))
	}
}

func (m *machine) compareLinks(name string, table *weak.Links, model links) {
	got, want := map[sys.Addr]sys.Addr{}, map[sys.Addr]sys.Addr{}
	for _, entry := range table.Registered() {
		got[entry.Key] = entry.Value
	}
	for link, target := range model {
		want[link.address()] = target.Start
	}
	if !maps.Equal(got, want) {
		m.t.Fatalf("the %s links are %#x, want %#x", name, got, want)
	}
}
