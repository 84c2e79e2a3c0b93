package symbols

import (
	"cmp"
	"fmt"
	"io"
	"maps"
	"path/filepath"
	"slices"

	"tansu/cmd/internal/snapshot"
	"tansu/cmd/internal/terminal"
	"tansu/internal/snapshot/format"
)

// Copy copies one snapshot from a stream, checking it and adding the names of all that it mentions.
// It reads the modules under root, which is "" or a process's view such as "/proc/123/root".
//
// The result has those names but, as with snapshot.Copy, no objects. A module that cannot be read
// gets a Notice.
func Copy(to io.Writer, from io.Reader, root string, progress *terminal.Progress) (*snapshot.Snapshot, error) {
	writer := snapshot.NewWriter(to)
	s, err := snapshot.Copy(writer, from, progress)
	if err != nil {
		return nil, err
	}
	known := len(s.Notices)
	if Resolve(s, root, progress) {
		writer.Names(s.Names)
	}
	for _, notice := range s.Notices[known:] {
		writer.Record(format.Notice).Text(notice)
	}
	return s, writer.Close()
}

// Resolve fills s.Names from the modules under root, as for Copy, unless the snapshot has names already.
// It reports whether it did.
func Resolve(s *snapshot.Snapshot, root string, progress *terminal.Progress) bool {
	if len(s.Names.Symbols)+len(s.Names.Lines)+len(s.Names.ThreadLocals) > 0 {
		return false
	}
	progress.Step("Naming", uint64(len(s.Modules)))
	wanted := wantedOf(s)
	for i := range s.Modules {
		progress.At(uint64(i))
		module := &s.Modules[i]
		if want := wanted[module]; want != nil && filepath.IsAbs(module.Path) {
			file, err := openModule(s, module, root, len(want.symbols) > 0 || !isGlibc(module))
			if err != nil {
				s.Notices = append(s.Notices, fmt.Sprintf("%s gives no names: %v", module.Path, err))
				continue
			}
			want.resolve(&s.Names, module, file)
			file.close()
		}
	}
	return true
}

// wants lists what a snapshot mentions of one module.
type wants struct {
	symbols, calls []snapshot.Address
	// threadLocals are offsets in the module's block.
	threadLocals []snapshot.Address
}

func wantedOf(s *snapshot.Snapshot) map[*snapshot.Module]*wants {
	modules, wanted := sortedModules(s), map[*snapshot.Module]*wants{}
	of := func(module *snapshot.Module) *wants {
		if wanted[module] == nil {
			wanted[module] = &wants{}
		}
		return wanted[module]
	}
	symbol := func(address snapshot.Address) {
		if module := modules.at(address); module != nil {
			of(module).symbols = append(of(module).symbols, address)
		}
	}
	pointers := map[uint64]snapshot.Address{}
	for _, thread := range s.Threads {
		pointers[thread.ID] = thread.Pointer
		symbol(thread.ProgramCounter)
		for _, call := range thread.Returns {
			symbol(call.Value - 1)
			symbol(call.Target)
		}
	}
	blocks := threadLocalBlocks(s)
	for _, area := range s.Areas {
		for _, root := range area.Roots {
			symbol(root.Word)
			if area.Sort != format.ThreadLocals {
				continue
			}
			below := snapshot.Size(pointers[area.Thread] - root.Word)
			if module := blocks.below(below); module != nil {
				of(module).threadLocals = append(of(module).threadLocals, snapshot.Address(module.ThreadLocals-below))
			}
		}
	}
	for _, site := range s.Sites {
		if module := modules.at(site.Return - 1); module != nil && !isTansu(module) {
			of(module).calls = append(of(module).calls, site.Return)
		}
	}
	return wanted
}

func (w *wants) codeAndSymbols() []snapshot.Address {
	all := slices.Clone(w.symbols)
	for _, call := range w.calls {
		all = append(all, call-1)
	}
	return all
}

func (w *wants) resolve(names *snapshot.Names, module *snapshot.Module, file *moduleFile) {
	for _, symbol := range covering(file.symbols, w.codeAndSymbols(), module.Bias) {
		symbol.Start += module.Bias
		names.Symbols = append(names.Symbols, symbol)
	}
	for _, symbol := range covering(file.threadLocals, w.threadLocals, 0) {
		symbol.Start = snapshot.Address(module.ThreadLocals) - symbol.Start
		names.ThreadLocals = append(names.ThreadLocals, symbol)
	}
	// Its debugging information takes longer to unpack than many programs run, and its frames never name a site.
	if isGlibc(module) {
		return
	}
	slices.Sort(w.calls)
	for _, call := range slices.Compact(w.calls) {
		code := call - 1 - module.Bias
		function, _ := symbolAt(file.symbols, code)
		for _, line := range file.dwarf().linesAt(uint64(code)) {
			line.Code, line.Function = call, cmp.Or(line.Function, readable(function.Name))
			names.Lines = append(names.Lines, line)
		}
	}
}

// covering returns, with readable names, the symbols that hold any of the addresses.
func covering(symbols []snapshot.Symbol, addresses []snapshot.Address, bias snapshot.Address) []snapshot.Symbol {
	found := map[snapshot.Symbol]bool{}
	for _, address := range addresses {
		if symbol, ok := symbolAt(symbols, address-bias); ok {
			found[symbol] = true
		}
	}
	result := sortSymbols(slices.Collect(maps.Keys(found)))
	for i := range result {
		result[i].Name = readable(result[i].Name)
	}
	return result
}
