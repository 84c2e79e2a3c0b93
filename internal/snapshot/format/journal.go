package format

// `tansu run` leaves an observer process, which owns a private folder. A process that finds that
// in its environment appends Events to the journal there. When it exits, or first runs out of memory,
// it connects to the Unix socket there, sends a snapshot, shuts its side down, and waits for the
// observer to close. It sends one for each Heap that it has used.
const (
	FolderVariable = "TANSU_OBSERVER"
	JournalName    = "journal"
	SocketName     = "socket"

	// WantedVariable lists, between commas, what the observer wants.
	WantedVariable = "TANSU_OBSERVE"
	WantJournal    = "journal"
	// WantProfile samples allocations.
	WantProfile = "profile"
	// WantGraph puts the object graph in the snapshot at exit. A MallocReport always has it.
	WantGraph       = "graph"
	WantOutOfMemory = "oom"

	// MallocVariable is "report" for a MallocReport.
	MallocVariable = "TANSU_MALLOC"
)

// An Event is a record of the journal, which holds them as they lie in memory.
type Event struct {
	Sort EventSort
	Heap Heap
	// Kind is the collection's, as in tansu.h: full, minor or concurrent.
	Kind            uint8
	_               [5]byte
	Process, Thread int32
	// Began is on CLOCK_MONOTONIC. Both are in nanoseconds.
	Began, Took int64
	// These are for Ended and Exited. Allocated is the total so far, and Resident the heap's.
	Live, Resident, Allocated uint64
}

// An EventSort says what happened.
type EventSort uint8

// The events. One process may start several times, by exec, and a forked one never does.
const (
	Started EventSort = iota
	// Paused is a spell in which one of the program's threads worked for the collector.
	Paused
	// Stopped is a part of a Paused in which the other threads were stopped too.
	Stopped
	// Ended is written at the end of a collection, and spans all of it.
	Ended
	// Exited is written just before the snapshot is sent.
	Exited
)
