package collector_test

import (
	"maps"
	"slices"

	"pgregory.net/rapid"

	"tansu/internal/finalize"
	"tansu/internal/heap"
	"tansu/internal/mark"
	"tansu/internal/sys"
	"tansu/internal/weak"
)

// Objects are filled with numbers from 1 to mostFiller, so that a failure to clear shows.
const mostFiller = 1 << 20

func (m *machine) actions() map[string]func(*rapid.T) {
	return map[string]func(*rapid.T){
		"allocate":          several(m.allocatePlain),
		"allocateTyped":     m.allocateTyped,
		"allocateArray":     m.allocateArray,
		"allocateList":      m.allocateList,
		"storeInObject":     several(m.storeInObject),
		"storeInRoot":       several(m.storeInRoot),
		"addDisplacement":   m.addDisplacement,
		"free":              m.free,
		"resize":            m.resize,
		"registerFinalizer": several(m.registerFinalizer),
		"runFinalizers":     m.runFinalizers,
		"registerLink":      several(m.registerLink),
		"changeLink":        m.changeLink,
		"collect":           m.collect,
	}
}

func several(action func(*rapid.T)) func(*rapid.T) {
	return func(t *rapid.T) {
		for range rapid.IntRange(1, 6).Draw(t, "times") {
			action(t)
		}
	}
}

func sizeIn(least, most sys.Size) *rapid.Generator[sys.Size] {
	return rapid.Map(rapid.IntRange(int(least), int(most)), func(n int) sys.Size { return sys.Size(n) })
}

var (
	largeSizes = sizeIn(heap.MaxSmall-2, 300*sys.KiB)
	sizes      = rapid.OneOf(sizeIn(8, 64), sizeIn(0, 64), sizeIn(64, 1100), sizeIn(900, heap.MaxSmall), largeSizes)
	alignments = rapid.SampledFrom([]sys.Size{0, 0, 0, 0, 32, 256, heap.UnitSize, 2 * heap.UnitSize, 64 * sys.KiB})
	kinds      = rapid.SampledFrom([]heap.Kind{
		heap.Normal, heap.Normal, heap.PointerFree, heap.Normal, heap.Uncollectable, heap.PointerFreeUncollectable, heap.Normal, heap.Normal,
	})
)

func scansOf(kind heap.Kind) func(int) bool {
	if kind == heap.PointerFree || kind == heap.PointerFreeUncollectable {
		return noWord
	}
	return everyWord
}

// adopt checks a new object, fills it, and adds it to the model.
func (m *machine) adopt(start sys.Addr, asked sys.Size, request heap.Request) *area {
	slot := m.gc.Heap.ObjectAt(start)
	if start == 0 || slot.Start != start || slot.Size < request.Size || slot.Kind != request.Kind ||
		start.RoundDown(max(request.Alignment, heap.Granule)) != start {
		m.t.Fatalf("the request %+v gave %#x, in the slot %#x", request, start, slot)
	}
	o := &area{
		Range: slot.Range(), asked: asked, scans: scansOf(request.Kind), kind: request.Kind,
		ignoreOffPage: request.IgnoreOffPage && request.IsLarge(),
	}
	m.insert(o)
	m.takeNewWords(o)
	m.recent = append(m.recent[max(len(m.recent)-4, 0):], o)
	return o
}

func (m *machine) insert(o *area) {
	i := m.firstEndingAfter(o.Start)
	if i < len(m.objects) && m.objects[i].Start < o.End {
		m.t.Fatalf("%#x overlaps the live object %#x", o.Range, m.objects[i].Range)
	}
	m.objects = slices.Insert(m.objects, i, o)
}

// takeNewWords checks and fills the words that the model has no copy of yet.
func (m *machine) takeNewWords(o *area) {
	actual, mustBeClear := o.actual(), o.scans(0)
	for i := len(o.words); i < len(actual); i++ {
		if mustBeClear && actual[i] != 0 {
			m.t.Fatalf("word %d of the new memory %#x is %#x", i, o.Range, actual[i])
		}
		actual[i] = 1 + (o.Start/16+sys.Addr(i))%mostFiller
	}
	o.words = append(o.words, actual[len(o.words):]...)
}

