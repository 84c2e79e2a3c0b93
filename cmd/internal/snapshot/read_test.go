package snapshot_test

import (
	"bytes"
	"errors"
	"io"
	"reflect"
	"runtime"
	"slices"
	"strings"
	"testing"
	"testing/iotest"

	"pgregory.net/rapid"

	"tansu/cmd/internal/snapshot"
	"tansu/internal/snapshot/format"
)

const base = 0x6100_0000_0000

// file makes a snapshot of a heap of the given size, from the records after Process.
func file(size uint64, records func(*snapshot.Writer)) []byte {
	var data bytes.Buffer
	w := snapshot.NewWriter(&data)
	w.Record(format.Process, 42, 1_700_000_000_000, 1, 2).Text("/bin/prog").Text("0.1").Numbers(base, size, 1)
	records(w)
	if err := w.Close(); err != nil {
		panic(err)
	}
	return data.Bytes()
}

func read(data []byte) (*snapshot.Snapshot, error) { return snapshot.Read(bytes.NewReader(data), nil) }

func small(w *snapshot.Writer) {
	w.Record(format.Class, uint64(format.Pascal)).Text("TNode")
	w.Record(format.Site, 0, 0x1000)
	w.Record(format.Area, uint64(format.StaticData), 0, 0x500, 0x600)
	w.Record(format.Root, 0x508, 4096+96, 8).Record(format.Root, 0x510, 4096+48, 0)
	w.Record(format.Block, 4096, 4096, 48, uint64(format.Conservative), 4096)
	w.Record(format.Object, 0, 0, 0)
	w.Record(format.Object, 1, 7, 1, 1, 41)
	w.Numbers(2*(8+2)+1).Signed(-6).Numbers(5, 2).Signed(1).Numbers(2).Signed(0).Numbers(0)
}

func TestObjectsEdgesAndRoots(t *testing.T) {
	s, err := snapshot.Read(iotest.OneByteReader(bytes.NewReader(file(8192, small))), nil)
	if err != nil {
		t.Fatal(err)
	}
	got := []any{
		s.Process.ID, s.Process.Program, s.Count(), s.Address(1), s.Size(1), s.Asked(1), s.Asked(0), s.Classes[s.Class(1)].Name, s.Class(0), s.Site(1),
		s.Areas[0].Roots, s.Targets(1), slices.Collect(s.Edges(1)), s.Containing(base + 4096 + 143), s.Containing(base + 4096 + 48),
	}
	want := []any{
		uint64(42), "/bin/prog", snapshot.Object(2), snapshot.Address(base + 4096 + 96), snapshot.Size(48), snapshot.Size(41), snapshot.Size(48),
		"TNode", snapshot.ClassID(0), snapshot.SiteID(1),
		[]snapshot.Root{{Word: 0x508, Interior: 8, Target: 1}}, []snapshot.Object{0, snapshot.None, 1},
		[]snapshot.Edge{{Target: 0, Place: 8, Placed: true, Interior: 5}, {Target: 1}}, snapshot.Object(1), snapshot.None,
	}
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got  %+v\nwant %+v", got, want)
	}
}

func TestSparseHeapsOfAnySize(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		size := uint64(1) << rapid.IntRange(8, 41).Draw(t, "bits")
		granules := rapid.SliceOfNDistinct(rapid.Uint64Range(0, size/16-1), 1, 16, rapid.ID).Draw(t, "granules")
		slices.Sort(granules)
		s, err := read(file(size, func(w *snapshot.Writer) {
			for _, from := range granules {
				w.Record(format.Block, from*16, 16, 16, 1, 16).Record(format.Object, 0, 0)
				for i, to := range append(slices.Clone(granules), granules[0]+1<<32+size) {
					w.Numbers(2 * uint64(100*i+2)).Signed(int64(to - from))
				}
				w.Numbers(0)
			}
		}))
		if err != nil {
			t.Fatal(err)
		}
		for o := range s.Count() {
			if address := snapshot.Address(base + 16*granules[o]); s.Address(o) != address || s.Containing(address+15) != o {
				t.Fatalf("object %d is at %v, want %v", o, s.Address(o), address)
			}
			for i := range granules {
				if edge := s.Edge(o, i); edge.Target != snapshot.Object(i) || edge.Place != snapshot.Size(100*i) {
					t.Fatalf("edge %d of %d is %+v", i, o, edge)
				}
			}
			if outside := s.Targets(o)[len(granules)]; outside != snapshot.None {
				t.Fatalf("a pointer out of the heap leads to %d", outside)
			}
		}
	})
}

