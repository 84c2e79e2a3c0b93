package dialect

import (
	"bytes"
	"cmp"
	"debug/elf"
	"encoding/binary"
	"fmt"
	"os"
	"slices"
)

const wordSize = 8

// A symbol is a function or a variable of the library.
type symbol struct {
	name       string
	start, end uint64
	isFunction bool
}

// An image is the library as the loader would lay it out at address zero.
type image struct {
	contents []byte
	segments []*elf.Prog
	symbols  []*symbol         // by address
	pointers map[uint64]uint64 // from each relocated word to its value

	goTextStart, goTextEnd uint64
}

func loadImage(path string) (*image, error) {
	contents, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	file, err := elf.NewFile(bytes.NewReader(contents))
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	m := &image{contents: contents, segments: file.Progs, pointers: map[uint64]uint64{}}
	if err := m.readSymbols(file); err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	if err := m.readRelocations(file); err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return m, nil
}

func (m *image) readSymbols(file *elf.File) error {
	table, err := file.Symbols()
	if err != nil {
		return err
	}
	for _, s := range table {
		kind := elf.ST_TYPE(s.Info)
		switch {
		case s.Name == "runtime.text":
			m.goTextStart = s.Value
		case s.Name == "runtime.etext":
			m.goTextEnd = s.Value
		case s.Size > 0 && (kind == elf.STT_FUNC || kind == elf.STT_OBJECT):
			m.symbols = append(m.symbols, &symbol{s.Name, s.Value, s.Value + s.Size, kind == elf.STT_FUNC})
		}
	}
	if m.goTextStart == 0 || m.goTextEnd == 0 {
		return fmt.Errorf("no runtime.text and runtime.etext to tell Go from C")
	}
	slices.SortStableFunc(m.symbols, func(a, b *symbol) int { return cmp.Compare(a.start, b.start) })
	return nil
}

func (m *image) readRelocations(file *elf.File) error {
	const packedRelocations elf.SectionType = 19 // SHT_RELR
	for _, section := range file.Sections {
		var err error
		switch section.Type {
		case elf.SHT_RELA: //nolint:misspell // ELF spells it so
			entries := make([]elf.Rela64, section.Size/section.Entsize)
			err = binary.Read(section.Open(), file.ByteOrder, entries)
			for _, e := range entries {
				if elf.R_X86_64(elf.R_TYPE64(e.Info)) == elf.R_X86_64_RELATIVE {
					m.pointers[e.Off] = uint64(e.Addend)
				}
			}
		case packedRelocations:
			entries := make([]uint64, section.Size/wordSize)
			err = binary.Read(section.Open(), file.ByteOrder, entries)
			m.unpackRelocations(entries)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// unpackRelocations reads RELR: an even entry is an address, and an odd one a bitmap of the next 63 words.
func (m *image) unpackRelocations(entries []uint64) {
	var next uint64
	for _, entry := range entries {
		bitmap, words := entry>>1, uint64(63)
		if entry&1 == 0 {
			next, bitmap, words = entry, 1, 1
		}
		for i := range words {
			if address := next + i*wordSize; bitmap>>i&1 != 0 {
				m.pointers[address] = binary.LittleEndian.Uint64(m.bytesAt(address, address+wordSize))
			}
		}
		next += words * wordSize
	}
}

func (m *image) bytesAt(start, end uint64) []byte {
	for _, s := range m.segments {
		if s.Type == elf.PT_LOAD && s.Vaddr <= start && end <= s.Vaddr+s.Filesz {
			return m.contents[s.Off+start-s.Vaddr:][:end-start]
		}
	}
	panic(fmt.Sprintf("addresses %#x to %#x are not in the file", start, end))
}

// symbolAt returns the symbol that holds the address, or nil.
func (m *image) symbolAt(address uint64) *symbol {
	i, exact := slices.BinarySearchFunc(m.symbols, address, func(s *symbol, a uint64) int { return cmp.Compare(s.start, a) })
	if !exact {
		i--
	}
	if i < 0 || address >= m.symbols[i].end {
		return nil
	}
	return m.symbols[i]
}

func (m *image) isGoFunction(s *symbol) bool {
	return s.isFunction && m.goTextStart <= s.start && s.start < m.goTextEnd
}
