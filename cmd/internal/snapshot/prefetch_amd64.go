package snapshot

// prefetch starts to load a value. Unlike a load, it does not hold up the instructions that follow.
//
//go:noescape
func prefetch(value *uint32)
