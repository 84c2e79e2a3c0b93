// Package snapshot writes what package format defines, from inside the library.
//
// Methods need the collector's lock, and all that read the heap or the roots need the world stopped.
package snapshot

import (
	"encoding/binary"
	"syscall"

	"tansu/internal/snapshot/format"
	"tansu/internal/sys"
)

const (
	frameHeader = 8
	payloadSize = 60 << 10
)

// An output frames records. After a failure it drops them.
type output struct {
	to       sys.Sink
	failure  syscall.Errno
	checksum uint32
	length   int
	// frame has room for one more number past a full payload.
	frame [frameHeader + payloadSize + binary.MaxVarintLen64]byte
}

func (o *output) begin(to sys.Sink) {
	o.to, o.checksum, o.length = to, 0, frameHeader
	start := o.frame[:len(format.Magic)+4]
	binary.LittleEndian.PutUint32(start[copy(start, format.Magic):], format.Version)
	o.failure = o.to.Send(start)
}

// end returns the first failure, or 0.
func (o *output) end() syscall.Errno {
	if o.length > frameHeader {
		o.flush()
	}
	o.flush()
	return o.failure
}

func (o *output) flush() {
	payload := o.frame[frameHeader:o.length]
	o.checksum = sys.CRC32C(o.checksum, payload)
	binary.LittleEndian.PutUint32(o.frame[:], uint32(len(payload)))
	binary.LittleEndian.PutUint32(o.frame[4:], o.checksum)
	if o.failure == 0 {
		o.failure = o.to.Send(o.frame[:o.length])
	}
	o.length = frameHeader
}

func (o *output) number(n uint64) {
	if o.length += binary.PutUvarint(o.frame[o.length:], n); o.length >= frameHeader+payloadSize {
		o.flush()
	}
}

func (o *output) signed(n int64) { o.number(uint64(n<<1 ^ n>>63)) }

func (o *output) record(tag format.Tag, numbers ...uint64) {
	o.number(uint64(tag))
	for _, n := range numbers {
		o.number(n)
	}
}

func (o *output) text(text string) {
	text = text[:min(len(text), format.MaxText)]
	if o.number(uint64(len(text))); o.length+len(text) >= frameHeader+payloadSize {
		o.flush()
	}
	o.length += copy(o.frame[o.length:], text)
}