func (m *machine) allocate(t *rapid.T, asked sys.Size, request heap.Request) *area {
	return m.adopt(m.gc.Allocate(m.caller(t), &request), asked, request)
}

func (m *machine) allocatePlain(t *rapid.T) {
	size := sizes.Draw(t, "size")
	m.allocate(t, size, heap.Request{
		Size: size + m.gc.Heap.Padding, Kind: kinds.Draw(t, "kind"),
		Alignment: alignments.Draw(t, "alignment"), IgnoreOffPage: rapid.Bool().Draw(t, "ignoreOffPage"),
	})
}

// drawLayout returns which words are pointers, and the descriptor that says so.
func drawLayout(t *rapid.T) ([]bool, heap.Descriptor) {
	length := rapid.OneOf(rapid.IntRange(1, 8), rapid.IntRange(60, 66), rapid.IntRange(67, 200)).Draw(t, "words")
	// The bits past the length are random too, and must be ignored.
	bitmap := rapid.SliceOfN(rapid.OneOf(rapid.Uint64(), rapid.Just(^uint64(0)), rapid.Just(uint64(0xb6db6db6db6db6db))), 4, 4).Draw(t, "bitmap")
	const size = 4 * sys.WordSize
	storage := sys.Allocate(size)
	defer sys.Release(storage, size)
	copy(sys.SliceAt[uint64](storage, len(bitmap)), bitmap)
	layout := make([]bool, length)
	for i := range layout {
		layout[i] = bitmap[i/64]>>(i%64)&1 != 0
	}
	return layout, mark.MakeDescriptor(storage, length)
}

func (m *machine) allocateTyped(t *rapid.T) {
	layout, descriptor := drawLayout(t)
	size := sys.Size(len(layout)+rapid.SampledFrom([]int{0, 1, 70, 5000}).Draw(t, "moreWords")) * sys.WordSize
	o := m.allocate(t, size, heap.Request{Size: size + sys.WordSize, Kind: heap.Typed})
	o.scans = func(word int) bool { return word < len(layout) && layout[word] }
	o.store(len(o.words)-1, sys.Addr(descriptor))
}

func (m *machine) allocateArray(t *rapid.T) {
	layout, descriptor := drawLayout(t)
	count, stride := rapid.IntRange(0, 40).Draw(t, "count"), sys.Size(len(layout))*sys.WordSize
	size := sys.Size(count) * stride
	o := m.allocate(t, size, heap.Request{Size: size + sys.SizeOf[heap.ArrayLayout](), Kind: heap.TypedArray})
	o.scans = func(word int) bool { return word < count*len(layout) && layout[word%len(layout)] }
	*sys.At[heap.ArrayLayout](o.End.Minus(sys.SizeOf[heap.ArrayLayout]())) = heap.ArrayLayout{Count: uintptr(count), Stride: stride, Element: descriptor}
	copy(o.words, o.actual())
}

func (m *machine) allocateList(t *rapid.T) {
	request := heap.Request{Size: sizes.Draw(t, "size"), Kind: kinds.Draw(t, "kind")}
	result := sys.New[sys.Addr]()
	defer sys.Delete(result)
	m.gc.AllocateList(m.caller(t), request.Size, request.Kind, sys.AddrOf(result))
	m.static.store(0, *result)
	for start := *result; ; {
		if start == 0 {
			t.Fatal("the list is empty")
		}
		next := start.Load()
		start.Store(0)
		m.adopt(start, request.Size, request).store(0, next)
		if start = next; start == 0 {
			return
		}
	}
}

// drawObject favours recent objects. It makes one if there is none.
func (m *machine) drawObject(t *rapid.T) *area {
	if len(m.objects) == 0 {
		m.allocatePlain(t)
	}
	m.recent = slices.DeleteFunc(m.recent, func(o *area) bool { return m.objectAt(o.Start) != o })
	from := m.objects
	if len(m.recent) > 0 && rapid.IntRange(0, 2).Draw(t, "old") < 2 {
		from = m.recent
	}
	return from[rapid.IntRange(0, len(from)-1).Draw(t, "object")]
}

