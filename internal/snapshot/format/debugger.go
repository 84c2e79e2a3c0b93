package format

// To take a snapshot of a running process, the command stops its threads with ptrace, makes one of
// them fork, and lets them go. It then has the copy call Beacon.Entry, which writes the snapshot and exits.

// A Beacon starts one private anonymous mapping for each Heap in use, between these addresses.
// So it is found in a stripped or static program too.
const (
	BeaconsStart = 0x6000_0000_0000
	BeaconsEnd   = 0x7000_0000_0000
	BeaconMagic  = 0x4e42_5553_4e41_5489
	// Protocol changes with the layout of anything in this file but a Beacon's first two words.
	Protocol = 1
)

// A Beacon tells a debugger the way in.
type Beacon struct {
	Magic, Protocol uint64
	// Entry is a C function that takes the address of a Request, and needs StackSize bytes of stack.
	Entry uint64
	// SystemCall is the address of a syscall instruction. The code after it finishes a write: see the shim's tansu_system_call.
	SystemCall uint64
	// Lock is the address of 4 bytes that are zero unless the collector is at work, when a copy would only say Busy.
	Lock uint64
	// Allocated is the address of a word that counts the bytes allocated since the latest collection.
	Allocated uint64
	Heap      Heap
	// BornFiltered says that the process had a seccomp filter before the collector started.
	BornFiltered bool
}

// StackSize is enough for Beacon.Entry.
const StackSize = 1 << 20

// A Request is followed by Threads values of StoppedThread.
type Request struct {
	// Output is the descriptor to write to.
	Output, Process int32
	// Resident is the size of the original process, in bytes.
	Resident uint64
	// These bound the one mapping that the command added to the copy, which holds the stack and this Request.
	OwnStart, OwnEnd uint64
	Threads          uint64
}

// A StoppedThread is a thread of the original process.
type StoppedThread struct {
	ID   int32
	Name [20]byte // ends in a zero byte
	// Registers is the kernel's user_regs_struct, and Vectors its user_fpregs_struct.
	Registers [27]uint64
	Vectors   [64]uint64
}

// The copy's exit statuses.
const (
	Written = 0
	// Busy says that the process was stopped in the middle of a change, so another try may succeed.
	Busy = 3
	// Failed says that there was no memory, or that the roots could not be read or the output written.
	Failed = 4
)
