package sys

// PageSize is the size of the processor's smallest page.
const PageSize = 4 * KiB

// HugePageSize is the size of a transparent huge page.
const HugePageSize = 2 * MiB

// A CFunc is the address of a C function whose arguments and result are integers or pointers.
// It runs on the caller's stack and must not unwind.
type CFunc Addr

// Call calls the function, which ignores the arguments it does not take.
func (f CFunc) Call(a, b, c, d Addr) Addr { return callC(f, a, b, c, d) }

// Notify calls the function with one argument, unless it is null.
func (f CFunc) Notify(argument Addr) {
	if f != 0 {
		f.Call(argument, 0, 0, 0)
	}
}

// Test calls a function that returns an int, and reports whether that is nonzero.
func (f CFunc) Test(a, b, c Addr) bool { return int32(f.Call(a, b, c, 0)) != 0 }

func callC(f CFunc, a, b, c, d Addr) Addr

// rawSyscall returns the kernel's result as it is: a small negative number for an error.
func rawSyscall(number, a, b, c, d, e, f uintptr) int

func fill(start Addr, size Size, value byte)

// StandIn returns the thread-local record that the shim passes off as the goroutine.
func StandIn() Addr

// ThreadPointer returns the address of the calling thread's control block.
func ThreadPointer() Addr

// Pause tells the processor that the caller is spinning.
func Pause()

// Prefetch starts loading the address base + word>>shift for each of count words.
//
//go:noescape
func Prefetch(words *Addr, count int, base Addr, shift uint)

// PrefetchRange starts loading a range that is not empty.
func PrefetchRange(r Range)

// PrefetchGranules starts loading base + 16*i for each bit i that is set.
func PrefetchGranules(base Addr, set uint64)

// valgrindRequest does nothing on a real processor.
//
//go:noescape
func valgrindRequest(request *[6]uintptr)

const (
	sysProcessVMReadv = 310
	sysUserfaultfd    = 323
)
