package page_test

import (
	"bytes"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"tansu/cmd/internal/cli"
	"tansu/cmd/internal/snapshot/snapshottest"
	"tansu/cmd/internal/wholefile"
)

func report(args ...string) (said string, err error) {
	var output bytes.Buffer
	root := cli.NewRoot("test")
	root.SetArgs(append([]string{"report"}, args...))
	root.SetErr(&output)
	err = root.Execute()
	return output.String(), err
}

func save(t *testing.T, heap snapshottest.Heap) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "heap.tansu")
	if err := wholefile.Write(path, heap.Write); err != nil {
		t.Fatal(err)
	}
	return path
}

// pageOf runs the command on a snapshot, and returns the page's path.
func pageOf(t *testing.T, snapshot string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "page.html")
	if _, err := report(snapshot, "-o", path); err != nil {
		t.Fatal(err)
	}
	return path
}

func read(t *testing.T, path string) string {
	t.Helper()
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func TestDefaultName(t *testing.T) {
	snapshot := save(t, shop())
	t.Chdir(t.TempDir())
	if said, err := report(snapshot); err != nil || said != "Wrote heap.tansu.html\n" {
		t.Fatalf("it said %q, with error %v", said, err)
	}
	if read(t, "heap.tansu.html") != read(t, pageOf(t, snapshot)) {
		t.Error("one snapshot gave two different pages")
	}
}

func TestErrorsLeaveFilesAsTheyWere(t *testing.T) {
	snapshot := save(t, shop())
	page, whole := pageOf(t, snapshot), read(t, snapshot)
	before, short := read(t, page), snapshot+".short"
	if err := os.WriteFile(short, []byte(whole[:len(whole)/2]), 0o600); err != nil {
		t.Fatal(err)
	}
	for _, c := range []struct{ input, output, cause string }{
		{short, page, "cut short"},
		{snapshot + ".missing", page, "no such file"},
		{snapshot, snapshot, "the snapshot itself"},
		{snapshot, "/dev/full", "no space left"},
	} {
		if said, err := report(c.input, "-o", c.output); err == nil || !strings.Contains(err.Error(), c.cause) || said != "" {
			t.Errorf("for %q it said %q, with error %v", c.cause, said, err)
		}
	}
	if read(t, page) != before || read(t, snapshot) != whole {
		t.Error("a file was changed")
	}
}
