package pacer

import "tansu/internal/sys"

// A Keeper decides how much free memory to keep. It goes by what the latest three major collections
// needed. A program that soon needs again what was released is given longer next time.
type Keeper struct {
	targets [3]sys.Size
	largest [2]sys.Size
	// quiet counts the latest collections in a row that followed hardly any allocation.
	quiet int

	// peak is the need that is kept for hold after peakAt, when it was last approached.
	peak         sys.Size
	peakAt, hold sys.Nanos
	// formerPeakAt is the peakAt before the peak last fell far, or 0 once the need has risen again.
	formerPeakAt sys.Nanos
}

// A Need is what a program asked of the heap up to a major collection.
type Need struct {
	// Target is the pacer's, and Largest the largest request.
	Live, Target, Largest, Allocated sys.Size
	At                               sys.Nanos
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

	if period := n.At - k.formerPeakAt; k.formerPeakAt != 0 && IsSurplus(need, k.peak) {
		if k.formerPeakAt, k.hold = 0, 0; period < longestPeriod {
			k.hold = 2 * period
		}
	}
	switch {
	case need >= k.peak/4*3:
		k.peak, k.peakAt = max(k.peak, need), n.At
	case n.At-k.peakAt < k.hold:
		wanted = max(wanted, k.peak)
	case IsSurplus(k.peak, wanted):
		k.peak, k.peakAt, k.formerPeakAt = wanted, n.At, k.peakAt
	}
	// Only a program that wants its memory back collects three times over.
	if k.quiet >= 2 {
		return 0
	}
	return wanted.Less(n.Live)
}

// IsSurplus reports whether free memory exceeds what is wanted by enough to be worth releasing.
func IsSurplus(free, wanted sys.Size) bool { return free > wanted+wanted/2+16*sys.MiB }
