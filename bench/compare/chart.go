package main

import (
	"bytes"
	"cmp"
	_ "embed"
	"html/template"
	"math"
	"os"
	"slices"
)

//go:embed chart.svg.tmpl
var chartTemplate string

// In pixels.
const (
	rowHeight = 20
	plotWidth = 520
)

type chart struct {
	BoehmVersion string
	Height       int
	Ticks        []float64
	Sections     []chartSection
}

type chartSection struct {
	Title     string
	Mean      float64
	Y, Height int
	Bars      []chartBar
}

type chartBar struct {
	Name    string
	SpeedUp float64
	Y       int // in its section
}

// drawsChart says whether the figures are those of the plain method, which alone are published.
func (o options) drawsChart() bool { return o.chart != "" && !o.quick && !o.oneCore && !o.noTracking }

func drawChart(file, boehmVersion string, results map[*group][]result) error {
	c, longest := chart{BoehmVersion: boehmVersion, Height: 4 * rowHeight}, 1.0
	for _, g := range []*group{cGroup, clientGroup} {
		section := chartSection{Title: g.title, Mean: geometricMean(results[g], result.speedUp), Y: c.Height}
		fastestFirst := func(a, b result) int { return cmp.Compare(b.speedUp(), a.speedUp()) }
		for _, r := range slices.SortedFunc(slices.Values(results[g]), fastestFirst) {
			section.Bars = append(section.Bars, chartBar{r.name, r.speedUp(), section.Height})
			section.Height += rowHeight
			longest = max(longest, math.Ceil(r.speedUp()))
		}
		c.Sections = append(c.Sections, section)
		c.Height += section.Height + 3*rowHeight
	}
	c.Height -= rowHeight
	for tick := 1.0; tick <= longest; tick += math.Ceil(longest / 12) {
		c.Ticks = append(c.Ticks, tick)
	}
	scale := template.FuncMap{"x": func(speedUp float64) int { return int(math.Round(speedUp / longest * plotWidth)) }}
	var svg bytes.Buffer
	if err := template.Must(template.New("chart").Funcs(scale).Parse(chartTemplate)).Execute(&svg, c); err != nil {
		return err
	}
	return os.WriteFile(file, svg.Bytes(), 0o666)
}
