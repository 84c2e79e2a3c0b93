package sys

// A Pager gives memory to a growing region just before its first use, in whichever page size is cheaper.
//
// Huge pages usually cost a tenth as much. But a virtual machine that reports its free
// memory to its host loses exactly the free huge pages, and then one stalls the program
// for milliseconds. So the pager times them, and after a slow one uses small pages for a while.
type Pager struct {
	// ready is the end of what has been paged, and advised the end of what may use huge pages.
	ready, advised Addr
	// smallUntil is where huge pages are next tried, and patience how far that was put off.
	smallUntil Addr
	patience   Size
}

const (
	adviseHugePages = 14
	advisePopulate  = 23

	// A step is small enough to be still in the cache when the program gets to it.
	pagerStep = 128 * KiB
	// slowHugePage is twice what its small pages usually cost, since it is also faster to use.
	slowHugePage = 1200 * Microsecond
	mostPatience = 128 * MiB
)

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
	if end > next && end > p.smallUntil {
		p.tryHuge(Range{next, end.RoundUp(HugePageSize)})
		return
	}
	pages := Range{p.ready, end.RoundUp(pagerStep)}
	if p.ready = pages.End; dense {
		advise(pages, advisePopulate)
	}
}

func (p *Pager) tryHuge(pages Range) {
	// Advising all that came before keeps it one mapping.
	advise(Range{p.advised, pages.End}, adviseHugePages)
	p.ready, p.advised = pages.End, pages.End
	began := Now()
	pages.Start.Store(0)
	if Now()-began <= slowHugePage {
		p.patience /= 2
		return
	}
	p.patience = min(max(2*p.patience, 8*HugePageSize), mostPatience)
	p.smallUntil = pages.End.Plus(p.patience)
}
