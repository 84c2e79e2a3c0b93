package dialect

import (
	"bytes"
	"fmt"
	"regexp"

	"golang.org/x/arch/x86/x86asm"
)

// floatingPoint matches the instructions that can trap. Go uses vector moves and logic to copy and clear memory.
var floatingPoint = regexp.MustCompile(
	`^V?(ADD|SUB|MUL|DIV|SQRT|MIN|MAX|ROUND|CMP|U?COMI|HADD|HSUB|ADDSUB|DP)[SP][SD]|^V?CVT|^VFN?M|^FI?(ADD|SUB|MUL|DIV|SQRT|U?COM)`)

// vzeroupper has no operand byte, but the decoder reads one.
var vzeroupper = []byte{0xc5, 0xf8, 0x77}

// A body is what the rules need to know of a function's instructions.
type body struct {
	references    []uint64 // the addresses outside it that it calls, jumps to, loads or takes
	floatingPoint string   // one such instruction, if there is any
}

// decode fails unless the instructions tile the function and its jumps land on them:
// a decoder that had lost its place would hide calls.
func decode(f *symbol, code []byte) (body, error) {
	var b body
	var jumps []uint64
	starts := map[uint64]bool{}
	for pc := f.start; pc < f.end; {
		starts[pc] = true
		rest := code[pc-f.start:]
		if bytes.HasPrefix(rest, vzeroupper) {
			pc += uint64(len(vzeroupper))
			continue
		}
		instruction, err := x86asm.Decode(rest, 64)
		if err != nil || instruction.Op == 0 || instruction.Len > len(rest) {
			return b, fmt.Errorf("cannot decode % x at +%#x", rest[:min(len(rest), 8)], pc-f.start)
		}
		pc += uint64(instruction.Len)
		if floatingPoint.MatchString(instruction.Op.String()) {
			b.floatingPoint = instruction.Op.String()
		}
		if address, ok := target(instruction, pc); ok && f.start <= address && address < f.end {
			jumps = append(jumps, address)
		} else if ok {
			b.references = append(b.references, address)
		}
	}
	for _, address := range jumps {
		if !starts[address] {
			return b, fmt.Errorf("cannot decode it: a jump to +%#x lands inside an instruction", address-f.start)
		}
	}
	return b, nil
}

// target returns the address that an instruction names relative to the next one.
func target(instruction x86asm.Inst, next uint64) (uint64, bool) {
	for _, argument := range instruction.Args {
		switch a := argument.(type) {
		case x86asm.Rel:
			return next + uint64(a), true
		case x86asm.Mem:
			if a.Base == x86asm.RIP {
				return next + uint64(int32(a.Disp)), true
			}
		}
	}
	return 0, false
}
