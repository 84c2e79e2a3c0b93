package sys_test

import (
	"fmt"
	"io"
	"math"
	"os"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"tansu/internal/sys"
)

func TestLineFormatsNumbersAsFmtDoes(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		n, word := rapid.OneOf(rapid.Int(), rapid.Just(math.MinInt)).Draw(t, "n"), rapid.Uint64().Draw(t, "word")
		got := new(sys.Line).Int(n).Text(" ").Size(sys.Size(word)).Text(" ").Addr(sys.Addr(word)).String()
		if want := fmt.Sprintf("%d %d %#x", n, word, word); got != want {
			t.Fatalf("got %q, want %q", got, want)
		}
	})
}

func TestLineEscapesControlCharacters(t *testing.T) {
	got := new(sys.Line).Message("a\nb\x00\x1b\x7f é").String()
	if want := `tansu: a\x0ab\x00\x1b\x7f é`; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestLongLineIsCutShortAndStillEnds(t *testing.T) {
	reader, writer, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	defer reader.Close()
	var line sys.Line
	long := strings.Repeat("0123456789", 1000)
	kept := strings.Clone(line.Text(long).Int(7).String())
	if len(kept) < 80 || len(kept) == len(long) || !strings.HasPrefix(long, kept) {
		t.Errorf("the line kept %q", kept)
	}
	line.Print(sys.File(writer.Fd()))
	line.Text("next").Print(sys.File(writer.Fd()))
	writer.Close()
	if got, err := io.ReadAll(reader); err != nil || string(got) != kept+"\nnext\n" {
		t.Errorf("printed %q, %v", got, err)
	}
}
