package snapshot

import (
	"syscall"

	"tansu/internal/heap"
	"tansu/internal/mark"
	"tansu/internal/profile"
	"tansu/internal/roots"
	"tansu/internal/snapshot/format"
	"tansu/internal/sys"
	"tansu/internal/weak"
)

// A Job says what snapshot to write, and where.
type Job struct {
	To      sys.Sink
	Reason  format.Reason
	Graph   bool
	Version string
	// Process and Resident are the original's, if this is a copy. Foreign is then memory that the original does not have.
	Process  sys.TaskID
	Resident sys.Size
	Foreign  sys.Range
}

// A Subject is the collector that is described.
type Subject struct {
	Serves     format.Heap
	Heap       *heap.Heap
	Tracer     *mark.Tracer
	Roots      *roots.Set
	Profile    *profile.Profile
	Weak       *weak.References
	WeakTables *weak.Tables
	// Annotated says that there may be debugging objects.
	Annotated bool
}

// A Writer writes one snapshot at a time. It is too large for a stack.
type Writer struct {
	output
	Subject
	job Job
	modules
	classes classes
	survey
	// sampled has the sites of the objects that are samples.
	sampled sys.Table[profile.Site]
	scratch [format.MaxText]byte
}

// Begin writes all that does not need the world stopped.
func (w *Writer) Begin(job *Job, subject *Subject) {
	w.job, w.Subject = *job, *subject
	w.begin(job.To)
	h := w.Heap
	w.record(format.Process, uint64(job.Process), uint64(sys.WallTime()/sys.Millisecond), uint64(job.Reason), uint64(w.Serves))
	w.text(sys.ReadLink("/proc/thread-self/exe\x00", w.scratch[:]))
	w.text(job.Version)
	w.number(uint64(h.Base))
	w.number(uint64(h.Size))
	w.number(flag(job.Graph))
	inBlocks := h.ResidentInBlocks()
	w.record(format.Memory, uint64(job.Resident), uint64(inBlocks), uint64(h.Used().Resident().Less(inBlocks)+h.UnusedResident()),
		uint64(h.TablesResident()+sys.ArenaRange().Resident()), uint64(h.Released()))
	w.writeModules()
	w.writeProfile()
}

func flag(set bool) uint64 {
	if set {
		return 1
	}
	return 0
}

func (w *Writer) writeProfile() {
	for _, node := range w.Profile.Nodes() {
		w.record(format.Site, uint64(node.Value.Inner), uint64(node.Value.Return))
	}
	w.Profile.CountAlive(w.Weak)
	for _, sample := range w.Profile.Samples.Items {
		if object := w.Weak.Target(sample.Object); w.sampled.Find(object) == nil {
			w.sampled.Add(object, sample.Site)
		}
	}
	w.Profile.EachTally(func(site profile.Site, t *profile.Tally) {
		if t.Allocated.Objects > 0 && site != 0 {
			w.record(format.Allocated, uint64(site), t.Allocated.Objects, uint64(t.Allocated.Size), t.Alive.Objects, uint64(t.Alive.Size))
		}
		if t.Mistaken.Objects > 0 {
			w.record(format.Mistaken, uint64(site), t.Mistaken.Objects, uint64(t.Mistaken.Size))
		}
	})
}

// Notice adds a remark, unless it is empty.
func (w *Writer) Notice(text string) {
	if text != "" {
		w.record(format.Notice)
		w.text(text)
	}
}

// Abandon leaves the file without its end, so that nobody takes it for a whole one.
func (w *Writer) Abandon(why syscall.Errno) { w.failure = why }

// End returns the first failure, or 0.
func (w *Writer) End() syscall.Errno {
	w.loaded.Release()
	w.classes.numbers.Release()
	w.stacks.Release()
	w.sampled.Release()
	w.classes, w.survey = classes{}, survey{}
	return w.end()
}
