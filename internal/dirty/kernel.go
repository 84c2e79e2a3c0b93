package dirty

import (
	"unsafe"

	"tansu/internal/sys"
)

// A Kernel tracker has Linux 6.7 or later do the work. An asynchronous userfaultfd protects
// pages: the kernel lifts the protection at the first write, even its own, with no signal.
// The PAGEMAP_SCAN ioctl finds the pages that are not protected.
type Kernel struct {
	// TrustFilter says that the seccomp filter, if any, allows all this. Otherwise a
	// filter turns tracking off, since the only way to ask it may kill the process.
	TrustFilter bool
	// Privileged says that the process has had CAP_IPC_LOCK, which lets it pin pages without their being counted.
	Privileged bool

	open            bool
	faults, pagemap descriptor
	registered      sys.Size
	// A child's pagemap descriptor would scan its parent.
	unforked sys.ForkSign
	scratch  *scratch
}

type scratch struct {
	found [256]pageRegion
	text  [2 * 4096]byte
}

// A descriptor remembers its file, since the program may close it and reuse the number.
type descriptor struct {
	sys.File
	identity sys.FileIdentity
}

func own(file sys.File) descriptor {
	file = file.MovedAside()
	file.Tag()
	return descriptor{file, file.Identity()}
}

func (d descriptor) isOurs() bool { return d.File >= 0 && d.Identity() == d.identity }

// A Problem is a reason why tracking cannot start.
type Problem int

// The problems.
const (
	None Problem = iota
	NoUserfaultfd
	OldKernel
	NoProcfs
	Pinned
	NoMemory
)

// From the kernel's userfaultfd.h and fs.h.
const (
	apiRequest      = 0xc018aa3f
	registerRequest = 0xc020aa00
	protectRequest  = 0xc018aa06
	scanRequest     = 0xc0606610

	apiVersion          = 0xaa
	protectUnpopulated  = 1 << 13
	protectAsynchronous = 1 << 15
	writeProtectMode    = 2

	scanProtects        = 1
	scanFailsIfUnarmed  = 2
	writtenPageCategory = 2
)

type pageRegion struct {
	sys.Range
	_ uint64
}

type scanArguments struct {
	size, flags uint64
	sys.Range
	reached, regions                sys.Addr
	regionCount, _, _               uint64
	required, _, reportedCategories uint64
}

// Probe tries tracking on a page of its own, whatever seccomp might do.
func Probe() Problem {
	var region sys.Region
	var written sys.Vec[sys.Range]
	if !region.GrowTo(sys.PageSize, sys.HeapZone) {
		return NoMemory
	}
	k := Kernel{TrustFilter: true}
	problem := k.start(region.Range())
	if problem == None && !k.Protect(region.Range(), &written) {
		problem = OldKernel
	}
	k.close()
	k.unforked.Release()
	region.ShrinkTo(0)
	written.Release()
	return problem
}

// Start implements Tracker.
func (k *Kernel) Start(heap sys.Range) bool {
	if k.Check(heap) {
		return k.Confirm()
	}
	return k.mayAsk() && k.start(heap) == None
}

func (k *Kernel) mayAsk() bool { return k.TrustFilter || !sys.UnderSeccomp() }

func (k *Kernel) start(heap sys.Range) (problem Problem) {
	if k.scratch == nil {
		k.scratch = sys.New[scratch]()
	}
	if k.scratch == nil {
		return NoMemory
	}
	k.open, k.registered = true, 0
	k.faults, k.pagemap = own(sys.Userfaultfd()), own(sys.Open("/proc/self/pagemap\x00"))
	api := [3]uint64{apiVersion, protectUnpopulated | protectAsynchronous}
	switch {
	case k.faults.File < 0:
		problem = NoUserfaultfd
	case k.faults.Control(apiRequest, unsafe.Pointer(&api)) < 0 || !k.unforked.Raise() || !k.register(heap):
		problem = OldKernel
	case k.pagemap.File < 0:
		problem = NoProcfs
	case !k.Confirm():
		problem = Pinned
	default:
		return None
	}
	k.close()
	return problem
}

// close asks for the tag too, since the program could have opened the very same file.
func (k *Kernel) close() {
	for _, d := range [...]descriptor{k.faults, k.pagemap} {
		if k.open && d.isOurs() && d.IsTagged() {
			d.Close()
		}
	}
	k.open = false
}

func (k *Kernel) register(heap sys.Range) bool {
	if k.registered == heap.Size() {
		return true
	}
	request := [4]uint64{uint64(heap.Start.Plus(k.registered)), uint64(heap.Size() - k.registered), writeProtectMode}
	k.registered = heap.Size()
	return k.faults.Control(registerRequest, unsafe.Pointer(&request)) == 0
}

// Check implements Tracker.
func (k *Kernel) Check(heap sys.Range) bool {
	if k.open && k.unforked.IsUp() && k.mayAsk() && k.faults.isOurs() && k.pagemap.isOurs() && k.register(heap) {
		return true
	}
	k.close()
	return false
}

// Written implements Tracker.
func (k *Kernel) Written(r sys.Range, into *sys.Vec[sys.Range]) bool { return k.scan(r, into, 0) }

// Protect implements Tracker.
func (k *Kernel) Protect(r sys.Range, into *sys.Vec[sys.Range]) bool {
	return k.scan(r, into, scanProtects)
}

func (k *Kernel) scan(r sys.Range, into *sys.Vec[sys.Range], flags uint64) bool {
	found := &k.scratch.found
	for !r.Empty() {
		arguments := scanArguments{
			size: uint64(sys.SizeOf[scanArguments]()), flags: flags | scanFailsIfUnarmed, Range: r,
			regions: sys.AddrOf(found), regionCount: uint64(len(found)),
			required: writtenPageCategory, reportedCategories: writtenPageCategory,
		}
		count := k.pagemap.Control(scanRequest, unsafe.Pointer(&arguments))
		if count < 0 || arguments.reached <= r.Start {
			return false
		}
		for _, region := range found[:count] {
			if !appendRange(into, region.Range) {
				return false
			}
		}
		r.Start = arguments.reached
	}
	return true
}

// Release implements Tracker.
func (k *Kernel) Release(r sys.Range) {
	request := [3]uint64{uint64(r.Start), uint64(r.Size())}
	k.faults.Control(protectRequest, unsafe.Pointer(&request))
}

// ByObject implements Tracker.
func (*Kernel) ByObject() bool { return false }
