package snapshot

import (
	"bytes"
	"io"
)

// PeekProcess reads a stream's first record, and returns a stream that starts at the beginning again.
func PeekProcess(source io.Reader) (Process, io.Reader, error) {
	var taken bytes.Buffer
	r := reader{decoder: decoder{source: io.TeeReader(source, &taken)}}
	r.begin()
	return r.Process, io.MultiReader(&taken, source), r.err
}
