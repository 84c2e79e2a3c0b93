package main

import (
	"cmp"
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
	group   group // of the table being printed
}

type column struct {
	title string
	width int // negative for text, which goes on the left
	cell  func(result) string
}

// A rival is another build of Tansu, whose time is given as a multiple of this build's.
type rival struct {
	title   string
	figures func(result) figures
}

func (v rival) ratio(r result) float64 { return v.figures(r).Seconds / r.tansu.Seconds }

func (p report) rivals() []rival {
	var rivals []rival
	if p.options.static {
		rivals = append(rivals, rival{"Static / shared", func(r result) figures { return r.staticTansu }})
	}
	if p.options.before != "" {
		rivals = append(rivals, rival{"Before / now", func(r result) figures { return r.tansuBefore }})
	}
	return rivals
}

func (p report) columns() []column {
	columns := []column{
		{"Workload", -16, func(r result) string { return r.name }},
		{"Speed-up", 8, func(r result) string { return fmt.Sprintf("%.2fx", r.speedUp()) }},
		{"Wall s", 11, func(r result) string { return pair(2, r.tansu.Seconds, r.boehm.Best.Seconds) }},
		{"CPU s", 11, func(r result) string { return pair(2, r.tansu.CPUSeconds, r.boehm.Best.CPUSeconds) }},
		{"Peak MB", 9, func(r result) string { return pair(0, r.tansu.PeakMB, r.boehm.DefaultPeakMB) }},
		{"Limit MB", 8, memoryRuleCell},
		{"Stall ms", 13, func(r result) string { return pair(1, r.tansu.StallMs, r.boehm.Best.StallMs) }},
		{"Boehm's best", -16, func(r result) string { return strings.TrimPrefix(r.boehm.BestSetting, "Boehm, ") }},
	}
	if p.group == pauseGroup {
		columns = slices.Insert(columns, 1, column{"Stall ratio", 11, func(r result) string { return fmt.Sprintf("1/%.1f", r.stallRatio()) }})
	}
	for _, v := range p.rivals() {
		columns = append(columns, column{v.title, 15, func(r result) string {
			if v.ratio(r) == 0 {
				return ""
			}
			return fmt.Sprintf("%.2f (%.0f MB)", v.ratio(r), v.figures(r).PeakMB)
		}})
	}
	return columns
}

func pair(decimals int, tansu, boehm float64) string {
	if tansu == 0 && boehm == 0 {
		return ""
	}
	return fmt.Sprintf("%.*f / %.*f", decimals, tansu, decimals, boehm)
}

func memoryRuleCell(r result) string {
	if r.keepsMemoryRule() {
		return fmt.Sprintf("%.0f ok", r.memoryLimitMB())
	}
	return fmt.Sprintf("%.0f OVER", r.memoryLimitMB())
}

func (p report) printf(format string, arguments ...any) {
	_, _ = fmt.Fprintf(p.out, format, arguments...)
}

func (p report) heading(boehmVersion string) {
	p.printf("Tansu beside Boehm %s on %d cores; runs of each: %d. Pairs are Tansu / Boehm.\n",
		boehmVersion, runtime.NumCPU(), p.options.runs)
	p.printf("Boehm's times are from its best setting, and its memory from its defaults.\n")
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
	p.printf("\n### %s\n\n", map[group]string{cGroup: "C workloads", clientGroup: "Real clients", pauseGroup: "Pauses"}[p.group])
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
	if len(results) == 0 {
		return
	}
	slowest := slices.MinFunc(results, func(a, b result) int { return cmp.Compare(a.speedUp(), b.speedUp()) })
	p.printf("\nGeometric mean of %d: **%.2fx**. Lowest: %s, %.2fx.", len(results),
		geometricMean(results, result.speedUp), slowest.name, slowest.speedUp())
	if failed > 0 {
		p.printf(" **This leaves out %d that failed.**", failed)
	}
	var over []string
	for _, r := range results {
		if !r.keepsMemoryRule() {
			over = append(over, r.name)
		}
	}
	p.printf(" Over the memory limit: %s.\n", cmp.Or(strings.Join(over, ", "), "none"))
	for _, v := range p.rivals() {
		if mean := geometricMean(results, v.ratio); mean > 0 {
			p.printf("%s, geometric mean of wall times: **%.3f**.\n", v.title, mean)
		}
	}
}

func geometricMean(results []result, value func(result) float64) float64 {
	sum := 0.0
	for _, r := range results {
		sum += math.Log(value(r))
	}
	return math.Exp(sum / float64(len(results)))
}

func (p report) startup(contenders []*contender) {
	p.printf("\n### Start-up\n\nA program that allocates once, from start to exit: the median of %d.\n\n", len(contenders[0].samples))
	p.printf("| Collector        |    ms |\n| ---------------- | ----: |\n")
	for _, c := range contenders {
		p.printf("| %-16s | %.3f |\n", c.name, 1000*c.medians().Seconds)
	}
}
