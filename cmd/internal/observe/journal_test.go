package observe

import (
	"encoding/binary"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"tansu/internal/snapshot/format"
)

func TestJournalSortsEventsIntoRuns(t *testing.T) {
	file, err := os.Create(filepath.Join(t.TempDir(), format.JournalName))
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	data, _ := binary.Append(nil, binary.LittleEndian, []format.Event{
		{Sort: format.Started, Process: 1},
		{Sort: format.Started, Process: 1, Heap: format.Malloc},
		{Sort: format.Ended, Process: 1},
		{Sort: format.Ended, Process: 2}, // forked
		{Sort: format.Ended, Process: 2, Kind: 200},
		{Sort: format.Started, Process: 2}, // by exec
		{Sort: format.Exited, Process: 2},
		{Sort: format.Exited, Process: 2}, // another process with its ID
		{Sort: format.Ended, Process: 1, Kind: 1},
	})
	j := journal{file: file, current: map[runKey]*run{}}
	for piece := range slices.Chunk(data, 100) { // which ends within an event
		if _, err := file.Write(piece); err != nil {
			t.Fatal(err)
		}
		j.read()
	}

	type outline struct {
		runKey
		forked      bool
		collections int
	}
	var got []outline
	for _, r := range j.runs {
		got = append(got, outline{r.runKey, r.forked, r.collectionCount()})
	}
	want := []outline{
		{runKey{1, format.Collected}, false, 2},
		{runKey{1, format.Malloc}, false, 0},
		{runKey{2, format.Collected}, true, 1},
		{runKey{2, format.Collected}, false, 0},
		{runKey{2, format.Collected}, true, 0},
	}
	if !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}
