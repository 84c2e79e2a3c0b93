package pacer

import "tansu/internal/sys"

// A Keeper decides how much free memory to keep. It goes by what the latest three major collections
// needed. A program that soon needs again what was released is given longer next time.
type Keeper struct {
	targets [3]sys.Size
	largest [2]sys.Size
	// quiet counts the latest collections in a row that followed hardly any allocation.
	quiet int

	// last is the latest collection's, and atRelease that of the latest one to release some.
	last, atRelease Need
	// Using half of released again is a regret. It is 0 after one.
	released sys.Size
	// After a regret, peak is kept until hold has passed with no need near peakNeed.
	peak, peakNeed sys.Size
	peakAt, hold   sys.Nanos
}

// A Need is what a program asked of the heap up to a major collection.
type Need struct {
	// Target is the pacer's, and Largest the largest request.
	Live, Target, Largest, Allocated sys.Size
	// Size is the heap's, and Reused is all the released memory that has ever been used again.
	Size, Reused sys.Size
	At           sys.Nanos
}

// longestPeriod is the period from which releasing and refaulting cost too little to avoid.
const longestPeriod = 30 * sys.Second

// Room takes in a major collection, and returns how much free memory is worth keeping.
func (k *Keeper) Room(n Need) sys.Size {
	k.targets = [3]sys.Size{n.Target, k.targets[0], k.targets[1]}
	k.largest = [2]sys.Size{n.Largest, k.largest[0]}
	if k.quiet++; n.Allocated >= sys.MiB {
		k.quiet = 0
	}
	need := n.Target + 2*n.Largest
	wanted := max(k.targets[0], k.targets[1], k.targets[2]) + 2*max(k.largest[0], k.largest[1])

	if gap := n.At - k.atRelease.At; k.released != 0 && n.Reused-k.atRelease.Reused >= k.released/2 {
		if k.released = 0; gap < longestPeriod {
			k.peak, k.peakNeed, k.hold = k.atRelease.Size, need, min(max(8*gap, sys.Second), 2*longestPeriod)
		}
	}
	if k.last = n; need >= k.peakNeed/8*7 {
		k.peakAt = n.At
	}
	if n.At-k.peakAt < k.hold {
		wanted = max(wanted, k.peak)
	} else {
		k.hold = 0
	}
	// Only a program that wants its memory back collects three times over.
	if k.quiet >= 2 {
		return 0
	}
	return wanted.Less(n.Live)
}

// NoteRelease says that about that much is being released after the latest collection.
func (k *Keeper) NoteRelease(size sys.Size) {
	// A release that takes several collections is one.
	if k.released == 0 || k.last.Reused != k.atRelease.Reused {
		k.atRelease, k.released = k.last, size
	}
}

// IsSurplus reports whether free memory exceeds what is wanted by enough to be worth releasing.
func IsSurplus(free, wanted sys.Size) bool { return free > wanted+wanted/2+16*sys.MiB }
