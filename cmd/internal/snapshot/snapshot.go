// Package snapshot reads and writes the files that package format defines.
//
// The reader trusts nothing: what it allocates grows only with the bytes that it has read, and every
// index in the Snapshot that it returns is in range.
package snapshot

import (
	"fmt"
	"strconv"
	"strings"
	"time"

	"tansu/internal/snapshot/format"
)

// An Address is in the process that the snapshot is of.
type Address uint64

func (a Address) String() string { return "0x" + strconv.FormatUint(uint64(a), 16) }

// MarshalText makes an address a string in JSON, whose readers often round large numbers.
func (a Address) MarshalText() ([]byte, error) { return []byte(a.String()), nil }

// UnmarshalText takes hexadecimal, with or without 0x, in either case. "+16" may follow, as paths show it.
func (a *Address) UnmarshalText(text []byte) error {
	digits := strings.TrimPrefix(strings.ToLower(strings.TrimSpace(string(text))), "0x")
	digits = strings.TrimPrefix(digits, "$") // as Pascal writes it
	digits, suffix, hasSuffix := strings.Cut(digits, "+")
	value, err := strconv.ParseUint(digits, 16, 64)
	offset, offsetErr := strconv.ParseUint(suffix, 0, 64)
	if err != nil || hasSuffix && offsetErr != nil {
		return fmt.Errorf("%q is not an address: give up to 16 hexadecimal digits, with or without 0x", text)
	}
	*a = Address(value + offset)
	return nil
}

// A Size counts bytes.
type Size uint64

// A ClassID is an index in Snapshot.Classes, and a SiteID one in Snapshot.Sites. Zero means none.
type (
	ClassID uint32
	SiteID  uint32
)

// A Snapshot is a file's records. Package format says what their fields mean.
type Snapshot struct {
	Process   Process
	Memory    Memory
	Modules   []Module
	Threads   []Thread
	Areas     []Area
	Classes   []Class // the first is a blank
	Sites     []Site  // the first is a blank
	Allocated []Allocated
	Mistaken  []Mistaken
	Notices   []string
	Names     Names
	Graph
}

// Process says what the snapshot is of.
type Process struct {
	ID               uint64
	Time             time.Time
	Reason           format.Reason
	Heap             format.Heap
	Program, Version string
	Base             Address
	Size             Size
	HasGraph         bool
}

// Memory is in resident bytes, but for Released.
type Memory struct{ Process, Blocks, Free, Tables, Released Size }

// A Module is the program or one of its libraries.
type Module struct {
	Bias, Start, End Address
	ThreadLocals     Size // how far below the thread pointer its block starts
	Path, BuildID    string
}

// A Thread is one of the process's.
type Thread struct {
	ID                             uint64
	Name                           string
	Pointer, Stack, ProgramCounter Address
	Returns                        []Return
}

// A Return is a word on a stack that looks like a return address.
type Return struct{ Slot, Value, Target Address }

// An Area is a place that holds roots.
type Area struct {
	Sort       format.RootSort
	Thread     uint64
	Start, End Address
	Roots      []Root
}

// A Root is a word outside the heap that points into an object.
type Root struct {
	Word     Address // 0 if it has none
	Interior Size
	Target   Object
}

// A Class names objects.
type Class struct {
	Language format.Language
	Name     string
}

// A Site is a call stack: the rest, whose ID is lower, and its outermost return address.
type Site struct {
	Inner  SiteID
	Return Address
}

// Allocated is the profile of one site.
type Allocated struct {
	Site                 SiteID
	Objects, LiveObjects uint64
	Bytes, LiveBytes     Size
}

// Mistaken counts blocks that looked unreachable, and were freed later.
type Mistaken struct {
	Site   SiteID
	Blocks uint64
	Bytes  Size
}

// Names holds the records that the command adds.
type Names struct {
	Symbols []Symbol
	Lines   []Line
	// A thread-local's Start is how far below the thread pointer it starts.
	ThreadLocals []Symbol
}

// A Symbol is a function or variable, with its name as people read it.
type Symbol struct {
	Start Address
	Size  Size
	Name  string
}

// A Line is the source of the call that returns to Code.
type Line struct {
	Code           Address
	Function, File string
	Number         uint64
}