func (m *machine) drawPointer(t *rapid.T) sys.Addr {
	o := m.drawObject(t)
	return o.Start.Plus(rapid.OneOf(
		rapid.Just[sys.Size](0),
		rapid.SampledFrom(m.displacements),
		rapid.SampledFrom([]sys.Size{o.asked, 1, 8, 16, heap.UnitSize - 1, heap.UnitSize, o.Size() - 1, o.Size()}),
		sizeIn(0, o.Size()),
	).Draw(t, "offset"))
}

// drawField picks a word that the program may write, as often near the end as near the start.
func (m *machine) drawField(t *rapid.T, holder *area) field {
	if holder.writable() == 0 {
		holder = m.unscanned
	}
	word := rapid.IntRange(0, holder.writable()-1).Draw(t, "word")
	if rapid.Bool().Draw(t, "fromEnd") {
		word = holder.writable() - 1 - word
	}
	return field{holder, word}
}

func (m *machine) storeIn(t *rapid.T, holder *area) {
	f, value := m.drawField(t, holder), sys.Addr(0)
	if rapid.IntRange(0, 5).Draw(t, "null") < 5 {
		value = m.drawPointer(t)
	}
	f.holder.store(f.word, value)
}

func (m *machine) storeInObject(t *rapid.T) { m.storeIn(t, m.drawObject(t)) }

func (m *machine) storeInRoot(t *rapid.T) {
	roots := append([]*area{m.static}, m.stacks...)
	m.storeIn(t, roots[rapid.IntRange(0, len(roots)-1).Draw(t, "root")])
}

func (m *machine) addDisplacement(t *rapid.T) {
	offset := sizeIn(0, mark.MaxDisplacement-1).Draw(t, "displacement")
	m.gc.Tracer.AddDisplacement(offset)
	m.displacements = append(m.displacements, offset)
}

// unregister removes the links that match, as a program must before it frees their memory.
func (m *machine) unregister(matches func(field, *area) bool) {
	for table, model := range map[*weak.Links]links{&m.gc.ShortLinks: m.short, &m.gc.LongLinks: m.long} {
		maps.DeleteFunc(model, func(link field, target *area) bool {
			return matches(link, target) && table.Unregister(link.address())
		})
	}
}

// free leaves pointers to the object dangling. They keep whatever takes its place.
func (m *machine) free(t *rapid.T) {
	o := m.drawObject(t)
	if _, queued := m.queue[o]; queued {
		return
	}
	m.setFinalizer(o, finalize.Finalizer{})
	m.unregister(func(link field, target *area) bool { return link.holder == o || target == o })
	m.compareContents(o)
	self := m.caller(t).Thread
	if rapid.Bool().Draw(t, "unknownThread") {
		self = nil
	}
	if m.gc.Free(self, o.Start.Plus(sys.WordSize)) || !m.gc.Free(self, o.Start) {
		t.Fatalf("Free must take the start of %#x, and nothing else", o.Range)
	}
	m.remove(o)
}

func (m *machine) remove(o *area) {
	i := m.firstEndingAfter(o.Start)
	m.objects = slices.Delete(m.objects, i, i+1)
}

func (m *machine) resize(t *rapid.T) {
	o, size := m.drawObject(t), largeSizes.Draw(t, "size")
	if o.kind == heap.Typed || o.kind == heap.TypedArray {
		return
	}
	m.unregister(func(link field, _ *area) bool { return link.holder == o && link.word >= int(size/sys.WordSize) })
	padded := size + m.gc.Heap.Padding
	if !m.gc.Resize(o.Start, padded) {
		if padded > heap.MaxSmall && padded <= o.Size() {
			t.Fatalf("%#x could not shrink to %d bytes", o.Range, padded)
		}
		return
	}
	m.remove(o)
	o.Range, o.asked = m.gc.Heap.ObjectAt(o.Start).Range(), size
	if o.Size() < padded {
		t.Fatalf("%#x was to hold %d bytes", o.Range, padded)
	}
	m.insert(o)
	o.words = o.words[:min(len(o.words), len(o.actual()))]
	m.takeNewWords(o)
}

