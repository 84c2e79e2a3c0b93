package symbols

import (
	"bytes"
	"cmp"
	"debug/elf"
	"encoding/binary"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"tansu/cmd/internal/snapshot"
)

const debugFolder = "/usr/lib/debug"

// stubs names the sections through which a module calls other modules.
const stubs = "(stubs)"

// A moduleFile is what a module's ELF files say. Its addresses are the file's, without the bias.
type moduleFile struct {
	files        []*elf.File // the module, and then any separate debug file
	symbols      []snapshot.Symbol
	threadLocals []snapshot.Symbol
	source       *source // nil until it is needed
}

var errRebuilt = errors.New("it has changed since the snapshot")

// openModule looks under root, which is "" or a process's view such as /proc/PID/root.
func openModule(s *snapshot.Snapshot, module *snapshot.Module, root string, withDebugFile bool) (*moduleFile, error) {
	m := &moduleFile{}
	own, err := openOwn(s, module, root)
	if err == nil {
		m.files = append(m.files, own)
	}
	if own == nil || withDebugFile && own.Section(".debug_info") == nil {
		if separate := openDebug(module, own, root); separate != nil {
			m.files = append(m.files, separate)
		}
	}
	if len(m.files) == 0 {
		return nil, err
	}
	for _, file := range m.files {
		m.addSymbols(file)
	}
	m.symbols, m.threadLocals = sortSymbols(m.symbols), sortSymbols(m.threadLocals)
	m.addUnnamedFunctions(m.files[0])
	return m, nil
}

func (m *moduleFile) close() {
	for _, file := range m.files {
		file.Close()
	}
}

// openELF refuses pipes and devices, since the path comes from a snapshot.
func openELF(path string) (*elf.File, fs.FileInfo, error) {
	info, err := os.Stat(path)
	if err != nil {
		return nil, nil, errors.Unwrap(err)
	}
	if !info.Mode().IsRegular() {
		return nil, nil, errors.New("it is not a regular file")
	}
	file, err := elf.Open(path)
	return file, info, err
}

// openOwn falls back on the process itself, which holds on to a program that has been rebuilt or upgraded.
func openOwn(s *snapshot.Snapshot, module *snapshot.Module, root string) (*elf.File, error) {
	file, err := openUnchanged(s, module, root+module.Path)
	if err != nil && module.Path == s.Process.Program && module.BuildID != "" {
		process := cmp.Or(strings.TrimSuffix(root, "/root"), fmt.Sprint("/proc/", s.Process.ID))
		if running, _ := openUnchanged(s, module, process+"/exe"); running != nil {
			return running, nil
		}
	}
	return file, err
}

func openUnchanged(s *snapshot.Snapshot, module *snapshot.Module, path string) (*elf.File, error) {
	file, info, err := openELF(path)
	if err != nil {
		return nil, err
	}
	// Free Pascal, for one, gives no build ID. The file's age is then all there is to go by.
	if buildID(file) != module.BuildID || module.BuildID == "" && info.ModTime().UnixMilli() > s.Process.Time.UnixMilli() {
		file.Close()
		return nil, errRebuilt
	}
	return file, nil
}

// openDebug looks where GDB does: by build ID, and by the name in .gnu_debuglink.
func openDebug(module *snapshot.Module, own *elf.File, root string) *elf.File {
	if len(module.BuildID) < 2 {
		return nil
	}
	paths := []string{fmt.Sprintf("%s/.build-id/%x/%x.debug", debugFolder, module.BuildID[:1], module.BuildID[1:])}
	if own != nil {
		if link, _, _ := bytes.Cut(sectionData(own, ".gnu_debuglink"), []byte{0}); len(link) > 0 {
			folder := filepath.Dir(module.Path)
			for _, place := range []string{folder, folder + "/.debug", debugFolder + folder} {
				paths = append(paths, filepath.Join(place, string(link)))
			}
		}
	}
	for _, path := range paths {
		for _, root := range slices.Compact([]string{root, ""}) {
			if file, _, err := openELF(root + path); err == nil {
				if buildID(file) == module.BuildID {
					return file
				}
				file.Close()
			}
		}
	}
	return nil
}

func sectionData(file *elf.File, name string) []byte {
	if section := file.Section(name); section != nil {
		data, _ := section.Data()
		return data
	}
	return nil
}

