package sys

// CallBefore reports whether the code before an address could be a call, and returns its target, or 0 if it is indirect.
func CallBefore(p Peeker, address Addr) (callee Addr, isCall bool) {
	const direct, indirect = 0xe8, 0xff
	code, _ := PeekValue[[8]byte](p, address-8)
	if code[3] == direct {
		return address + Addr(*At[int32](AddrOf(&code[4]))), true
	}
	for _, length := range [...]int{2, 3, 4, 6, 7} {
		if code[8-length] == indirect && code[9-length]>>3&7 == 2 {
			return 0, true
		}
	}
	return 0, false
}

// CRC32C continues a checksum. Go's own would need its runtime to choose the instruction.
func CRC32C(sum uint32, data []byte) uint32 { return ^crc32c(^sum, data) }

//go:noescape
func crc32c(state uint32, data []byte) uint32
