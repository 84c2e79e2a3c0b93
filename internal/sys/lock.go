package sys

import (
	"math"
	"sync/atomic"
	"syscall"
	"unsafe"
)

const (
	futexWait           = 128
	futexWake           = 129
	futexCompareRequeue = 132
)

// Forever is the timeout of a wait that has none.
const Forever Nanos = -1

// A Futex is a word that threads can sleep on.
type Futex struct{ atomic.Uint32 }

// Wait sleeps while the word holds value. It may return early, and is false only after the whole timeout.
func (f *Futex) Wait(value uint32, timeout Nanos) bool {
	if timeout == Forever {
		rawSyscall(syscall.SYS_FUTEX, uintptr(unsafe.Pointer(f)), futexWait, uintptr(value), 0, 0, 0)
		return true
	}
	limit := timeout.timespec()
	result := rawSyscall(syscall.SYS_FUTEX, uintptr(unsafe.Pointer(f)), futexWait, uintptr(value), uintptr(unsafe.Pointer(&limit)), 0, 0)
	return !failed(result, syscall.ETIMEDOUT)
}

func (f *Futex) wake(count uintptr) {
	rawSyscall(syscall.SYS_FUTEX, uintptr(unsafe.Pointer(f)), futexWake, count, 0, 0, 0)
}

// WakeAll wakes every thread that waits on the word.
func (f *Futex) WakeAll() { f.wake(math.MaxInt32) }

// SingleThreaded is glibc's flag, which is false for good once a thread has been made. It is nil until the collector starts.
var SingleThreaded *bool

// IsAlone reports whether the process is known to have one thread, and so to need no atomic operation.
func IsAlone() bool { return SingleThreaded != nil && *SingleThreaded }

// A Mutex spins briefly, then sleeps.
type Mutex struct{ state Futex }

const (
	unlocked = iota
	locked
	contended // locked, and a thread may be asleep
)

// Lock takes the mutex.
func (m *Mutex) Lock() {
	if !m.TryLock() && !m.Spin() {
		m.Sleep()
	}
}

// TryLock takes the mutex if it is free, and reports whether it was.
func (m *Mutex) TryLock() bool {
	if IsAlone() && m.state.Load() == unlocked {
		*m.plain() = locked
		return true
	}
	return m.state.CompareAndSwap(unlocked, locked)
}

func (m *Mutex) plain() *uint32 { return (*uint32)(unsafe.Pointer(&m.state)) }

// Spin is TryLock for a short while.
func (m *Mutex) Spin() bool {
	const spins = 100
	for range spins {
		Pause()
		if m.state.Load() == unlocked && m.state.CompareAndSwap(unlocked, locked) {
			return true
		}
	}
	return false
}

// Sleep takes the mutex, however long that takes.
func (m *Mutex) Sleep() {
	for m.state.Swap(contended) != unlocked {
		if !m.state.Wait(contended, Millisecond) {
			m.state.Wait(contended, 100*Millisecond)
		}
	}
}

// Unlock releases the mutex. An atomic operation would wait for all the holder's stores. So it can miss a
// waiter that has only just come, whose first sleep is therefore short. It is a call, to keep those stores before it.
//
//go:noinline
func (m *Mutex) Unlock() {
	if m.state.Load() == locked {
		*m.plain() = unlocked
		return
	}
	m.state.Store(unlocked)
	m.state.wake(1)
}
