package profile

import (
	"sync/atomic"

	"tansu/internal/sys"
	"tansu/internal/weak"
)

// The mean distance between samples, in bytes allocated, is doubled up to this often while they come too fast.
const leastInterval, mostDoublings = 512 * sys.KiB, 4

// An Amount is a number of objects, and their size.
type Amount struct {
	Objects uint64
	Size    sys.Size
}

func (a *Amount) add(other Amount) { a.Objects, a.Size = a.Objects+other.Objects, a.Size+other.Size }

// A Tally is what is known of a site. Alive is brought up to date by CountAlive.
type Tally struct{ Allocated, Alive, Mistaken Amount }

// A Sample stands for an amount of allocation.
type Sample struct {
	Object weak.Reference
	Site   Site
	Amount
}

// A Profile samples allocation. The distances are random, so that no rhythm of the program's skews it.
type Profile struct {
	Sites
	Sampling bool
	Samples  sys.Vec[Sample]

	tallies sys.Table[Tally]
	// untilNext is how much is still to be allocated before the next sample.
	untilNext sys.Size
	// interval is the mean with which that was drawn.
	interval         sys.Size
	doublings, added int
	adaptedAt        sys.Nanos
	// passed is what has been allocated without the lock, and is still to be taken off that.
	passed atomic.Uintptr
	drawn  uint64
	// owed has the weights of samples that are to be the next object from a bin, by its address.
	owed sys.Table[sys.Size]
}

func (p *Profile) draw() sys.Size {
	p.drawn, p.interval = p.drawn+1, leastInterval<<p.doublings
	return 1 + sys.Size(sys.Mix(p.drawn))%(2*p.interval)
}

// adapt keeps samples to about one a millisecond, once there are enough to say something.
func (p *Profile) adapt() {
	const enough, batch = 128, 16
	if p.added++; p.added < enough || p.added%batch != 0 {
		return
	}
	now := sys.Now()
	if each := (now - p.adaptedAt) / batch; each < sys.Millisecond {
		p.doublings = min(p.doublings+1, mostDoublings)
	} else if each > 3*sys.Millisecond {
		p.doublings = max(p.doublings-1, 0)
	}
	p.adaptedAt = now
}

// IsNear reports whether a refill of a bin by at most that size needs Advance. If not, Pass is enough.
func (p *Profile) IsNear(bin sys.Addr, size sys.Size) bool {
	return p.untilNext < sys.Size(p.passed.Load())+size || p.owed.Find(bin) != nil
}

// Pass needs no lock.
func (p *Profile) Pass(size sys.Size) { p.passed.Add(uintptr(size)) }

// Advance passes over slots of a size, that much in all, up to the end of the first that is a sample. It returns
// the size of those before it, and the bytes that it stands for, which is 0 if there is none.
func (p *Profile) Advance(total, size sys.Size) (before, weight sys.Size) {
	if size >= leastInterval<<p.doublings {
		return 0, size
	}
	if p.drawn == 0 {
		p.untilNext = p.draw()
	}
	p.untilNext = p.untilNext.Less(sys.Size(p.passed.Swap(0)))
	if p.untilNext >= total {
		p.untilNext -= total
		return total, 0
	}
	before = p.untilNext / size * size
	for p.untilNext < before+size {
		weight += p.interval
		p.untilNext += p.draw()
	}
	// A bin that is cut at the sample has given out only what lies before it.
	if before == 0 {
		p.untilNext = p.untilNext.Less(total)
	} else {
		p.untilNext -= before + size
	}
	return before, weight
}

// Owe notes that the next object from a bin is a sample, and reports whether there was memory to.
func (p *Profile) Owe(bin sys.Addr, weight sys.Size) bool { return p.owed.Add(bin, weight) }

// TakeOwed undoes Owe, and returns the weight, or 0.
func (p *Profile) TakeOwed(bin sys.Addr) (weight sys.Size) {
	if found := p.owed.Find(bin); found != nil {
		weight = *found
		p.owed.Remove(bin)
	}
	return weight
}

func (p *Profile) tally(site Site, change func(*Tally)) {
	key := sys.Addr(site) * sys.Addr(sys.WordSize)
	if p.tallies.Find(key) != nil || p.tallies.Add(key, Tally{}) {
		change(p.tallies.Find(key))
	}
}

// Add records a sample of an object of that size.
func (p *Profile) Add(site Site, size, weight sys.Size, object weak.Reference, references *weak.References) {
	p.adapt()
	amount := Amount{uint64((weight + size/2) / size), weight}
	p.tally(site, func(t *Tally) { t.Allocated.add(amount) })
	if p.Samples.Len() == cap(p.Samples.Items) {
		p.dropDead(references)
		p.Samples.Reserve(p.Samples.Len())
	}
	p.Samples.Push(Sample{object, site, amount})
}

// AddMistake counts a block that looked unreachable, and was freed.
func (p *Profile) AddMistake(site Site, size sys.Size) {
	p.tally(site, func(t *Tally) { t.Mistaken.add(Amount{1, size}) })
}

// ForgetMistakes is for a child process, whose parent reports them.
func (p *Profile) ForgetMistakes() {
	p.EachTally(func(_ Site, t *Tally) { t.Mistaken = Amount{} })
}

func (p *Profile) dropDead(references *weak.References) {
	p.Samples.Retain(func(sample *Sample) bool { return references.Target(sample.Object) != 0 })
}

// CountAlive leaves only the samples whose objects have not been freed, and adds them up.
func (p *Profile) CountAlive(references *weak.References) {
	p.dropDead(references)
	p.EachTally(func(_ Site, t *Tally) { t.Alive = Amount{} })
	for _, sample := range p.Samples.Items {
		p.tally(sample.Site, func(t *Tally) { t.Alive.add(sample.Amount) })
	}
}

// EachTally visits the sites of which something is known.
func (p *Profile) EachTally(visit func(Site, *Tally)) {
	entries := p.tallies.Entries()
	for i := range entries {
		visit(Site(entries[i].Key/sys.Addr(sys.WordSize)), &entries[i].Value)
	}
}
