package symbols

import (
	"slices"
	"sort"
	"strings"

	"tansu/cmd/internal/snapshot"
)

// A CallChain is a thread's active calls, picked from the words on its stack that look like return addresses.
//
// A frame that is not fully written still holds the return addresses of earlier calls. To pass over
// those, the chain is followed from the outside in: after a direct call, the next return address is
// the nearest one in the function that was called. After an indirect call or a tail call it is the
// nearest one that is plausible.
type CallChain struct {
	table *Table
	// words are the thread's Returns, after one that stands for its program counter.
	words   []snapshot.Return
	stale   []bool
	genuine []int // indices in words, rising
}

const noCallee = -1

// CallChain works out a thread's.
func (t *Table) CallChain(thread *snapshot.Thread) *CallChain {
	c := &CallChain{table: t}
	if thread.ProgramCounter != 0 {
		c.words = append(c.words, snapshot.Return{Value: thread.ProgramCounter + 1})
	}
	for _, word := range thread.Returns {
		if word.Slot >= thread.Stack {
			c.words = append(c.words, word)
		}
	}
	callees := c.callees()
	c.stale = slices.Repeat([]bool{true}, len(c.words))
	for i := len(c.words) - 1; i >= 0; {
		// Tansu's frames hold their caller's registers, so they count as part of its frame.
		if c.stale[i] = false; c.table.describe(c.words[i].Value).ownsFrame {
			c.genuine = append(c.genuine, i)
		}
		if callees[i] != noCallee {
			i = callees[i]
			continue
		}
		caller := c.words[i]
		next := i - 1
		for next > 0 && !c.plausible(caller, c.words[next], callees[next]) {
			next--
		}
		i = next
	}
	slices.Reverse(c.genuine)
	return c
}

// callees finds, for each word, the nearest one below it that is in the function that it called.
func (c *CallChain) callees() []int {
	callees, latest := make([]int, len(c.words)), map[snapshot.Address]int{}
	for i, word := range c.words {
		callees[i] = noCallee
		if callee, found := latest[word.Target]; found && !c.isIndirect(word) {
			callees[i] = callee
		}
		if symbol, found := c.table.Symbol(word.Value - 1); found {
			latest[symbol.Start] = i
		}
	}
	return callees
}

func (c *CallChain) isStub(word snapshot.Return) bool {
	symbol, _ := c.table.Symbol(word.Target)
	return symbol.Name == stubs
}

func (c *CallChain) isIndirect(word snapshot.Return) bool { return word.Target == 0 || c.isStub(word) }

// plausible says whether a word may be in the function that caller called, which is unknown.
func (c *CallChain) plausible(caller, word snapshot.Return, callee int) bool {
	const frameAlignment = 16
	module := c.table.Module(word.Value)
	switch {
	case word.Slot%frameAlignment != 8:
		return false // a copy, since a call pushes its return address on an aligned stack
	case module != nil && strings.HasPrefix(c.table.moduleName(module), "ld-linux"):
		return false // left by start-up or by lazy binding
	case c.isStub(caller) && module == c.table.Module(caller.Value) && module.Path == c.table.snapshot.Process.Program:
		return false // a program reaches its own functions without a stub
	}
	_, checkable := c.table.Symbol(word.Target)
	return callee != noCallee || c.isIndirect(word) || !checkable
}

// A StackFrame is the part of a stack that one call uses.
type StackFrame struct {
	// Function is "" if it is unknown.
	Function string
	// Depth is 0 for the outermost frame.
	Depth int
}

// FrameOf returns the frame that holds a slot: that of the nearest genuine return address below it.
func (c *CallChain) FrameOf(slot snapshot.Address) StackFrame {
	above := sort.Search(len(c.genuine), func(i int) bool { return c.words[c.genuine[i]].Slot > slot })
	if len(c.genuine) == 0 {
		return StackFrame{}
	}
	above = max(above, 1)
	return StackFrame{c.table.function(c.words[c.genuine[above-1]].Value), len(c.genuine) - above}
}

// AmongLeftovers says whether a slot lies between two stale return addresses, in a part of its frame
// that the function may never have written.
func (c *CallChain) AmongLeftovers(slot snapshot.Address) bool {
	above := sort.Search(len(c.words), func(i int) bool { return c.words[i].Slot > slot })
	return above > 0 && above < len(c.words) && c.stale[above-1] && c.stale[above]
}
