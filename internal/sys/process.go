package sys

import (
	"math/bits"
	"syscall"
	"unsafe"
)

// Nanos is a duration, or a time on the monotonic clock.
type Nanos int64

// Common durations.
const (
	Microsecond Nanos = 1000
	Millisecond       = 1000 * Microsecond
	Second            = 1000 * Millisecond
)

func (n Nanos) timespec() syscall.Timespec {
	return syscall.Timespec{Sec: int64(n / Second), Nsec: int64(n % Second)}
}

// Now reads the monotonic clock.
func Now() Nanos {
	const monotonic = 1
	return readClock(monotonic)
}

// WallTime returns the time since 1970.
func WallTime() Nanos { return readClock(0) }

// CPUTime returns how long a thread of this process has run, or 0 if it is gone.
func (id TaskID) CPUTime() Nanos {
	const perThread = 6
	return readClock(uintptr(^id<<3 | perThread))
}

// OwnerOfClock returns the thread whose time a CPU clock counts.
func OwnerOfClock(clock int32) TaskID { return TaskID(^(clock >> 3)) }

func readClock(clock uintptr) Nanos {
	var now syscall.Timespec
	rawSyscall(syscall.SYS_CLOCK_GETTIME, clock, uintptr(unsafe.Pointer(&now)), 0, 0, 0, 0)
	return Nanos(now.Sec)*Second + Nanos(now.Nsec)
}

// A TaskID is the kernel's number for a thread. A process has that of its first thread.
type TaskID int32

// ProcessID identifies the calling process.
func ProcessID() TaskID { return TaskID(rawSyscall(syscall.SYS_GETPID, 0, 0, 0, 0, 0, 0)) }

// ThreadID identifies the calling thread.
func ThreadID() TaskID { return TaskID(rawSyscall(syscall.SYS_GETTID, 0, 0, 0, 0, 0, 0)) }

// Yield lets another thread run.
func Yield() { rawSyscall(syscall.SYS_SCHED_YIELD, 0, 0, 0, 0, 0, 0) }

// Cores counts the processors that the calling thread may run on.
func Cores() int {
	var mask [64]uint64
	rawSyscall(syscall.SYS_SCHED_GETAFFINITY, 0, unsafe.Sizeof(mask), uintptr(unsafe.Pointer(&mask)), 0, 0, 0)
	count := 0
	for i := range mask {
		count += bits.OnesCount64(mask[i])
	}
	return max(count, 1)
}

// failed reports whether a system call's result is the given error.
func failed(result int, errno syscall.Errno) bool { return result == -int(errno) }

// UnderSeccomp reports whether the calling thread's system calls may be filtered.
func UnderSeccomp() bool {
	return rawSyscall(syscall.SYS_PRCTL, syscall.PR_GET_SECCOMP, 0, 0, 0, 0, 0) != 0
}

// AddressSpaceLimit returns RLIMIT_AS, which is the largest Size if there is none.
func AddressSpaceLimit() Size { return resourceLimit(syscall.RLIMIT_AS) }

func resourceLimit(resource uintptr) Size {
	limit := [2]Size{^Size(0)}
	rawSyscall(syscall.SYS_PRLIMIT64, 0, resource, 0, uintptr(unsafe.Pointer(&limit)), 0, 0)
	return limit[0]
}

// ResidentSize returns the process's, or 0 if procfs cannot be read.
func ResidentSize() Size {
	var text [64]byte
	_, rest := ParseDecimal(ReadStart("/proc/thread-self/statm\x00", text[:]))
	pages, _ := ParseDecimal(SkipSpaces(rest))
	return Size(pages) * PageSize
}

// MayLockMemory reports whether the process has, or could take, CAP_IPC_LOCK.
func MayLockMemory() bool {
	const version, lockMemory = 0x20080522, 1 << 14
	header := [2]uint32{version}
	var sets [2]struct{ _, permitted, _ uint32 }
	result := rawSyscall(syscall.SYS_CAPGET, uintptr(unsafe.Pointer(&header)), uintptr(unsafe.Pointer(&sets)), 0, 0, 0, 0)
	return result < 0 || sets[0].permitted&lockMemory != 0
}

// A ForkSign tells a process with a copy of the memory from one that shares it, as after vfork.
type ForkSign struct{ page Region }

// Raise sets the sign in this process, and reports whether it could.
func (s *ForkSign) Raise() bool {
	if s.page.Size == 0 && (!s.page.GrowTo(PageSize, SentinelZone) || !s.page.Range().WipeOnFork()) {
		s.Release()
		return false
	}
	s.page.Start.Store(1)
	return true
}

// Release unmaps the sign.
func (s *ForkSign) Release() { s.page.ShrinkTo(0) }

// IsUp is true from Raise until a fork.
func (s *ForkSign) IsUp() bool { return s.page.Size != 0 && s.page.Start.Load() != 0 }
