package terminal

import (
	"encoding/json"
	"strings"
	"testing"
)

func TestNamesStayText(t *testing.T) {
	const name = "a\x1b[2J\n\t\u009b\u202e\x7f \"é\\"
	if got, want := Text(name+"\xff"), `a\x1b[2J\n\t\u009b\u202e\x7f "é\\xff`; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
	var encoded strings.Builder
	var decoded string
	if err := JSON(&encoded, name); err != nil || json.Unmarshal([]byte(encoded.String()), &decoded) != nil || decoded != name {
		t.Errorf("%s gives %q, %v", &encoded, decoded, err)
	}
	if strings.ContainsAny(encoded.String(), "\x1b\u009b\u202e\x7f") {
		t.Errorf("%q holds a control", &encoded)
	}
}

func TestProgressIsShownAndWiped(t *testing.T) {
	var screen strings.Builder
	progress := &Progress{to: &screen}
	progress.total, progress.step = 200, "Reading"
	progress.At(50)
	progress.Clear()
	progress.Clear()
	if want := "\rReading: 25%\x1b[K\r\x1b[K"; screen.String() != want {
		t.Errorf("got %q, want %q", &screen, want)
	}
}
