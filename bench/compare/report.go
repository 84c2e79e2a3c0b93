package main

import (
	"fmt"
	"io"
	"math"
	"runtime"
	"slices"
	"strings"
)

// A report prints Markdown a line at a time. Columns have fixed widths, so that it reads well in a terminal too.
type report struct {
	out     io.Writer
	options options
	group   *group // of the table being printed
}

type column struct {
	title string
	width int // negative for text, which goes on the left
	cell  func(result) string
}

func nameColumn(width int) column {
	return column{"Workload", -width, func(r result) string { return r.name }}
}

// A side picks one contender's figures.
type side func(result) figures

func tansuSide(r result) figures { return r.tansu }

func rival(name string) side { return func(r result) figures { return r.rivals[name] } }

// over gives this side's time as a multiple of another's, and zero if it did not run.
func (s side) over(base side) func(result) float64 {
	return func(r result) float64 { return s(r).Seconds / base(r).Seconds }
}

func ratioColumn(title string, s, base side) column {
	return column{title, max(len(title), 15), func(r result) string {
		if s(r).Seconds == 0 {
			return ""
		}
		return fmt.Sprintf("%.2f", s.over(base)(r)) + peakNote(s(r))
	}}
}

func timeColumn(title string, s side) column {
	return column{title, max(len(title), 15), func(r result) string { return fmt.Sprintf("%.2f", s(r).Seconds) + peakNote(s(r)) }}
}

func peakNote(f figures) string {
	if f.PeakMB == 0 {
		return ""
	}
	return fmt.Sprintf(" (%.0f MB)", f.PeakMB)
}

func pair(decimals int, first, second float64) string {
	if first == 0 && second == 0 {
		return ""
	}
	return fmt.Sprintf("%.*f / %.*f", decimals, first, decimals, second)
}

func (p report) columns() []column {
	columns := slices.Clone(p.group.columns)
	for _, name := range p.options.optionalRivals() {
		columns = append(columns, ratioColumn(name, rival(name), tansuSide))
	}
	return columns
}

func (p report) printf(format string, arguments ...any) {
	_, _ = fmt.Fprintf(p.out, format, arguments...)
}

func (p report) heading(boehmVersion string) {
	cores := fmt.Sprintf("%d cores", runtime.NumCPU())
	if p.options.oneCore {
		cores = "one core"
	}
	p.printf("Tansu beside Boehm %s on %s; runs of each: %d.\n", boehmVersion, cores, p.options.runs)
	if p.options.noTracking {
		p.printf("Tansu runs without write tracking.\n")
	}
	if p.options.quick {
		p.printf("Quick mode: Boehm's figures may be from an earlier run, so the speed-ups are only a guide.\n")
	}
}

func (p report) line(cell func(column) string) {
	for _, c := range p.columns() {
		p.printf("| %*s ", c.width, cell(c))
	}
	p.printf("|\n")
}

func (p report) tableHeader() {
	p.printf("\n### %s\n\n%s\n\n", p.group.title, p.group.legend)
	p.line(func(c column) string { return c.title })
	p.line(func(c column) string {
		if c.width < 0 {
			return strings.Repeat("-", -c.width)
		}
		return strings.Repeat("-", c.width-1) + ":"
	})
}

func (p report) row(r result) {
	p.line(func(c column) string { return c.cell(r) })
}

func (p report) failedRow(name string, err error) {
	reason, _, _ := strings.Cut(err.Error(), "\n")
	p.printf("| %-16s | FAILED: %s |\n", name, reason)
}

func (p report) summary(results []result, failed int) {
	if len(results) == 0 || p.group.summary == nil {
		return
	}
	p.printf("\n%s", p.group.summary(results))
	if failed > 0 {
		p.printf(" **This leaves out %d that failed.**", failed)
	}
	p.printf("\n")
	for _, name := range p.options.optionalRivals() {
		if mean := geometricMean(results, rival(name).over(tansuSide)); mean > 0 {
			p.printf("%s, geometric mean of times: **%.3f**.\n", name, mean)
		}
	}
}

// geometricMean leaves out zeros, which stand for contenders that did not run. The mean of none is NaN.
func geometricMean(results []result, value func(result) float64) float64 {
	var sum, count float64
	for _, r := range results {
		if v := value(r); v > 0 {
			sum += math.Log(v)
			count++
		}
	}
	return math.Exp(sum / count)
}
