package mark

import (
	"unsafe"

	"tansu/internal/heap"
	"tansu/internal/sys"
)

// A sieve copies out the words that point into the heap, as offsets, with no branch that depends on them.
// It may write up to a vector's worth of rubbish after them. The assembly reads its fields.
type sieve struct {
	base sys.Addr
	size sys.Size
	// mask is applied to each word first. If it drops the tags, the sieve is lax: it also tells of the places that
	// eachLaxPointer must look at. Those have the heap's sixth byte at an odd place, after one of its fifth bytes.
	mask    sys.Addr
	vectors bool
}

const vectorWords = 4

func (m *Marker) sieve() sieve {
	s := sieve{m.heap.Base, m.heap.Size, ^sys.Addr(0), m.tracer.Vectors}
	if m.tracer.Lax {
		s.mask, s.vectors = addressMask, s.vectors && s.base>>(8*sixth) == s.base.Plus(s.size)>>(8*sixth)
	}
	return s
}

// keep stores a word's offset at next, and returns the place after it if the word is in the heap.
func keep(next, word, base sys.Addr, size sys.Size) sys.Addr {
	next.Store(word - base)
	step := sys.Addr(0)
	if sys.Size(word-base) < size {
		step = 1 // compiled without a branch
	}
	return next + step*8
}

// words sieves a range of whole words, and says whether eachLaxPointer must go over it too.
func (s *sieve) words(r sys.Range, first *offset) (count int, more bool) {
	if s.vectors {
		return sieveWords(s, r.Start, int(r.Size()/sys.WordSize), first)
	}
	if s.mask == addressMask {
		return 0, true
	}
	base, size := s.base, s.size
	next, a := sys.AddrOf(first), r.Start
	for ; a+64 <= r.End; a += 64 {
		// Long ranges are often nothing but zeros and small numbers.
		w := (*[8]sys.Addr)(a.Pointer())
		if w[0]|w[1]|w[2]|w[3]|w[4]|w[5]|w[6]|w[7] < base {
			continue
		}
		for i := 0; i < len(w); i += 4 {
			next = keep(keep(next, w[i], base, size), w[i+1], base, size)
			next = keep(keep(next, w[i+2], base, size), w[i+3], base, size)
		}
	}
	for ; a < r.End; a += 8 {
		next = keep(next, a.Load(), base, size)
	}
	return int(next-sys.AddrOf(first)) / 8, false
}

// batch is words for the objects of a batch. It moves those that need more, such as the described ones, to the batch's front, and counts them.
// Meanwhile it prefetches the next batch, which must have the capacity for as many items.
func (s *sieve) batch(batch, upcoming []work, first *offset) (count, left int) {
	if s.vectors {
		count, left = sieveBatch(s, unsafe.SliceData(batch), unsafe.SliceData(upcoming[:len(batch)]), len(batch), first)
		prefetchBatch(s.base, upcoming[min(len(batch), len(upcoming)):])
		return count, left
	}
	if prefetchBatch(s.base, upcoming); s.mask == addressMask {
		return 0, len(batch)
	}
	base, size, next := s.base, s.size, sys.AddrOf(first)
	for _, item := range batch {
		if item&codeMask == codeMask {
			batch[left] = item
			left++
			continue
		}
		a := base + item>>offsetShift
		for end := a + item&codeMask<<heap.GranuleShift; a < end; a += 16 {
			next = keep(next, a.Load(), base, size)
			next = keep(next, (a + 8).Load(), base, size)
		}
	}
	return int(next-sys.AddrOf(first)) / 8, left
}

//go:noescape
func sieveWords(s *sieve, start sys.Addr, words int, first *offset) (count int, more bool)

//go:noescape
func sieveBatch(s *sieve, batch, next *work, length int, first *offset) (count, left int)

//go:noescape
func prefetchBatch(base sys.Addr, batch []work)
