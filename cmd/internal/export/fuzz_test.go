package export

import (
	"bytes"
	"encoding/binary"
	"hash/crc32"
	"io"
	"testing"

	"tansu/cmd/internal/analysis"
	"tansu/cmd/internal/snapshot"
	"tansu/cmd/internal/terminal"
	"tansu/internal/snapshot/format"
)

const headerSize, frameHeadSize = len(format.Magic) + 4, 8

// framed gives records the right checksums, which a fuzzer would never find.
func framed(records []byte) []byte {
	checksum := crc32.Checksum(records, crc32.MakeTable(crc32.Castagnoli))
	word := binary.LittleEndian.AppendUint32
	file := word(word(word([]byte(format.Magic), format.Version), uint32(len(records))), checksum)
	return word(word(append(file, records...), 0), checksum)
}

// FuzzRecords takes whatever the reader accepts through every report and export.
func FuzzRecords(f *testing.F) {
	var seed bytes.Buffer
	if err := example().Write(&seed); err != nil {
		f.Fatal(err)
	}
	f.Add(seed.Bytes()[headerSize+frameHeadSize : seed.Len()-frameHeadSize])
	f.Fuzz(func(t *testing.T, records []byte) {
		_, _ = snapshot.Read(bytes.NewReader(records), nil)
		s, err := snapshot.Read(bytes.NewReader(framed(records)), nil)
		if _, copyErr := snapshot.Copy(snapshot.NewWriter(io.Discard), bytes.NewReader(framed(records)), nil); (err == nil) != (copyErr == nil) {
			t.Fatalf("reading gives %v, and copying %v", err, copyErr)
		}
		if err != nil || !s.Process.HasGraph {
			return
		}
		must := func(err error) {
			t.Helper()
			if err != nil {
				t.Fatal(err)
			}
		}
		h, err := analysis.New(s, nil)
		must(err)
		reports := []terminal.Report{h.Top(0), h.Leaks(0), analysis.Diff(h.Summary(nil), h.Summary(h.Summary(nil)), 0)}
		for o := range min(h.Count(), 8) {
			why, err := h.Why(h.Address(o), 2)
			must(err)
			reports = append(reports, why)
		}
		var printed bytes.Buffer
		for _, report := range reports {
			must(terminal.Print(&printed, report, false))
			must(terminal.Print(&printed, report, true))
		}
		if bytes.ContainsAny(printed.Bytes(), "\x1b\r\a\u009b") {
			t.Fatalf("a control reached the terminal: %q", &printed)
		}
		must(Chrome(io.Discard, h))
		must(Retained(h).CheckValid())
		must(Allocations(s).CheckValid())
	})
}
