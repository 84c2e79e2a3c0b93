package snapshot

import (
	"encoding/binary"
	"hash/crc32"
	"io"

	"tansu/internal/snapshot/format"
)

// A Writer makes a file, field by field. It keeps its first error for Close.
type Writer struct {
	to       io.Writer
	payload  []byte
	checksum uint32
	err      error
}

// NewWriter writes the start of a file.
func NewWriter(to io.Writer) *Writer {
	w := &Writer{to: to}
	w.write(binary.LittleEndian.AppendUint32([]byte(format.Magic), format.Version))
	return w
}

// Record starts a record, with its first numbers.
func (w *Writer) Record(tag format.Tag, numbers ...uint64) *Writer {
	w.raw([]byte{byte(tag)})
	return w.Numbers(numbers...)
}

// Numbers adds fields.
func (w *Writer) Numbers(numbers ...uint64) *Writer {
	for _, number := range numbers {
		w.payload = binary.AppendUvarint(w.payload, number)
	}
	return w
}

// Signed adds a field.
func (w *Writer) Signed(number int64) *Writer {
	w.payload = binary.AppendVarint(w.payload, number)
	return w
}

// Text adds a field, cut to format.MaxText.
func (w *Writer) Text(text string) *Writer {
	text = text[:min(len(text), format.MaxText)]
	w.Numbers(uint64(len(text))).raw([]byte(text))
	return w
}

// Names adds the records that let a file outlast the program's own.
func (w *Writer) Names(names Names) {
	for _, symbol := range names.Symbols {
		w.Record(format.Symbol, uint64(symbol.Start), uint64(symbol.Size)).Text(symbol.Name)
	}
	for _, line := range names.Lines {
		w.Record(format.Line, uint64(line.Code)).Text(line.Function).Text(line.File).Numbers(line.Number)
	}
	for _, symbol := range names.ThreadLocals {
		w.Record(format.ThreadLocal, uint64(symbol.Start), uint64(symbol.Size)).Text(symbol.Name)
	}
}

// Close ends the file. It does not close what the file was written to.
func (w *Writer) Close() error {
	if w.raw(nil); len(w.payload) > 0 {
		w.frame(w.payload)
	}
	w.frame(nil)
	return w.err
}

func (w *Writer) raw(data []byte) {
	w.payload = append(w.payload, data...)
	rest := w.payload
	for ; len(rest) >= format.MaxPayload; rest = rest[format.MaxPayload:] {
		w.frame(rest[:format.MaxPayload])
	}
	if len(rest) < len(w.payload) {
		w.payload = append(w.payload[:0], rest...)
	}
}

func (w *Writer) frame(payload []byte) {
	w.checksum = crc32.Update(w.checksum, castagnoli, payload)
	w.write(binary.LittleEndian.AppendUint32(binary.LittleEndian.AppendUint32(nil, uint32(len(payload))), w.checksum))
	w.write(payload)
}

func (w *Writer) write(data []byte) {
	if w.err == nil && len(data) > 0 {
		_, w.err = w.to.Write(data)
	}
}
