package sys

import (
	"math"
	"math/bits"
)

// A Table maps addresses to values. Entries are dense, so a pass over them costs
// no more than their number, and neighbouring keys use neighbouring buckets.
type Table[V any] struct {
	entries Vec[Entry[V]]
	buckets Vec[entryNumber] // a power of two of them, no fewer than the entries
	// reviewed counts the first entries, which have not changed since EndReview.
	reviewed int
}

// An Entry is a key and its value.
type Entry[V any] struct {
	Key   Addr
	Value V
	next  entryNumber
}

// An entryNumber is an entry's index plus one. Zero ends a chain.
type entryNumber uint32

// Len counts the entries.
func (t *Table[V]) Len() int { return len(t.entries.Items) }

// Entries views all entries, until the table next changes.
func (t *Table[V]) Entries() []Entry[V] { return t.entries.Items }

func (t *Table[V]) bucket(key Addr) *entryNumber {
	hash := uint64(key>>3) + uint64(key>>12)*0x9e3779b97f4a7c15>>32
	return &t.buckets.Items[hash&uint64(len(t.buckets.Items)-1)]
}

// linkTo returns the link that leads to key's entry, or the end of its chain.
func (t *Table[V]) linkTo(key Addr) *entryNumber {
	link := t.bucket(key)
	for *link != 0 && t.entries.Items[*link-1].Key != key {
		link = &t.entries.Items[*link-1].next
	}
	return link
}

// IndexOf returns the key's place in Entries, or -1.
func (t *Table[V]) IndexOf(key Addr) int {
	if t.Len() == 0 {
		return -1
	}
	return int(*t.linkTo(key)) - 1
}

// Find returns the key's value, or nil. The pointer lasts until the table next changes.
func (t *Table[V]) Find(key Addr) *V {
	if index := t.IndexOf(key); index >= 0 {
		return &t.entries.Items[index].Value
	}
	return nil
}

// Add adds a key that is not in the table, and reports whether there was memory for it.
func (t *Table[V]) Add(key Addr, value V) bool {
	if t.Len() == t.buckets.Len() && !t.resizeBuckets() {
		return false
	}
	bucket := t.bucket(key)
	if !t.entries.Push(Entry[V]{key, value, *bucket}) {
		return false
	}
	*bucket = entryNumber(t.Len())
	return true
}

func (t *Table[V]) resizeBuckets() bool {
	count := max(1<<bits.Len(uint(t.Len())), 16)
	var buckets Vec[entryNumber]
	if count > math.MaxUint32 || !buckets.Reserve(count) {
		return false
	}
	t.buckets.Release()
	t.buckets.Items = buckets.Items[:count]
	t.rechain()
	return true
}

// rechain links every entry into buckets that are all empty.
func (t *Table[V]) rechain() {
	for i := range t.entries.Items {
		entry := &t.entries.Items[i]
		bucket := t.bucket(entry.Key)
		entry.next, *bucket = *bucket, entryNumber(i+1)
	}
}

// Remove removes a key, and reports whether it was there.
func (t *Table[V]) Remove(key Addr) bool {
	if t.Len() == 0 {
		return false
	}
	link := t.linkTo(key)
	number := *link
	if number == 0 {
		return false
	}
	hole := int(number - 1)
	*link = t.entries.Items[hole].next
	if hole < t.reviewed {
		t.reviewed--
		hole = t.move(t.reviewed, hole)
	}
	t.move(t.Len()-1, hole)
	t.entries.Pop()
	return true
}

// move fills a hole with another entry, and returns the hole that that leaves.
func (t *Table[V]) move(from, hole int) int {
	if entries := t.entries.Items; from != hole {
		*t.linkTo(entries[from].Key) = entryNumber(hole + 1)
		entries[hole] = entries[from]
	}
	return from
}

// Review is Retain, but if onlyNew it passes over the entries that have not changed since EndReview.
func (t *Table[V]) Review(onlyNew bool, keep func(*Entry[V]) bool) {
	switch {
	case !onlyNew:
		t.Retain(keep)
	case t.reviewed < t.Len()/4:
		// Chaining all anew costs less than removing many one by one.
		t.retainFrom(t.reviewed, keep)
	default:
		for i := t.Len() - 1; i >= t.reviewed; i-- {
			if entry := &t.entries.Items[i]; !keep(entry) {
				t.Remove(entry.Key)
			}
		}
	}
}

// EndReview makes all the entries old.
func (t *Table[V]) EndReview() { t.reviewed = t.Len() }

// ToReview views the entries that Review would visit.
func (t *Table[V]) ToReview(onlyNew bool) []Entry[V] {
	if onlyNew {
		return t.entries.Items[t.reviewed:]
	}
	return t.entries.Items
}

// Change is Find for a value that is about to change, and so needs a new review.
func (t *Table[V]) Change(key Addr) *V {
	index := t.IndexOf(key)
	if index < 0 {
		return nil
	}
	if index < t.reviewed {
		value := t.entries.Items[index].Value
		t.Remove(key)
		t.Add(key, value) // in the room just made
		index = t.Len() - 1
	}
	return &t.entries.Items[index].Value
}

// Retain removes the entries that keep rejects. It calls keep once for each, in order.
func (t *Table[V]) Retain(keep func(*Entry[V]) bool) { t.retainFrom(0, keep) }

func (t *Table[V]) retainFrom(first int, keep func(*Entry[V]) bool) {
	entries, kept := t.entries.Items, first
	t.reviewed = first
	for i := first; i < len(entries); i++ {
		if keep(&entries[i]) {
			if kept != i {
				entries[kept] = entries[i]
			}
			kept++
		}
	}
	if kept == len(entries) {
		return
	}
	t.entries.Items = entries[:kept]
	// Clearing far more buckets than there were entries would cost more than the pass did.
	if t.buckets.Len() <= 16*len(entries) || !t.resizeBuckets() {
		clear(t.buckets.Items)
		t.rechain()
	}
}

// Shed gives the system the memory that removed entries took.
func (t *Table[V]) Shed() {
	t.entries.Shed()
	if t.buckets.Len() > 4*t.Len()+1024 {
		t.resizeBuckets()
	}
}

// Clear empties the table.
func (t *Table[V]) Clear() { t.Retain(func(*Entry[V]) bool { return false }) }

// Release empties the table and frees its storage.
func (t *Table[V]) Release() {
	t.reviewed = 0
	t.entries.Release()
	t.buckets.Release()
}
