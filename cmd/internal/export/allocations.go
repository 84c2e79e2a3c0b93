// Package export turns snapshots into the files of other tools: pprof, and Chrome's developer tools.
package export

import (
	"github.com/google/pprof/profile"

	"tansu/cmd/internal/snapshot"
	"tansu/cmd/internal/symbols"
	"tansu/cmd/internal/terminal"
)

// A builder makes a profile, with one Function for each name and file.
type builder struct {
	profile.Profile
	functions map[[2]string]*profile.Function
}

func newBuilder(defaultType string, types ...*profile.ValueType) *builder {
	return &builder{
		profile.Profile{SampleType: types, DefaultSampleType: defaultType, PeriodType: &profile.ValueType{Type: "space", Unit: "bytes"}},
		map[[2]string]*profile.Function{},
	}
}

func measures(prefix string) []*profile.ValueType {
	return []*profile.ValueType{{Type: prefix + "_objects", Unit: "count"}, {Type: prefix + "_space", Unit: "bytes"}}
}

func (b *builder) newMapping(mapping profile.Mapping) *profile.Mapping {
	// These keep pprof from looking for the file, which may have changed.
	mapping.HasFunctions, mapping.HasFilenames, mapping.HasLineNumbers, mapping.HasInlineFrames = true, true, true, true
	mapping.ID, mapping.File = uint64(len(b.Mapping)+1), terminal.Text(mapping.File)
	b.Mapping = append(b.Mapping, &mapping)
	return &mapping
}

// newLocation takes the frames of one address, with inlined calls first. pprof prints names as they
// are, so they are made safe for a terminal here.
func (b *builder) newLocation(mapping *profile.Mapping, frames ...symbols.Frame) *profile.Location {
	location := &profile.Location{ID: uint64(len(b.Location) + 1), Mapping: mapping}
	if call := frames[0].Return; call != 0 {
		location.Address = uint64(call - 1)
	}
	for _, frame := range frames {
		key := [2]string{frame.Function, frame.File}
		if b.functions[key] == nil {
			b.functions[key] = &profile.Function{ID: uint64(len(b.Function) + 1), Name: terminal.Text(frame.Function), Filename: terminal.Text(frame.File)}
			b.Function = append(b.Function, b.functions[key])
		}
		location.Line = append(location.Line, profile.Line{Function: b.functions[key], Line: int64(frame.Line)})
	}
	b.Location = append(b.Location, location)
	return location
}

// Allocations makes one profile of the snapshots' Allocated records, with the sample types
// alloc_objects, alloc_space, inuse_objects and inuse_space. The snapshots need no graph.
// Its Write method gives the file that pprof reads.
func Allocations(snapshots ...*snapshot.Snapshot) *profile.Profile {
	b := newBuilder("inuse_space", append(measures("alloc"), measures("inuse")...)...)
	for _, s := range snapshots {
		b.TimeNanos = max(b.TimeNanos, s.Process.Time.UnixNano())
		b.addAllocations(s)
	}
	return &b.Profile
}

func (b *builder) addAllocations(s *snapshot.Snapshot) {
	table := symbols.NewTable(s, nil)
	mappings := map[*snapshot.Module]*profile.Mapping{}
	for i := range s.Modules {
		module := &s.Modules[i]
		mappings[module] = b.newMapping(profile.Mapping{
			Start: uint64(module.Start), Limit: uint64(module.End), File: module.Path, BuildID: symbols.BuildID(module),
		})
	}
	locations := map[snapshot.Address]*profile.Location{}
	for _, record := range s.Allocated {
		sample := &profile.Sample{
			Value:    []int64{int64(record.Objects), int64(record.Bytes), int64(record.LiveObjects), int64(record.LiveBytes)},
			NumLabel: map[string][]int64{"pid": {int64(s.Process.ID)}},
		}
		for _, call := range table.Calls(record.Site) {
			if locations[call] == nil {
				locations[call] = b.newLocation(mappings[table.Module(call-1)], table.Frames(call)...)
			}
			sample.Location = append(sample.Location, locations[call])
		}
		b.Sample = append(b.Sample, sample)
	}
}
