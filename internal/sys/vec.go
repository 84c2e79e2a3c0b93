package sys

// A Vec is a slice that grows in the arena.
type Vec[T any] struct {
	// Items may be resliced from index 0 within its capacity.
	Items []T
}

// Reserve makes room for extra more items, and reports whether it could.
func (v *Vec[T]) Reserve(extra int) bool {
	return len(v.Items)+extra <= cap(v.Items) || v.grow(len(v.Items)+extra)
}

func (v *Vec[T]) grow(count int) bool {
	size := Size(1) << pieceOrder(Size(count)*SizeOf[T]())
	storage := Allocate(size)
	if storage == 0 {
		return false
	}
	grown := SliceAt[T](storage, int(size/SizeOf[T]()))[:len(v.Items)]
	if len(grown) > 0 {
		// Copying bytes keeps Go's write barriers out of it.
		used := Size(len(grown)) * SizeOf[T]()
		copy(storage.Span(used).Bytes(), AddrOf(&v.Items[0]).Span(used).Bytes())
	}
	v.Release()
	v.Items = grown
	return true
}

// Push appends an item, and reports whether there was memory for it.
func (v *Vec[T]) Push(item T) bool {
	n := len(v.Items)
	if n == cap(v.Items) && !v.grow(n+1) {
		return false
	}
	v.Items = v.Items[:n+1]
	v.Items[n] = item
	return true
}

// Pop removes the last item, which must exist.
func (v *Vec[T]) Pop() T {
	last := len(v.Items) - 1
	item := v.Items[last]
	v.Items = v.Items[:last]
	return item
}

// Retain removes the items that keep rejects.
func (v *Vec[T]) Retain(keep func(*T) bool) {
	kept := 0
	for i := range v.Items {
		if item := &v.Items[i]; keep(item) {
			v.Items[kept] = *item
			kept++
		}
	}
	v.Items = v.Items[:kept]
}

// Len counts the items.
func (v *Vec[T]) Len() int { return len(v.Items) }

// Clear removes all items and keeps the storage.
func (v *Vec[T]) Clear() { v.Items = v.Items[:0] }

// Shed gives the system the pages beyond the items, and keeps the capacity.
func (v *Vec[T]) Shed() {
	if cap(v.Items) > 0 {
		start := AddrOf(&v.Items[:1][0])
		Range{start.Plus(Size(len(v.Items)) * SizeOf[T]()), start.Plus(Size(cap(v.Items)) * SizeOf[T]())}.Pages().Discard()
	}
}

// Release removes all items and frees the storage.
func (v *Vec[T]) Release() {
	if cap(v.Items) > 0 {
		Release(AddrOf(&v.Items[:1][0]), Size(cap(v.Items))*SizeOf[T]())
	}
	v.Items = nil
}
