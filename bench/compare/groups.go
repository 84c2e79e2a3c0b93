package main

import (
	"context"
	"fmt"
	"path"
	"slices"
	"strings"
)

// A group of workloads has a table of its own.
type group struct {
	name, title string
	legend      string // goes above the table
	onRequest   bool   // it runs only when named
	qualified   bool   // its workloads are asked for as GROUP/NAME, and listed only then
	list        func(*bench, context.Context) ([]workload, error)
	cost        func(figures) float64 // what Boehm's best setting has least of; nil for time
	columns     []column
	order       func(a, b result) int // nil prints each row when it is ready
	summary     func([]result) string // may be nil
}

var groups = []*group{cGroup, clientGroup, startupGroup, callGroup, pascalGroup, mallocGroup, pauseGroup, growthGroup, commandGroup}

func groupNames() string {
	var names []string
	for _, g := range groups {
		names = append(names, g.name)
	}
	return strings.Join(names, ", ")
}

// A workload is a row of a table. What prepare starts ends with its context.
type workload struct {
	name    string
	prepare func(context.Context) (program, error)
}

func (g *group) fullName(w workload) string {
	if g.qualified {
		return g.name + "/" + w.name
	}
	return w.name
}

func (g *group) matches(w workload, pattern string) bool {
	pattern = strings.ToLower(pattern)
	matched, _ := path.Match(pattern, strings.ToLower(g.fullName(w))) // a bad pattern matches nothing
	return matched || pattern == g.name
}

func (g *group) mayMatch(pattern string) bool {
	prefix, _, _ := strings.Cut(strings.ToLower(pattern), "/")
	return !g.qualified || prefix == g.name
}

// A selection is what is to run of one group.
type selection struct {
	group     *group
	workloads []workload
	whole     bool
}

// choose returns the workloads that match any pattern, or the usual groups when there is none.
func (b *bench) choose(ctx context.Context, patterns []string) ([]selection, error) {
	if len(patterns) == 0 {
		for _, g := range groups {
			if !g.onRequest {
				patterns = append(patterns, g.name)
			}
		}
	}
	var chosen []selection
	var names []string
	unmatched := slices.Clone(patterns)
	for _, g := range groups {
		if !slices.ContainsFunc(patterns, g.mayMatch) {
			continue
		}
		all, err := g.list(b, ctx)
		if err != nil {
			return nil, err
		}
		var workloads []workload
		for _, w := range all {
			names = append(names, g.fullName(w))
			matches := func(pattern string) bool { return g.matches(w, pattern) }
			if slices.ContainsFunc(patterns, matches) {
				workloads = append(workloads, w)
				unmatched = slices.DeleteFunc(unmatched, matches)
			}
		}
		if len(workloads) > 0 {
			chosen = append(chosen, selection{g, workloads, len(workloads) == len(all)})
		}
	}
	if len(unmatched) > 0 {
		return nil, fmt.Errorf("no workload is named %q; choose from %s, %s", unmatched[0], groupNames(), strings.Join(names, ", "))
	}
	return chosen, nil
}
