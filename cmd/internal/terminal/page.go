package terminal

import (
	"bytes"
	"fmt"
	"io"
	"strings"
	"text/tabwriter"
)

// A Page gathers lines and tables, and passes all of them through Text.
type Page struct{ text bytes.Buffer }

// Line adds a line, formatted as by fmt.
func (p *Page) Line(format string, values ...any) {
	p.text.WriteString(Text(fmt.Sprintf(format, values...)) + "\n")
}

// Table adds rows. All columns but the last are aligned to the right.
func (p *Page) Table(rows [][]string) {
	table := tabwriter.NewWriter(&p.text, 0, 0, 2, ' ', tabwriter.AlignRight)
	for _, row := range rows {
		var line strings.Builder
		for _, cell := range row[:len(row)-1] {
			line.WriteString(Text(cell) + "\t")
		}
		fmt.Fprintf(table, "%s  %s\n", &line, Text(row[len(row)-1]))
	}
	table.Flush()
}

// A Report can be printed as text, and as JSON by encoding/json.
type Report interface{ Print(*Page) }

// Print writes a report as text or as JSON, in one call of Write.
func Print(to io.Writer, report Report, asJSON bool) error {
	if asJSON {
		return JSON(to, report)
	}
	var page Page
	report.Print(&page)
	_, err := page.text.WriteTo(to)
	return err
}
