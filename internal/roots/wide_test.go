package roots

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"syscall"
	"testing"

	"tansu/internal/heap"
	"tansu/internal/snapshot/format"
	"tansu/internal/sys"
)

// areas is a Surveyor that also accepts the news of each mapping.
type areas struct{ copies }

func (*areas) Area(format.RootSort, sys.TaskID, sys.Range) {}

func TestSwappedMappingsAreScannedIfResidenceMissedThem(t *testing.T) {
	page := sys.AddrOf(&mapPages(t, -1, 1, syscall.MAP_ANON)[0]).Span(sys.PageSize)
	for _, c := range []struct {
		mapping string
		swapped int
		pagemap sys.File
		scanned bool
	}{
		{"rw-s 0 00:01 7 /dev/zero (deleted)", 4, 0, true},
		{"rw-s 0 00:01 7 /dev/shm/table", 40, 0, true},
		{"rw-s 0 00:01 7 /dev/shm/table", 0, 0, false},
		{"rw-p 0 00:00 0", 4, 0, false},
		{"rw-p 0 00:00 0", 4, pagemapRefused, true},
		{"rw-p 0 00:00 0", 0, pagemapRefused, false},
		{"---p 0 00:00 0", 4, pagemapRefused, false},
	} {
		path := filepath.Join(t.TempDir(), "smaps")
		text := fmt.Sprintf("%x-%x %s\nAnonymous: %8d kB\nSwap: %8d kB\nSwapPss: %8d kB\n", uintptr(page.Start), uintptr(page.End), c.mapping, 4, c.swapped, 4)
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		found := new(areas)
		s := Set{Surveyor: found, Everything: 1}
		s.Init(nil, new(heap.Heap))
		s.pagemap = c.pagemap
		if !s.scanSwapped(path+"\x00") || slices.Contains(found.seen, page) != c.scanned {
			t.Errorf("%+v: scanned %x", c, found.seen)
		}
	}
}
