package dirty

import (
	"bytes"
	"unsafe"

	"tansu/internal/sys"
)

// Confirm implements Tracker. The kernel writes to pinned pages, such as io_uring's fixed buffers, unseen.
func (k *Kernel) Confirm() bool {
	return k.fileSays("/proc/thread-self/status\x00", "VmPin:", " 0 kB") && (!k.Privileged || !k.ringMayHaveBuffers())
}

// fileSays reports whether a file has a line with that start and that end.
func (k *Kernel) fileSays(path, start, end string) bool {
	file := sys.Open(path)
	text := k.scratch.text[:max(file.ReadAt(k.scratch.text[:], 0), 0)]
	file.Close()
	for length := bytes.IndexByte(text, '\n'); length >= 0; length = bytes.IndexByte(text, '\n') {
		if length >= len(start)+len(end) && string(text[:len(start)]) == start {
			return string(text[length-len(end):length]) == end
		}
		text = text[length+1:]
	}
	return false
}

// ringHasNoBuffers is false of a ring whose descriptor is not found.
func (k *Kernel) ringHasNoBuffers(inode uint64) bool {
	const searched = 256
	for file := range sys.File(searched) {
		if file.Identity().Inode == inode {
			return k.fileSays(new(sys.Line).Text("/proc/thread-self/fdinfo/").Int(int(file)).String(), "UserBufs:", "\t0")
		}
	}
	return false
}

// mappingQuery is the kernel's struct procmap_query.
type mappingQuery struct {
	size, flags uint64
	from        sys.Addr
	found       sys.Range
	_           [3]uint64
	inode, _    uint64
	nameSize, _ uint32
	name, _     sys.Addr
}

// ringMayHaveBuffers looks at each io_uring that the process has mapped. A kernel that is
// too old to be asked counts the pins of every ring in the status file.
func (k *Kernel) ringMayHaveBuffers() bool {
	const request, shared, orNext, ring = 0xc0686611, 0x08, 0x10, "anon_inode:[io_uring]"
	maps := sys.Open("/proc/thread-self/maps\x00")
	found := maps < 0
	for from := sys.Addr(0); !found; {
		query := mappingQuery{
			size: uint64(sys.SizeOf[mappingQuery]()), flags: shared | orNext, from: from,
			nameSize: uint32(len(k.scratch.text)), name: sys.AddrOf(&k.scratch.text),
		}
		if maps.Control(request, unsafe.Pointer(&query)) < 0 {
			break
		}
		found, from = query.nameSize > 0 && query.name.CString() == ring && !k.ringHasNoBuffers(query.inode), query.found.End
	}
	maps.Close()
	return found
}
