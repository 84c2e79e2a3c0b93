package sys

import "sync/atomic"

// A Pager gives memory to a growing region just before its first use, in whichever page size is cheaper.
//
// Huge pages usually cost a tenth as much. But a virtual machine that reports its free
// memory to its host loses exactly the free huge pages, and then one stalls the program
// for milliseconds. So the pager times them, and after a slow one uses small pages for a while.
type Pager struct {
	steady bool
	// huge says that some of the region is advised to use huge pages.
	huge bool
	// ready is the end of what has been paged, and advised the end of what may use huge pages.
	ready, advised Addr
	// smallUntil is where huge pages are next tried, and patience how far that was put off.
	smallUntil Addr
	patience   Size
	// A helper thread pages the region from aheadFrom to aheadTo. It shares only these.
	aheadFrom, aheadTo atomic.Uintptr
}

const (
	adviseHugePages  = 14
	adviseSmallPages = 15
	advisePopulate   = 23

	// A step is small enough to be still in the cache when the program gets to it.
	pagerStep = 128 * KiB
	// slowHugePage is twice what its small pages usually cost, since it is also faster to use.
	slowHugePage = 1200 * Microsecond
	mostPatience = 128 * MiB
	// A helper keeps a huge page clear of the program, so that the two never wait for the same one.
	nearestAhead, farthestAhead = HugePageSize, 3 * HugePageSize
)

// SetSteady rules huge pages out, for a program that must not stall, or in again.
func (p *Pager) SetSteady(on bool) {
	if next := p.ready.RoundUp(HugePageSize); on && next < p.advised {
		advise(Range{next, p.advised}, adviseSmallPages)
		p.advised = next
	}
	p.steady = on
}

// Prepare is told that the region's first used bytes will be in use. Dense says that all of them will
// be written soon. The first huge page's worth is left alone, so that a small program stays small.
func (p *Pager) Prepare(region *Region, used Size, dense bool) {
	start := region.Start.Plus(HugePageSize)
	p.ready, p.advised = max(p.ready, start), max(p.advised, start)
	end := region.Start.Plus(used)
	if end <= p.ready {
		return
	}
	next := p.ready.RoundUp(HugePageSize)
	if end > next && (end > p.smallUntil && !p.steady || end <= p.advised) {
		p.tryHuge(Range{next, end.RoundUp(HugePageSize)})
		return
	}
	pages := Range{p.ready, end.RoundUp(pagerStep)}
	if p.ready = pages.End; dense {
		advise(pages, advisePopulate)
	}
}

// Advising all that came before keeps it one mapping.
func (p *Pager) adviseUpTo(end Addr) {
	if end > p.advised {
		advise(Range{p.advised, end}, adviseHugePages)
		p.advised, p.huge = end, true
	}
}

// HasHugePages reports whether the pager has asked for any since UseSmallPages.
func (p *Pager) HasHugePages() bool { return p.huge }

// UseSmallPages comes before any of the region is released. It also makes the region one mapping again.
func (p *Pager) UseSmallPages(region *Region) {
	region.UseSmallPages()
	p.advised, p.huge = p.ready.RoundUp(HugePageSize), false
	p.ready = p.advised
}

// Reuse is told that the first size bytes of a released range will be in use. Only a long
// range is worth the mapping that huge pages need.
func (p *Pager) Reuse(released Range, size Size) {
	chunks := Range{released.Start.RoundUp(HugePageSize), released.End.RoundDown(HugePageSize)}
	if !p.steady && chunks.Start < released.Start.Plus(size) && chunks.Start.Plus(8*HugePageSize) <= chunks.End {
		advise(chunks, adviseHugePages)
		p.huge = true
	}
}

// ForgetAhead takes back what PlanAhead gave.
func (p *Pager) ForgetAhead() { p.aheadTo.Store(0) }

// PlanAhead gives Help some of the region beyond its used bytes, short of the size that it
// is expected to reach. It reports whether there is any.
func (p *Pager) PlanAhead(region *Region, used, expected Size) bool {
	used, expected = used.RoundUp(HugePageSize), expected&^(HugePageSize-1)
	from, to := region.Start.Plus(used+nearestAhead), region.Start.Plus(min(used+farthestAhead, expected))
	if from >= to {
		return false
	}
	if to > region.Range().End || to > p.advised && !p.steady {
		// Changing a mapping waits for the helper's fault, so it is done in long strides.
		stride := min(used+8*farthestAhead, expected)
		if !region.GrowTo(stride, HeapZone) {
			return false
		}
		if !p.steady {
			p.adviseUpTo(region.Start.Plus(stride))
		}
	}
	p.aheadFrom.Store(max(uintptr(from), p.aheadFrom.Load()))
	p.aheadTo.Store(uintptr(to))
	return true
}

// Help pages a little of what PlanAhead gave it, and reports whether there was any. It needs no lock.
func (p *Pager) Help() bool {
	from := p.aheadFrom.Load()
	if from >= p.aheadTo.Load() {
		return false
	}
	if p.aheadFrom.CompareAndSwap(from, from+uintptr(pagerStep)) {
		// Unlike a system call, a fault holds up nobody's malloc. The program may be using the page by now.
		for page := Addr(from); page < Addr(from).Plus(pagerStep); page = page.Plus(PageSize) {
			At[atomic.Uint32](page).Add(0)
		}
	}
	return true
}

func (p *Pager) tryHuge(pages Range) {
	p.adviseUpTo(pages.End)
	p.ready = pages.End
	began := Now()
	pages.Start.Store(0)
	if Now()-began <= slowHugePage {
		p.patience /= 2
		return
	}
	p.patience = min(max(2*p.patience, 8*HugePageSize), mostPatience)
	p.smallUntil = pages.End.Plus(p.patience)
}

// GrowTable grows a table that is read at random, by huge pages once it is too large for the TLB.
func (p *Pager) GrowTable(table *Region, size Size, zone Zone) bool {
	before := table.Size.RoundUp(HugePageSize)
	if size <= before || before < 2*HugePageSize || p.steady || table.smallPages {
		return table.GrowTo(size, zone)
	}
	if !table.GrowTo(size.RoundUp(HugePageSize), zone) {
		return false
	}
	advise(Range{table.Start.Plus(before), table.Range().End}, adviseHugePages)
	return true
}
