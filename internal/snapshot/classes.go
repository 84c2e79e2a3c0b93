package snapshot

import (
	"strings"

	"tansu/internal/diagnose"
	"tansu/internal/heap"
	"tansu/internal/snapshot/format"
	"tansu/internal/sys"
)

// In C++, Pascal and Objective-C an object's first word leads to its class's name, even in a stripped program.

// classes numbers the classes that have been written.
type classes struct {
	// numbers is by first word, and knows the words that are no class too.
	numbers sys.Table[class]
	count   uint32
}

type class struct {
	number uint32
	// size is that of an instance, or 0 if the language does not say.
	size sys.Size
}

// classOf returns the number of an object's class, or 0.
func (w *Writer) classOf(object heap.Object) uint32 {
	const lowest, highest, weakTableKey = 1 << 16, 1 << 47, 1
	if annotated := diagnose.Annotated(object); w.Annotated && annotated.Valid() && annotated.Damage() == 0 {
		file, line := annotated.Source()
		return w.remember(file^sys.Addr(line)<<47|1<<63, func() class {
			return w.addClass(format.SourceLine, new(sys.Line).Text(w.peekText(file)).Text(":").Int(line).String(), 0)
		}).number
	}
	if w.Heap.IsWatched(object.Start) && w.WeakTables.Find(object.Start) != nil {
		return w.remember(weakTableKey, func() class { return w.addClass(format.Tansu, "weak table", 0) }).number
	}
	word := object.Start.Load()
	if word < lowest || word >= highest || word%8 != 0 || w.Heap.Has(word) || w.classes.numbers.Find(word) == nil && w.moduleAt(word) == nil {
		return 0
	}
	// A list of classes starts with one too, but seldom has its size.
	if found := w.remember(word, func() class { return w.identify(word) }); found.size == 0 || found.size <= object.Size && object.Size < 2*found.size+64 {
		return found.number
	}
	return 0
}

func (w *Writer) remember(key sys.Addr, find func() class) class {
	if known := w.classes.numbers.Find(key); known != nil {
		return *known
	}
	if !w.classes.numbers.Add(key, class{}) {
		return class{}
	}
	found := find()
	*w.classes.numbers.Find(key) = found
	return found
}

func (w *Writer) addClass(language format.Language, name string, size sys.Size) class {
	w.record(format.Class, uint64(language))
	w.text(name)
	w.classes.count++
	return class{w.classes.count, size}
}

func (w *Writer) identify(word sys.Addr) class {
	type pascalTable struct{ size, negatedSize, _, name sys.Addr }
	type objcClass struct{ meta, _, name, _, info, size sys.Addr }
	type cxxPrefix struct{ offsetToTop, typeInfo sys.Addr }
	type cxxTypeInfo struct{ table, name sys.Addr }
	const isClass, isMetaclass = 1, 2
	peeker := w.Roots.Peeker()

	if table, _ := sys.PeekValue[pascalTable](peeker, word); int(table.size) > 0 && table.size == -table.negatedSize {
		counted := w.scratch[:peeker.Peek(w.scratch[:256], table.name)]
		if len(counted) > 0 && int(counted[0]) < len(counted) && isName(sys.Text(counted[1:][:counted[0]])) {
			return w.addClass(format.Pascal, sys.Text(counted[1:][:counted[0]]), sys.Size(table.size))
		}
	}
	if c, _ := sys.PeekValue[objcClass](peeker, word); c.info&(isClass|isMetaclass) == isClass && w.moduleAt(c.meta) != nil {
		if meta, _ := sys.PeekValue[objcClass](peeker, c.meta); meta.info&(isClass|isMetaclass) == isMetaclass && isName(w.peekText(c.name)) {
			return w.addClass(format.ObjectiveC, w.peekText(c.name), sys.Size(c.size))
		}
	}
	if prefix, _ := sys.PeekValue[cxxPrefix](peeker, word.Minus(sys.SizeOf[cxxPrefix]())); prefix.offsetToTop == 0 && w.moduleAt(prefix.typeInfo) != nil {
		info, _ := sys.PeekValue[cxxTypeInfo](peeker, prefix.typeInfo)
		// A star marks a name that is local to its file.
		if name := strings.TrimPrefix(w.peekText(info.name), "*"); w.moduleAt(info.table) != nil && isName(name) && strings.IndexByte("123456789NSZ", name[0]) >= 0 {
			return w.addClass(format.CPlusPlus, name, 0)
		}
	}
	return class{}
}

func isName(text string) bool {
	for i := range len(text) {
		if text[i] <= ' ' {
			return false
		}
	}
	return text != ""
}