func (m *machine) registerFinalizer(t *rapid.T) {
	finalizer := finalize.Finalizer{
		Func:  rapid.SampledFrom([]sys.CFunc{1, 2, 3, 0}).Draw(t, "function"),
		Order: rapid.SampledFrom([]finalize.Order{finalize.Topological, finalize.IgnoreSelf, finalize.Unordered, finalize.LastResort}).Draw(t, "order"),
	}
	if rapid.IntRange(0, 5).Draw(t, "withData") == 5 {
		finalizer.Data = m.drawPointer(t)
	}
	o := m.drawObject(t)
	if _, queued := m.queue[o]; !queued {
		m.setFinalizer(o, finalizer)
	}
}

func (m *machine) setFinalizer(o *area, finalizer finalize.Finalizer) {
	if former, ok := m.gc.Finalizers.Register(o.Start, finalizer); !ok || former != m.finalizers[o] {
		m.t.Fatalf("Register returned %v, %v; want %v", former, ok, m.finalizers[o])
	}
	if m.finalizers[o] = finalizer; finalizer.Func == 0 {
		delete(m.finalizers, o)
	}
}

// runFinalizers takes some jobs, and resurrects some of their objects.
func (m *machine) runFinalizers(t *rapid.T) {
	for range rapid.IntRange(1, 20).Draw(t, "jobs") {
		job, ok := m.gc.Finalizers.Next()
		if !ok && len(m.queue) == 0 {
			return
		}
		o := m.objectAt(job.Object)
		if want, queued := m.queue[o]; !ok || !queued || job.Finalizer != want {
			t.Fatalf("Next returned %#x, %v; the queue should be %v", job, ok, m.queue)
		}
		delete(m.queue, o)
		if rapid.Bool().Draw(t, "resurrect") {
			m.static.store(1, o.Start)
		}
	}
}

func (m *machine) drawTable(t *rapid.T) (*weak.Links, links) {
	if rapid.Bool().Draw(t, "long") {
		return &m.gc.LongLinks, m.long
	}
	return &m.gc.ShortLinks, m.short
}

func (m *machine) drawLinkPlace(t *rapid.T) field {
	if rapid.Bool().Draw(t, "inHeap") {
		return m.drawField(t, m.drawObject(t))
	}
	return m.drawField(t, m.unscanned)
}

func statusIfTaken(model links, link field) weak.Status {
	if model[link] != nil {
		return weak.Duplicate
	}
	return weak.Success
}

func (m *machine) registerLink(t *rapid.T) {
	table, model := m.drawTable(t)
	link, target := m.drawLinkPlace(t), m.drawObject(t)
	link.holder.store(link.word, ^target.Start)
	if got, want := table.Register(link.address(), target.Start), statusIfTaken(model, link); got != want {
		t.Fatalf("Register returned %d, want %d", got, want)
	}
	model[link] = target
}

// changeLink moves or unregisters a link, which may not exist.
func (m *machine) changeLink(t *rapid.T) {
	table, model := m.drawTable(t)
	to := m.drawLinkPlace(t)
	choices := append(model.inOrder(), m.drawLinkPlace(t))
	from := choices[rapid.IntRange(0, len(choices)-1).Draw(t, "link")]
	target := model[from]
	if rapid.Bool().Draw(t, "unregister") {
		if got := table.Unregister(from.address()); got != (target != nil) {
			t.Fatalf("Unregister returned %v", got)
		}
		delete(model, from)
		return
	}
	want := statusIfTaken(model, to)
	if target == nil {
		want = weak.NotFound
	} else if from == to || want == weak.Success {
		want = weak.Success
		delete(model, from)
		model[to] = target
	}
	if got := table.Move(from.address(), to.address()); got != want {
		t.Fatalf("Move returned %d, want %d", got, want)
	}
}