// buildID returns the bytes of the GNU build ID, or "". Like the library, it reads the segments.
func buildID(file *elf.File) string {
	const headSize, gnuBuildID = 12, 3
	for _, segment := range file.Progs {
		if segment.Type != elf.PT_NOTE {
			continue
		}
		align := min(max(segment.Align, 4), 8)
		roundUp := func(n uint64) uint64 { return (n + align - 1) / align * align }
		notes, _ := io.ReadAll(segment.Open())
		for len(notes) >= headSize {
			word := func(i int) uint64 { return uint64(binary.LittleEndian.Uint32(notes[4*i:])) }
			start := roundUp(headSize + word(0))
			end := start + word(1)
			if end > uint64(len(notes)) {
				break
			}
			if word(2) == gnuBuildID && string(notes[headSize:headSize+word(0)]) == "GNU\x00" {
				return string(notes[start:end])
			}
			notes = notes[min(roundUp(end), uint64(len(notes))):]
		}
	}
	return ""
}

// BuildID is a module's, as tools print it.
func BuildID(module *snapshot.Module) string { return hex.EncodeToString([]byte(module.BuildID)) }

func (m *moduleFile) addSymbols(file *elf.File) {
	static, _ := file.Symbols()
	dynamic, _ := file.DynamicSymbols()
	// The linker cuts a dynamic symbol's name at an @, which Crystal puts in those of inherited methods.
	named := map[uint64]bool{}
	for _, entry := range static {
		named[entry.Value] = named[entry.Value] || entry.Size > 0
	}
	dynamic = slices.DeleteFunc(dynamic, func(entry elf.Symbol) bool { return named[entry.Value] })
	for _, entry := range slices.Concat(static, dynamic) {
		if entry.Section == elf.SHN_UNDEF || entry.Size == 0 || entry.Name == "" {
			continue
		}
		symbol := snapshot.Symbol{Start: snapshot.Address(entry.Value), Size: snapshot.Size(entry.Size), Name: entry.Name}
		if elf.ST_TYPE(entry.Info) == elf.STT_TLS {
			m.threadLocals = append(m.threadLocals, symbol)
		} else {
			m.symbols = append(m.symbols, symbol)
		}
	}
	for _, section := range file.Sections {
		if strings.HasPrefix(section.Name, ".plt") {
			m.symbols = append(m.symbols, snapshot.Symbol{Start: snapshot.Address(section.Addr), Size: snapshot.Size(section.Size), Name: stubs})
		}
	}
}

// addUnnamedFunctions takes the bounds of stripped functions from the unwinder's index, for following call chains.
func (m *moduleFile) addUnnamedFunctions(file *elf.File) {
	// Every linker writes this version and these encodings, and then two words and a sorted table of pairs.
	const head, headSize, entrySize = "\x01\x1b\x03\x3b", 12, 8
	const section = ".eh_frame_hdr"
	index, named := sectionData(file, section), m.symbols
	if !bytes.HasPrefix(index, []byte(head)) {
		return
	}
	startAt := func(offset int) snapshot.Address {
		return snapshot.Address(file.Section(section).Addr) + snapshot.Address(int32(binary.LittleEndian.Uint32(index[offset:])))
	}
	for offset := headSize; offset+2*entrySize <= len(index); offset += entrySize {
		start, next := startAt(offset), startAt(offset+entrySize)
		if _, found := symbolAt(named, start); !found && start < next {
			m.symbols = append(m.symbols, snapshot.Symbol{Start: start, Size: snapshot.Size(next - start)})
		}
	}
	m.symbols = sortSymbols(m.symbols)
}

// sortSymbols keeps one symbol for each start: the largest, and among aliases the plainest.
func sortSymbols(symbols []snapshot.Symbol) []snapshot.Symbol {
	underscores := func(s snapshot.Symbol) int { return len(s.Name) - len(strings.TrimLeft(s.Name, "_")) }
	slices.SortFunc(symbols, func(a, b snapshot.Symbol) int {
		if a.Start != b.Start {
			return cmp.Compare(a.Start, b.Start)
		}
		return cmp.Or(cmp.Compare(b.Size, a.Size), underscores(a)-underscores(b), len(a.Name)-len(b.Name), cmp.Compare(a.Name, b.Name))
	})
	return slices.CompactFunc(symbols, func(a, b snapshot.Symbol) bool { return a.Start == b.Start })
}

// symbolAt searches what sortSymbols gave.
func symbolAt(symbols []snapshot.Symbol, address snapshot.Address) (snapshot.Symbol, bool) {
	i, exact := slices.BinarySearchFunc(symbols, address, func(s snapshot.Symbol, a snapshot.Address) int { return cmp.Compare(s.Start, a) })
	if !exact {
		i--
	}
	if i < 0 || snapshot.Size(address-symbols[i].Start) >= symbols[i].Size {
		return snapshot.Symbol{}, false
	}
	return symbols[i], true
}
