package sys

// A RangeSet holds ranges with distinct starts, in order, each with a value.
// It is a treap whose priorities are hashes of the starts.
type RangeSet[V any] struct {
	root *RangeNode[V]
}

// A RangeNode stays at its address until it is removed.
type RangeNode[V any] struct {
	Range
	Value       V
	left, right *RangeNode[V]
}

func (n *RangeNode[V]) priority() uint64 { return Mix(uint64(n.Start)) }

// split divides a tree into the nodes that start below key, and the rest.
func (n *RangeNode[V]) split(key Addr) (below, rest *RangeNode[V]) {
	if n == nil {
		return nil, nil
	}
	if n.Start < key {
		n.right, rest = n.right.split(key)
		return n, rest
	}
	below, n.left = n.left.split(key)
	return below, n
}

// join combines a tree with one whose nodes all start higher.
func (n *RangeNode[V]) join(higher *RangeNode[V]) *RangeNode[V] {
	switch {
	case n == nil:
		return higher
	case higher == nil:
		return n
	case n.priority() > higher.priority():
		n.right = n.right.join(higher)
		return n
	}
	higher.left = n.join(higher.left)
	return higher
}

// Empty reports whether the set has no range.
func (s *RangeSet[V]) Empty() bool { return s.root == nil }

// Add adds a range, or lengthens the one with the same start. It returns nil when out of memory.
func (s *RangeSet[V]) Add(r Range) *RangeNode[V] {
	node := s.AtOrBelow(r.Start)
	if node != nil && node.Start == r.Start {
		node.End = max(node.End, r.End)
		return node
	}
	if node = New[RangeNode[V]](); node != nil {
		node.Range = r
		below, above := s.root.split(r.Start)
		s.root = below.join(node).join(above)
	}
	return node
}

// Remove removes a node of the set.
func (s *RangeSet[V]) Remove(node *RangeNode[V]) {
	link := &s.root
	for *link != node {
		if node.Start < (*link).Start {
			link = &(*link).left
		} else {
			link = &(*link).right
		}
	}
	*link = node.left.join(node.right)
	Delete(node)
}

// RemoveWithin removes the ranges that lie wholly in outer.
func (s *RangeSet[V]) RemoveWithin(outer Range) {
	for node := s.AtOrAbove(outer.Start); node != nil && node.Start < outer.End; {
		next := s.AtOrAbove(node.Start + 1)
		if node.End <= outer.End {
			s.Remove(node)
		}
		node = next
	}
}

// Clear removes every range.
func (s *RangeSet[V]) Clear() {
	for s.root != nil {
		s.Remove(s.root)
	}
}

// AtOrBelow returns the last range that starts at or below a, or nil.
func (s *RangeSet[V]) AtOrBelow(a Addr) (found *RangeNode[V]) {
	for node := s.root; node != nil; {
		if node.Start <= a {
			found, node = node, node.right
		} else {
			node = node.left
		}
	}
	return found
}

// AtOrAbove returns the first range that starts at or above a, or nil.
func (s *RangeSet[V]) AtOrAbove(a Addr) (found *RangeNode[V]) {
	for node := s.root; node != nil; {
		if node.Start >= a {
			found, node = node, node.left
		} else {
			node = node.right
		}
	}
	return found
}

// Covers reports whether the range that starts nearest below r covers it.
func (s *RangeSet[V]) Covers(r Range) bool {
	node := s.AtOrBelow(r.Start)
	return node != nil && node.Covers(r)
}

// All visits the ranges in order. The set must not change meanwhile.
func (s *RangeSet[V]) All(yield func(*RangeNode[V]) bool) { s.root.walk(yield) }

func (n *RangeNode[V]) walk(yield func(*RangeNode[V]) bool) bool {
	return n == nil || n.left.walk(yield) && yield(n) && n.right.walk(yield)
}
