// Package sys is what the collector has in place of Go's runtime and standard
// library: addresses, system calls, locks, text, and containers in mapped memory.
//
// Every zero value is ready for use, because package initialisers never run.
package sys

import "unsafe"

// An Addr is an address, or a word that may be one.
type Addr uintptr

// A Size is a number of bytes.
type Size uintptr

// Common sizes.
const (
	WordSize Size = 8
	KiB      Size = 1 << 10
	MiB      Size = 1 << 20
	GiB      Size = 1 << 30
)

// RoundUp rounds to a multiple of unit, a power of two.
func (n Size) RoundUp(unit Size) Size { return (n + unit - 1) &^ (unit - 1) }

// Less subtracts, stopping at zero.
func (n Size) Less(other Size) Size { return n - min(n, other) }

// Plus returns the address n bytes higher.
func (a Addr) Plus(n Size) Addr { return a + Addr(n) }

// Minus returns the address n bytes lower.
func (a Addr) Minus(n Size) Addr { return a - Addr(n) }

// RoundUp rounds to a multiple of unit, a power of two.
func (a Addr) RoundUp(unit Size) Addr { return Addr(Size(a).RoundUp(unit)) }

// RoundDown rounds to a multiple of unit, a power of two.
func (a Addr) RoundDown(unit Size) Addr { return a &^ Addr(unit-1) }

// Pointer converts an address that is about to be used. The compiler assumes that the result is not nil.
func (a Addr) Pointer() unsafe.Pointer { return unsafe.Add(nil, a) }

// Load reads the word at a.
func (a Addr) Load() Addr { return *(*Addr)(a.Pointer()) }

// Store writes the word at a.
func (a Addr) Store(word Addr) { *(*Addr)(a.Pointer()) = word }

// At views the memory at a as a T. It is nil if a is 0.
func At[T any](a Addr) *T { return *(**T)(unsafe.Pointer(&a)) }

// AddrOf is the inverse of At.
func AddrOf[T any](p *T) Addr { return Addr(unsafe.Pointer(p)) }

// SizeOf returns the size of a T.
func SizeOf[T any]() Size { return Size(unsafe.Sizeof(*(*T)(nil))) }

// SliceAt views the memory at a as n values.
func SliceAt[T any](a Addr, n int) []T { return unsafe.Slice(At[T](a), n) }

// A Range is the addresses from Start up to, but not including, End.
type Range struct{ Start, End Addr }

// Span returns the range of n bytes at a.
func (a Addr) Span(n Size) Range { return Range{a, a.Plus(n)} }

// Size returns the length of a range that is not inverted.
func (r Range) Size() Size { return Size(r.End - r.Start) }

// Empty is true of inverted ranges too.
func (r Range) Empty() bool { return r.Start >= r.End }

// Has reports whether a is in the range.
func (r Range) Has(a Addr) bool { return r.Start <= a && a < r.End }

// Covers reports whether all of inner is in the range.
func (r Range) Covers(inner Range) bool { return r.Start <= inner.Start && inner.End <= r.End }

// Overlaps reports whether two ranges that are not empty share an address.
func (r Range) Overlaps(other Range) bool { return r.Start < other.End && other.Start < r.End }

// Words shrinks the range to whole, aligned words.
func (r Range) Words() Range { return Range{r.Start.RoundUp(WordSize), r.End.RoundDown(WordSize)} }

// Pages shrinks the range to whole pages.
func (r Range) Pages() Range { return Range{r.Start.RoundUp(PageSize), r.End.RoundDown(PageSize)} }

// Bytes views the range's memory.
func (r Range) Bytes() []byte { return SliceAt[byte](r.Start, int(r.Size())) }

// Clear zeroes the range.
func (r Range) Clear() {
	// Go's clear cannot ask the processor for its fast string instructions here.
	const worthStringInstruction = 2 * KiB
	if r.Size() >= worthStringInstruction {
		r.Fill(0)
		return
	}
	clear(r.Bytes())
}

// Fill sets every byte of the range.
func (r Range) Fill(value byte) { fill(r.Start, r.Size(), value) }

// CString views the text that ends at the first zero byte. A null address reads as empty.
func (a Addr) CString() string {
	if a == 0 {
		return ""
	}
	end := a
	for *At[byte](end) != 0 {
		end++
	}
	return unsafe.String(At[byte](a), end-a)
}

// StringAddr returns the address of text, which C can use if it ends in a zero byte.
func StringAddr(text string) Addr { return AddrOf(unsafe.StringData(text)) }
