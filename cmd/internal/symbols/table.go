// Package symbols names what a snapshot mentions: globals, thread-locals, functions, lines and classes.
//
// Resolve reads the modules' ELF files into the snapshot's Names, and a Table looks only at those.
// So a file that has its names reads the same as one whose modules are at hand.
package symbols

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"sort"
	"strings"

	"tansu/cmd/internal/snapshot"
	"tansu/cmd/internal/terminal"
)

// A Table answers questions about one snapshot's addresses.
type Table struct {
	snapshot     *snapshot.Snapshot
	modules      moduleList
	symbols      []snapshot.Symbol
	threadLocals []snapshot.Symbol // by offset from the thread pointer, which wraps round
	lines        map[snapshot.Address][]snapshot.Line
	described    map[snapshot.Address]description
	opened       map[*snapshot.Module]*moduleFile // for NumberAt
}

// NewTable first resolves the snapshot's names from this machine's files, if it has none.
func NewTable(s *snapshot.Snapshot, progress *terminal.Progress) *Table {
	Resolve(s, "", progress)
	t := &Table{
		snapshot:  s,
		modules:   sortedModules(s),
		symbols:   sortSymbols(slices.Clone(s.Names.Symbols)),
		lines:     map[snapshot.Address][]snapshot.Line{},
		described: map[snapshot.Address]description{},
		opened:    map[*snapshot.Module]*moduleFile{},
	}
	for _, symbol := range s.Names.ThreadLocals {
		symbol.Start = -symbol.Start
		t.threadLocals = append(t.threadLocals, symbol)
	}
	t.threadLocals = sortSymbols(t.threadLocals)
	for _, line := range s.Names.Lines {
		if len(t.lines[line.Code]) < mostFrames {
			t.lines[line.Code] = append(t.lines[line.Code], line)
		}
	}
	return t
}

// Module returns the module that holds an address, or nil.
func (t *Table) Module(address snapshot.Address) *snapshot.Module { return t.modules.at(address) }

// Symbol returns the variable or function that holds an address.
func (t *Table) Symbol(address snapshot.Address) (snapshot.Symbol, bool) {
	return symbolAt(t.symbols, address)
}

// ThreadLocal returns the thread's variable that holds a word, with its address in that thread.
func (t *Table) ThreadLocal(thread *snapshot.Thread, word snapshot.Address) (snapshot.Symbol, bool) {
	symbol, found := symbolAt(t.threadLocals, word-thread.Pointer)
	symbol.Start += thread.Pointer
	return symbol, found
}

// Offset gives an address as "libfoo.so+0x1a2b", which is the address that its file knows it by.
func (t *Table) Offset(address snapshot.Address) string {
	if module := t.Module(address); module != nil {
		return fmt.Sprintf("%s+%v", t.moduleName(module), address-module.Bias)
	}
	return address.String()
}

func (t *Table) moduleName(module *snapshot.Module) string {
	return strings.TrimSuffix(filepath.Base(module.Path), " (deleted)")
}

type moduleList []*snapshot.Module

func sortedModules(s *snapshot.Snapshot) moduleList {
	modules := make(moduleList, len(s.Modules))
	for i := range modules {
		modules[i] = &s.Modules[i]
	}
	slices.SortFunc(modules, func(a, b *snapshot.Module) int { return cmp.Compare(a.Start, b.Start) })
	return modules
}

func (list moduleList) at(address snapshot.Address) *snapshot.Module {
	i := sort.Search(len(list), func(i int) bool { return list[i].Start > address }) - 1
	if i < 0 || address >= list[i].End {
		return nil
	}
	return list[i]
}

// A blockList has modules in the order of their thread-local blocks, down from the thread pointer.
type blockList []*snapshot.Module

func threadLocalBlocks(s *snapshot.Snapshot) blockList {
	modules := blockList(sortedModules(s))
	slices.SortFunc(modules, func(a, b *snapshot.Module) int { return cmp.Compare(a.ThreadLocals, b.ThreadLocals) })
	return modules
}

func (list blockList) below(distance snapshot.Size) *snapshot.Module {
	i := sort.Search(len(list), func(i int) bool { return list[i].ThreadLocals >= distance })
	if distance == 0 || i == len(list) {
		return nil
	}
	return list[i]
}
