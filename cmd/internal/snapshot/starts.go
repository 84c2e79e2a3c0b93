package snapshot

import (
	"math/bits"
	"sort"
)

// A granule is an offset in the heap, divided by format.Granule.
type granule uint64

// A startIndex turns granules into objects and back. It is a bitmap of where objects start, less its
// empty words, so it mostly stays in the processor's cache and never outgrows the file.
type startIndex struct {
	words []startWord
	// buckets[key>>shift] is the first word whose key is in that bucket or a later one.
	buckets []uint32
	shift   uint
}

type startWord struct {
	bits  uint64
	key   uint32 // the granules' number, divided by 64
	first Object
}

// add is called with rising granules.
func (s *startIndex) add(at granule, o Object) {
	key := uint32(at / 64)
	if len(s.words) == 0 || s.words[len(s.words)-1].key != key {
		s.words = append(s.words, startWord{key: key, first: o})
	}
	s.words[len(s.words)-1].bits |= 1 << (at % 64)
}

// finish comes between the last add and the first find.
func (s *startIndex) finish() {
	if len(s.words) == 0 {
		return
	}
	for int(s.words[len(s.words)-1].key>>s.shift) > 4*len(s.words) {
		s.shift++
	}
	s.words = append(NewArray[startWord](len(s.words))[:0], s.words...)
	for i, word := range s.words {
		for len(s.buckets) <= int(word.key>>s.shift) {
			s.buckets = append(s.buckets, uint32(i))
		}
	}
	s.buckets = append(s.buckets, uint32(len(s.words)))
}

// prefetch starts to load what find will need.
func (s *startIndex) prefetch(at granule) {
	if bucket := uint64(at/64) >> s.shift; bucket+1 < uint64(len(s.buckets)) {
		prefetch(&s.words[s.buckets[bucket]].key)
	}
}

// find returns the object that starts at a granule, or None.
func (s *startIndex) find(at granule) Object {
	bucket := uint64(at/64) >> s.shift
	if bucket+1 >= uint64(len(s.buckets)) {
		return None
	}
	key, words := uint32(at/64), s.words[s.buckets[bucket]:s.buckets[bucket+1]]
	if len(words) > 1 {
		words = words[sort.Search(len(words), func(i int) bool { return words[i].key >= key }):]
	}
	bit := uint64(1) << (at % 64)
	if len(words) == 0 || words[0].key != key || words[0].bits&bit == 0 {
		return None
	}
	return words[0].first + Object(bits.OnesCount64(words[0].bits&(bit-1)))
}

func (s *startIndex) granuleOf(o Object) granule {
	word := s.words[sort.Search(len(s.words), func(i int) bool { return s.words[i].first > o })-1]
	for range o - word.first {
		word.bits &= word.bits - 1
	}
	return granule(word.key)*64 + granule(bits.TrailingZeros64(word.bits))
}
