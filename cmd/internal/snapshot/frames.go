package snapshot

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"strings"

	"tansu/cmd/internal/terminal"
	"tansu/internal/snapshot/format"
)

// What can be wrong with a file. The reader's errors wrap one of these, or are the source's own.
var (
	ErrEmpty       = errors.New("it is empty")
	ErrNotSnapshot = errors.New("it is not a Tansu snapshot")
	ErrNewer       = errors.New("it was written by a newer Tansu")
	ErrCutShort    = errors.New("it is cut short")
	ErrCorrupt     = errors.New("it is corrupt")
	ErrTooLarge    = errors.New("it is too large")
)

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

// A decoder takes fields from the checked payloads of frames. After its first error it gives only zeros.
type decoder struct {
	source   io.Reader
	copy     *Writer // is given each payload, if not nil
	progress *terminal.Progress
	frame    bytes.Buffer
	rest     []byte // of the frame
	position uint64 // in the file
	checksum uint32
	ended    bool
	err      error
}

func (d *decoder) fail(err error) {
	if d.err == nil {
		d.err, d.rest = err, nil
	}
}

func (d *decoder) corrupt(why string) { d.fail(fmt.Errorf("%w: %s", ErrCorrupt, why)) }

// take reads from the file itself, and returns fewer bytes only after an error.
func (d *decoder) take(length int) []byte {
	d.frame.Reset()
	n, err := io.CopyN(&d.frame, d.source, int64(length))
	d.position += uint64(n)
	if err == io.EOF {
		err = fmt.Errorf("%w, after %s", ErrCutShort, terminal.Counted(d.position, "byte"))
	}
	if err != nil {
		d.fail(err)
	}
	return d.frame.Bytes()
}

func (d *decoder) start() {
	head := d.take(len(format.Magic) + 4)
	switch {
	case len(head) == 0 && errors.Is(d.err, ErrCutShort):
		d.err = ErrEmpty
	case !strings.HasPrefix(format.Magic, string(head[:min(len(head), len(format.Magic))])):
		d.err = ErrNotSnapshot
	case d.err == nil:
		if version := binary.LittleEndian.Uint32(head[len(format.Magic):]); version > format.Version {
			d.fail(fmt.Errorf("%w: its format is version %d, and this one reads up to %d", ErrNewer, version, format.Version))
		} else if version == 0 {
			d.corrupt("its version is 0")
		}
	}
}

// more says whether a byte is left, reading the next frame if need be.
func (d *decoder) more() bool {
	if len(d.rest) == 0 && !d.ended && d.err == nil {
		d.nextFrame()
	}
	return len(d.rest) > 0
}

func (d *decoder) nextFrame() {
	start := d.position
	head := d.take(8)
	if d.err != nil {
		return
	}
	length, checksum := binary.LittleEndian.Uint32(head), binary.LittleEndian.Uint32(head[4:])
	if length > format.MaxPayload {
		d.corrupt(fmt.Sprintf("the frame at byte %d is too long", start))
		return
	}
	payload := d.take(int(length))
	if d.checksum = crc32.Update(d.checksum, castagnoli, payload); d.checksum != checksum {
		d.corrupt(fmt.Sprintf("the frame at byte %d fails its checksum", start))
	}
	if d.err != nil {
		return
	}
	d.rest, d.ended = payload, length == 0
	d.progress.At(d.position)
	if d.copy != nil {
		if d.copy.raw(payload); d.copy.err != nil {
			d.fail(d.copy.err)
		}
	}
}

func (d *decoder) byte() byte {
	if !d.more() {
		d.corrupt("its last record is unfinished")
		return 0
	}
	next := d.rest[0]
	d.rest = d.rest[1:]
	return next
}

func (d *decoder) number() uint64 {
	if value, length := binary.Uvarint(d.rest); length > 0 {
		d.rest = d.rest[length:]
		return value
	}
	value, err := binary.ReadUvarint(d) // it lies across two frames
	if err != nil {
		d.corrupt("a number is too long")
		return 0
	}
	return value
}

// ReadByte is for encoding/binary.
func (d *decoder) ReadByte() (byte, error) {
	next := d.byte()
	return next, d.err
}

func (d *decoder) signed() int64 {
	zigzag := d.number()
	return int64(zigzag>>1) ^ -int64(zigzag&1)
}

// upTo reads a number that must not exceed most.
func (d *decoder) upTo(most uint64, what string) uint64 {
	value := d.number()
	if value > most {
		d.corrupt(what + " is out of range")
		return 0
	}
	return value
}

func (d *decoder) address() Address { return Address(d.number()) }

// maxAmount keeps sums of a file's sizes and counts clear of overflow.
const maxAmount = 1 << 60

func (d *decoder) size() Size { return Size(d.upTo(maxAmount, "a size")) }

func (d *decoder) count() uint64 { return d.upTo(maxAmount, "a count") }

func (d *decoder) text() string {
	var text []byte
	for length := d.upTo(format.MaxText, "a text's length"); length > 0 && d.err == nil; length-- {
		text = append(text, d.byte())
	}
	return string(text)
}
