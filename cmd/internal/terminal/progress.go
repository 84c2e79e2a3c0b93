package terminal

import (
	"fmt"
	"io"
	"os"
	"time"

	"golang.org/x/term"
)

// Work that takes less than quiet shows no progress.
const (
	quiet    = 300 * time.Millisecond
	interval = 100 * time.Millisecond
)

// A Progress is one line that says how far long work has got. A nil one shows nothing.
// It is for one goroutine.
type Progress struct {
	to    io.Writer
	due   time.Time
	step  string
	total uint64
	shown bool
}

// NewProgress returns nil unless the file is a terminal.
func NewProgress(to *os.File) *Progress {
	if !term.IsTerminal(int(to.Fd())) {
		return nil
	}
	return &Progress{to: to, due: time.Now().Add(quiet)}
}

// Step begins a part of the work. If its total is 0, or unknown, At counts bytes.
func (p *Progress) Step(name string, total uint64) {
	if p != nil {
		p.step, p.total = name, total
		p.At(0)
	}
}

// At says how much of the step is done. It reads the clock.
func (p *Progress) At(done uint64) {
	if p == nil || time.Now().Before(p.due) {
		return
	}
	p.due, p.shown = time.Now().Add(interval), true
	switch {
	case p.total != 0:
		fmt.Fprintf(p.to, "\r%s: %d%%\x1b[K", p.step, 100*min(done, p.total)/p.total)
	case done != 0:
		fmt.Fprintf(p.to, "\r%s: %s\x1b[K", p.step, Bytes(done))
	default:
		fmt.Fprintf(p.to, "\r%s\x1b[K", p.step)
	}
}

// Tick is At for an inner loop, which calls it with every count in turn.
func (p *Progress) Tick(done uint32) {
	if done%(1<<16) == 0 {
		p.At(uint64(done))
	}
}

// Clear wipes the line. Call it before printing anything else.
func (p *Progress) Clear() {
	if p != nil && p.shown {
		fmt.Fprint(p.to, "\r\x1b[K")
		p.shown = false
	}
}
