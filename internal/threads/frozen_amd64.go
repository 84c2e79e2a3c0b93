package threads

import (
	"syscall"

	"tansu/internal/snapshot/format"
	"tansu/internal/sys"
)

// Freeze makes the records in a debugger's copy of the process say where the original's threads were.
// It adds records for the strangers if asked to, and returns one for the caller, which is in no list.
func (r *Registry) Freeze(stopped []format.StoppedThread, strangersToo bool) (*Thread, syscall.Errno) {
	const pc, sp, threadPointer = 16, 19, 21 // in user_regs_struct
	r.process = sys.ProcessID()
	// The IDs would be stale after a raw fork.
	var byHandle sys.Table[*Thread]
	for t := range r.All {
		if t.busy != 0 {
			return nil, syscall.EBUSY
		}
		if byHandle.Find(sys.Addr(t.Handle)) == nil && !byHandle.Add(sys.Addr(t.Handle), t) {
			return nil, syscall.ENOMEM
		}
	}
	r.roll++
	for i := range stopped {
		original := &stopped[i]
		var t *Thread
		if known := byHandle.Find(sys.Addr(original.Registers[threadPointer])); known != nil {
			t = *known
		} else if !strangersToo {
			continue
		} else if t = r.Add(0); t == nil {
			return nil, syscall.ENOMEM
		}
		t.ID, t.Name, t.roll = sys.TaskID(original.ID), sys.AddrOf(&original.Name).CString(), r.roll
		if t.Blocked.SP == 0 || strangersToo {
			t.Blocked = Position{
				SP: sys.Addr(original.Registers[sp]), PC: sys.Addr(original.Registers[pc]), Interrupted: true,
				Registers: sys.Range{Start: sys.AddrOf(&original.Registers), End: sys.AddrOf(original).Plus(sys.SizeOf[format.StoppedThread]())},
			}
		}
	}
	for t := range r.All {
		if t.roll != r.roll {
			r.Remove(t)
		}
	}
	self := sys.New[Thread]()
	if self == nil {
		return nil, syscall.ENOMEM
	}
	self.ID = r.process
	return self, 0
}
