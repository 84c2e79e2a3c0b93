// Command redirect patches Go's object file so that a panic, which could only crash without
// the runtime, jumps to a function that reports it. The linker cannot do this: calls within
// that file are already resolved.
//
// Usage: redirect FILE
package main

import (
	"bytes"
	"debug/elf"
	"encoding/binary"
	"fmt"
	"log"
	"os"
	"slices"
)

const reporter = "main.tansu_broken_invariant"

var redirected = []string{
	"runtime.gopanic", "runtime.panicBounds", "runtime.panicdivide", "runtime.panicshift",
	"runtime.panicunsafeslicelen", "runtime.panicunsafeslicenilptr", "runtime.mallocgc", "runtime.newobject",
}

func main() {
	log.SetFlags(0)
	if len(os.Args) != 2 {
		log.Fatal("usage: redirect FILE")
	}
	if err := redirect(os.Args[1]); err != nil {
		log.Fatalf("redirect %s: %v", os.Args[1], err)
	}
}

func redirect(path string) error {
	contents, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	file, err := elf.NewFile(bytes.NewReader(contents))
	if err != nil {
		return err
	}
	symbols, err := file.Symbols()
	if err != nil {
		return err
	}
	found := slices.IndexFunc(symbols, func(s elf.Symbol) bool { return s.Name == reporter })
	if found < 0 {
		return fmt.Errorf("there is no %s", reporter)
	}
	target := symbols[found]
	for _, symbol := range symbols {
		if slices.Contains(redirected, symbol.Name) && symbol.Section == target.Section {
			const jump, jumpSize = 0xe9, 5
			code := contents[file.Sections[symbol.Section].Offset+symbol.Value:]
			code[0] = jump
			binary.LittleEndian.PutUint32(code[1:], uint32(target.Value-symbol.Value-jumpSize))
		}
	}
	return os.WriteFile(path, contents, 0o644)
}
