package analysis

import (
	"cmp"
	"fmt"
	"slices"

	"tansu/cmd/internal/snapshot"
	"tansu/cmd/internal/symbols"
	"tansu/internal/snapshot/format"
)

// A RootID is an index in Heap.Roots.
type RootID uint32

// A Root is something outside the heap that keeps objects: a variable, a stack frame, or a whole area.
type Root struct {
	// Name is like "global cache", or "stack of thread 12 (worker) in serve".
	Name string
	Sort format.RootSort
	// Start is the variable's address, or 0 if it is no variable.
	Start snapshot.Address
	Words []snapshot.Root

	// lasting is the name without what differs from run to run, such as a thread's ID.
	lasting string
	rank    rank
	thread  *snapshot.Thread
	calls   *symbols.CallChain // for a stack
}

// A rank orders roots by how long they are likely to last. An outer frame outlasts an inner one.
type rank struct{ class, depth int }

func (a rank) compare(b rank) int { return cmp.Or(a.class-b.class, a.depth-b.depth) }

// rankClasses is by sort. A global that the client also added as a range ranks as a global.
var rankClasses = [...]int{
	format.StaticData: 0, format.ThreadLocals: 1, format.AddedRange: 2,
	format.Uncollectable: 3, format.Pinned: 3, format.Kernel: 3, format.Finalizing: 4, format.Pushed: 5,
	format.Fiber: 6, format.Stack: 7, format.Registers: 8, format.Mapping: 9,
}

var areaNames = [...]string{
	format.StaticData: "static data", format.Stack: "stack", format.Registers: "registers",
	format.ThreadLocals: "thread-local storage", format.AddedRange: "added range", format.Pushed: "range from a root hook",
	format.Fiber: "fiber's stack", format.Mapping: "mapping", format.Uncollectable: "uncollectable objects",
	format.Finalizing: "finalizers", format.Pinned: "pinned objects", format.Kernel: "pointers given to the kernel",
}

// A rootKey is the same for all the words of one root.
type rootKey struct {
	sort     format.RootSort
	thread   uint64
	start    snapshot.Address // of the variable or area
	variable string
	frame    symbols.StackFrame
}

type rootNamer struct {
	table   *symbols.Table
	threads map[uint64]*snapshot.Thread
	chains  map[*snapshot.Thread]*symbols.CallChain
	index   map[rootKey]int
	roots   []Root
}

func nameRoots(s *snapshot.Snapshot, table *symbols.Table) []Root {
	n := rootNamer{table, map[uint64]*snapshot.Thread{}, map[*snapshot.Thread]*symbols.CallChain{}, map[rootKey]int{}, nil}
	for i := range s.Threads {
		n.threads[s.Threads[i].ID] = &s.Threads[i]
	}
	for i := range s.Areas {
		n.addArea(&s.Areas[i])
	}
	slices.SortStableFunc(n.roots, func(a, b Root) int { return a.rank.compare(b.rank) })
	return n.roots
}

func (n *rootNamer) addArea(area *snapshot.Area) {
	thread := n.threads[area.Thread]
	if thread == nil {
		thread = &snapshot.Thread{ID: area.Thread}
		n.threads[area.Thread] = thread
	}
	if n.chains[thread] == nil {
		n.chains[thread] = n.table.CallChain(thread)
	}
	for words := area.Roots; len(words) > 0; {
		key, length := n.keyOf(area, thread, words)
		i, known := n.index[key]
		if !known {
			i, n.index[key] = len(n.roots), len(n.roots)
			n.roots = append(n.roots, n.newRoot(key, area, thread))
		}
		if root := &n.roots[i]; root.Words == nil {
			root.Words = words[:length:length]
		} else {
			root.Words = append(root.Words, words[:length]...)
		}
		words = words[length:]
	}
}

// keyOf returns the root of the first word, and how many words in a row are known to share it.
func (n *rootNamer) keyOf(area *snapshot.Area, thread *snapshot.Thread, words []snapshot.Root) (rootKey, int) {
	key, word := rootKey{sort: area.Sort, thread: area.Thread}, words[0].Word
	if area.Sort == format.ThreadLocals && word >= area.Start && isAmongFrames(thread, word) {
		key.sort = format.Stack
	}
	switch key.sort {
	case format.StaticData, format.AddedRange, format.Pushed:
		if symbol, found := n.table.Symbol(word); found {
			return rootKey{sort: format.StaticData, start: symbol.Start, variable: symbol.Name}, 1
		}
		if area.Sort == format.StaticData {
			return rootKey{sort: format.StaticData, start: word, variable: n.table.Offset(word)}, n.tableLength(words)
		}
		key.start = area.Start
		return key, 1
	case format.ThreadLocals:
		if symbol, found := n.table.ThreadLocal(thread, word); found {
			key.start, key.variable = symbol.Start, symbol.Name
		}
		return key, 1
	case format.Stack:
		key.frame = n.chains[thread].FrameOf(word)
		return key, 1
	case format.Fiber, format.Mapping:
		key.start = area.Start
	}
	return key, len(words)
}

// isAmongFrames is for a thread's static area, whose size the library rounds up into the stack below it.
func isAmongFrames(thread *snapshot.Thread, word snapshot.Address) bool {
	if len(thread.Returns) == 0 {
		return false
	}
	outermost := thread.Returns[len(thread.Returns)-1].Slot
	return word < outermost && outermost < thread.Pointer
}

// tableLength is for stripped data, where each word is a root, unless it starts a long run that must be an array.
func (n *rootNamer) tableLength(words []snapshot.Root) int {
	const widestElement, shortestTable = 64, 32
	length := 1
	for ; length < len(words) && words[length].Word-words[length-1].Word <= widestElement; length++ {
		if _, named := n.table.Symbol(words[length].Word); named {
			break
		}
	}
	if length < shortestTable {
		return 1
	}
	return length
}

func (n *rootNamer) newRoot(key rootKey, area *snapshot.Area, thread *snapshot.Thread) Root {
	root := Root{Sort: key.sort, rank: rank{rankClasses[key.sort], key.frame.Depth}, thread: thread}
	what, where, function := areaNames[key.sort], "", ""
	switch {
	case key.variable != "" && key.sort == format.ThreadLocals:
		what, root.Start = "thread-local "+key.variable, key.start
	case key.variable != "":
		what, root.Start = "global "+key.variable, key.start
	case key.start != 0:
		where = fmt.Sprintf(" %v-%v", area.Start, area.End)
	}
	if key.thread != 0 {
		if where += fmt.Sprintf(" of thread %d", thread.ID); thread.Name != "" {
			where += " (" + thread.Name + ")"
		}
	}
	if key.sort == format.Stack {
		root.calls = n.chains[thread]
	}
	if key.frame.Function != "" {
		function = " in " + key.frame.Function
	}
	root.Name, root.lasting = what+where+function, what+function
	return root
}