func TestEveryCutAndEveryFlippedBitIsRefused(t *testing.T) {
	whole := file(8192, small)
	for length := 1; length < len(whole); length++ {
		if _, err := read(whole[:length]); !errors.Is(err, snapshot.ErrCutShort) {
			t.Errorf("cut to %d bytes: %v", length, err)
		}
	}
	for bit := range 8 * len(whole) {
		flipped := slices.Clone(whole)
		flipped[bit/8] ^= 1 << (bit % 8)
		if _, err := read(flipped); err == nil {
			t.Errorf("bit %d was flipped unnoticed", bit)
		}
	}
}

func TestBadFilesNameTheirCauseAndCostLittle(t *testing.T) {
	const huge = 1 << 40
	records := func(tag format.Tag, numbers ...uint64) []byte {
		return file(huge, func(w *snapshot.Writer) { w.Record(format.Block, 64, 64, 32, 1, 0).Record(tag, numbers...) })
	}
	for want, data := range map[string][]byte{
		"it is empty":                     nil,
		"not a Tansu snapshot":            []byte("#!"),
		"its format is version 2":         []byte(format.Magic + "\x02\x00\x00\x00"),
		"frame at byte 12 is too long":    []byte(format.Magic + "\x01\x00\x00\x00\xff\xff\xff\xff\x00\x00\x00\x00"),
		"does not begin with the process": []byte(format.Magic + "\x01\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00"),
		"the limit is a heap of 2.0 TB":   file(1<<42, small),
		"a text's length is out of range": records(format.Notice, huge),
		"last record is unfinished":       records(format.Memory, 1),
		"has the tag 99":                  records(99),
		"a site's number":                 records(format.Site, 1, 0),
		"a class's number":                records(format.Object, 0, 1, huge, 0),
		"an object's size":                records(format.Object, 0, 4, 33, 0),
		"outside its block":               records(format.Object, 2, 0, 0),
		"outside the heap":                records(format.Block, huge, 16, 16, 0, 0),
		"sizes disagree":                  records(format.Block, 128, 16, 0, 0, 0),
		"blocks overlap":                  records(format.Block, 112, 16, 16, 0, 0),
		"before any area":                 records(format.Root, 0, 0, 0),
		"before any thread":               records(format.Return, 0, 0, 0),
		"": file(huge, func(w *snapshot.Writer) {
			w.Record(format.Block, 0, huge, 16, 1, 0).Record(format.Object, huge/16-1, 0, 0)
		}),
	} {
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		_, err := read(data)
		runtime.ReadMemStats(&after)
		if (err == nil) != (want == "") || err != nil && !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
		if used := after.TotalAlloc - before.TotalAlloc; used > 1<<18 {
			t.Errorf("%q took %d bytes", want, used)
		}
	}
}

func TestCopyAddsNamesAcrossFramesAndReadsNoFurther(t *testing.T) {
	const notices = 600
	source := bytes.NewReader(append(file(8192, func(w *snapshot.Writer) {
		for range notices {
			w.Record(format.Notice).Text(strings.Repeat("n", format.MaxText))
		}
		small(w)
	}), "next"...))
	names := snapshot.Names{
		Symbols:      []snapshot.Symbol{{Start: 0x500, Size: 16, Name: "cache"}},
		Lines:        []snapshot.Line{{Code: 0x1000, Function: "f", File: "f.c", Number: 3}},
		ThreadLocals: []snapshot.Symbol{{Start: 24, Size: 8, Name: "mine"}},
	}
	var copied bytes.Buffer
	w := snapshot.NewWriter(&copied)
	_, copyErr := snapshot.Copy(w, source, nil)
	w.Names(names)
	closeErr := w.Close()
	s, err := read(copied.Bytes())
	if err := errors.Join(copyErr, closeErr, err); err != nil {
		t.Fatal(err)
	}
	if rest, _ := io.ReadAll(source); string(rest) != "next" || !reflect.DeepEqual(s.Names, names) || s.Count() != 2 || len(s.Notices) != notices {
		t.Errorf("left %q, with names %+v and %d objects", rest, s.Names, s.Count())
	}
}

func TestAddressesAsPeopleTypeThem(t *testing.T) {
	for text, valid := range map[string]bool{
		"0x7fab10": true, "7FAB10": true, "0X7FaB10": true, " 00000000007fab10\n": true, "0x7fab00+16": true,
		"": false, "0x": false, "-1": false, "cache": false, "1ffffffffffffffff": false, "7fab10+": false,
	} {
		var address snapshot.Address
		if err := address.UnmarshalText([]byte(text)); (err == nil) != valid || valid && address != 0x7fab10 {
			t.Errorf("%q gives %v, %v", text, address, err)
		}
	}
}
