package snapshot

import (
	"os"
	"unsafe"

	"golang.org/x/sys/unix"
)

// NewArray makes a slice that is to be read at random, and asks for huge pages for it. With small
// ones, a walk through a large graph spends most of its time on translating addresses.
func NewArray[T any, N ~int | ~uint32](length N) []T {
	const hugePage = 2 << 20
	array := make([]T, length)
	bytes := unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(array))), uintptr(length)*unsafe.Sizeof(array[0]))
	if len(bytes) >= hugePage {
		toPage := -uintptr(unsafe.Pointer(&bytes[0])) % uintptr(os.Getpagesize())
		_ = unix.Madvise(bytes[toPage:], unix.MADV_HUGEPAGE)
		_ = unix.Madvise(bytes[toPage:], unix.MADV_COLLAPSE) // for memory that Go has used before
	}
	return array
}

// A column grows in pieces, where append would copy it again and again.
type column[T comparable] struct {
	full   [][]T
	last   []T
	length int
}

func (c *column[T]) add(value T) {
	if len(c.last) == cap(c.last) {
		c.full, c.last = append(c.full, c.last), make([]T, 0, min(c.length+64, 1<<20))
	}
	c.last = append(c.last, value)
	c.length++
}

// set adds an object's value unless it is zero, after zeros for the objects since the last.
func (c *column[T]) set(o Object, value T) {
	var zero T
	if value == zero {
		return
	}
	for c.length < int(o) {
		c.add(zero)
	}
	c.add(value)
}

func (c *column[T]) take() []T {
	all := NewArray[T](c.length)[:0]
	for _, piece := range append(c.full, c.last) {
		all = append(all, piece...)
	}
	*c = column[T]{}
	return all
}
