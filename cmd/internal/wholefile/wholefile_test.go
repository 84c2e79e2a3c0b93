package wholefile

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func filling(text string, result error) func(io.Writer) error {
	return func(to io.Writer) error {
		_, err := io.WriteString(to, text)
		return errors.Join(err, result)
	}
}

func TestOnlyAWholePrivateFileReplacesTheOld(t *testing.T) {
	folder := t.TempDir()
	path, link := filepath.Join(folder, "file"), filepath.Join(folder, "link")
	if err := errors.Join(os.WriteFile(path, []byte("old"), 0o644), os.Symlink("file", link)); err != nil {
		t.Fatal(err)
	}
	if err := Write(path, filling(strings.Repeat("half", 1<<16), io.ErrUnexpectedEOF)); !errors.Is(err, io.ErrUnexpectedEOF) {
		t.Errorf("got %v", err)
	}
	text, _ := os.ReadFile(path)
	if entries, _ := os.ReadDir(folder); string(text) != "old" || len(entries) != 2 {
		t.Errorf("a failure left %q, and %v", text, entries)
	}
	if err := Write(link, filling("new", nil)); err != nil {
		t.Fatal(err)
	}
	text, _ = os.ReadFile(path)
	if info, _ := os.Stat(path); string(text) != "new" || info.Mode() != 0o600 {
		t.Errorf("the file holds %q, with mode %v", text, info.Mode())
	}
}

func TestErrorsNameThePathAndTheCause(t *testing.T) {
	folder := t.TempDir()
	for path, cause := range map[string]string{"/dev/full": "no space left on device", folder: "is a directory", folder + "/no/file": "no such file or directory"} {
		if err := Write(path, filling("text", nil)); err == nil || err.Error() != "cannot write "+path+": "+cause {
			t.Errorf("%s gives %v", path, err)
		}
	}
}
