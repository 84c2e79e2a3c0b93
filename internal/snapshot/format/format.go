// Package format defines what the library and the command tell each other: the snapshot file
// here, the journal in journal.go, and the way into a running process in debugger.go.
//
// A file is Magic, Version in 4 bytes, and then frames. A frame is its payload's length in
// 4 bytes, a checksum in 4 bytes, and the payload. An empty frame ends the file. The checksum is
// the CRC-32C of all the payloads so far. Fixed-width numbers are little-endian.
//
// The payloads together are one series of records, each a Tag and then its fields. A number is
// a uvarint of encoding/binary, a signed one a varint, and a text its length and its bytes.
// An offset in the heap counts bytes from its base.
package format

// The start of a file, and its limits.
const (
	Magic   = "\x89TANSU\r\n"
	Version = 1

	MaxPayload = 1 << 20
	MaxText    = 4096
	// Granule divides the offset of every object.
	Granule = 16
)

// A Tag is the byte that starts a record.
type Tag byte

// The records. Process is first. A Class or Site comes before any record that names it.
const (
	// Process: pid, Unix time in ms, Reason, Heap, the program's path (text), Tansu's version (text),
	// the heap's base, its size, and 1 if the object graph follows or else 0.
	Process Tag = iota + 1
	// Memory, all resident bytes but the last: the whole process (0 if unknown), the heap's blocks,
	// its free memory, the collector's tables, and the memory that was given back.
	Memory
	// Module: the load bias, the lowest address, the end, the offset of the thread-local block
	// in a thread's static area below its thread pointer (0 if none), path (text), build ID (text).
	Module
	// Thread: ID, name (text), thread pointer, stack pointer, program counter (0 if unknown).
	Thread
	// Return is a word on the latest Thread's stack that follows a call instruction, and may be stale:
	// its address, its value, and the call's target (0 if indirect). They come in order of address.
	Return
	// Area begins a series of roots: a RootSort, a thread's ID or 0, start, end. Both are 0 if it has no address.
	Area
	// Root is in the latest Area: the word's address (0 if it has none), the object's offset, and how far into it the word points.
	Root
	// Block: offset, size, slot size, Contents, resident bytes. Blocks come in order of offset.
	Block
	// Object is in the latest Block, in order: the slots skipped since the one before or the
	// block's start, a set of Has bits, the fields that those name, and then its edges.
	//
	// An edge is a head, the signed distance in granules from this object to the target, and, if the
	// head is odd, how far into the target it points. Half the head, rounded down, is 1 if the
	// pointer's place is unknown, or else its offset in the object plus 2. A head of 0 ends the edges.
	//
	// Unreachable objects are listed too. An edge or root whose target is not listed means nothing.
	Object
	// Class: a Language, and the name (text), which is mangled in C++ as in a type_info. Classes are numbered from 1.
	Class
	// Site is a call stack: the site that has all its frames but the outermost (or 0), and that frame's return address.
	// So following the chain leads inwards, to the allocation. Sites are numbered from 1.
	Site
	// Allocated is the profile of one site, scaled up from samples: the site, objects and bytes
	// allocated, and objects and bytes still alive.
	Allocated
	// Mistaken counts the blocks of a site that looked unreachable, and were freed later: site (or 0), blocks, bytes.
	Mistaken
	// Notice (text) is something that the reader should be told, such as why pointers may be hidden.
	Notice
	// Symbol is added by the command, so that a file outlasts the program's own: an address, a size, and a name (text).
	Symbol
	// Line is added likewise: a code address, the function (text), the file (text), and the line.
	// Inlined calls repeat the address, the innermost first.
	Line
	// ThreadLocal is added likewise: how far below the thread pointer a variable starts, its size, and its name (text).
	ThreadLocal
)

// Has says which fields an Object has, in this order.
type Has uint8

// The fields.
const (
	HasClass Has = 1 << iota
	HasSite
	HasSize // as it was asked for
)

// A Reason is why a snapshot was taken.
type Reason uint8

// The reasons.
const (
	Requested Reason = iota
	Exiting
	OutOfMemory
)

// A Heap says which of a process's collectors is meant. It may have one for libgc and one for malloc.
type Heap uint8

// The heaps.
const (
	Collected Heap = iota
	Malloc
	// MallocReport reclaims nothing, and every block has a site.
	MallocReport
)

// A RootSort says what sort of place an Area is.
type RootSort uint8

// The sorts.
const (
	StaticData RootSort = iota
	Stack
	Registers
	ThreadLocals
	AddedRange
	// Pushed is a range that the client's root hook named.
	Pushed
	Fiber
	// Mapping is any other memory of the process. It may overlap areas of other sorts, which then say more.
	Mapping
	Uncollectable
	// Finalizing is for finalizers' data, and objects whose finalizer or destructor is due.
	Finalizing
	// Pinned is for tansu_pin, toggle references, and threads' arguments and results.
	Pinned
	// Kernel is for pointers that the program gave to the kernel.
	Kernel
)

// Contents says how a Block's objects are scanned.
type Contents uint8

// The ways.
const (
	PointerFree Contents = iota
	// Conservative objects may hold numbers that only look like pointers.
	Conservative
	// Described objects have a layout, a descriptor or a mark procedure.
	Described
)

// A Language says what named a Class.
type Language uint8

// The languages.
const (
	CPlusPlus Language = iota
	Pascal
	ObjectiveC
	// SourceLine is the "file:line" that GC_debug_malloc was given.
	SourceLine
	// Tansu names the collector's own objects, such as weak tables.
	Tansu
)
