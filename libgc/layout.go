package main

// #include "shim/shim.h"
import "C"

import (
	"unsafe"

	"tansu/internal/compact"
	"tansu/internal/diagnose"
	"tansu/internal/dirty"
	"tansu/internal/finalize"
	"tansu/internal/heap"
	"tansu/internal/profile"
	"tansu/internal/roots"
	"tansu/internal/sys"
	"tansu/internal/threads"
	"tansu/internal/weak"
)

// Each line compiles only if the difference in its index is zero: the shim's mirrors must agree with Go.
func _() {
	var (
		same   [1]struct{}
		view   C.struct_tansu_view
		thread C.struct_tansu_thread
	)
	_ = same[C.TANSU_GRANULE-heap.Granule]
	_ = same[C.TANSU_UNIT_SHIFT-heap.UnitShift]
	_ = same[C.TANSU_EVEN_CLASSES_END-heap.EvenClassesEnd]
	_ = same[C.TANSU_MAX_SMALL-heap.MaxSmall]
	_ = same[C.TANSU_CLASSES-heap.NumClasses]
	_ = same[C.TANSU_KINDS-heap.MaxKinds]
	_ = same[C.TANSU_SPILL_AFTER-heap.SpillAfter]
	_ = same[C.TANSU_DEBUG_HEADER-diagnose.HeaderSize]
	_ = same[C.TANSU_TYPED_ARRAY-heap.TypedArray]
	_ = same[unsafe.Offsetof(gc.Heap)+unsafe.Offsetof(gc.Heap.View)-unsafe.Offsetof(view.base)]
	_ = same[unsafe.Sizeof(view)-unsafe.Sizeof(view.lock)-unsafe.Sizeof(gc.Heap.View)]
	_ = same[unsafe.Offsetof(view.verify)-unsafe.Sizeof(view.lock)-unsafe.Offsetof(gc.Heap.Verify)]
	_ = same[unsafe.Sizeof(C.struct_tansu_unit{})-heap.UnitRecordSize]
	_ = same[unsafe.Sizeof(thread.cache)-unsafe.Sizeof(heap.Cache{})]
	_ = same[unsafe.Offsetof(thread.cache)-unsafe.Offsetof(threads.Thread{}.Cache)]
	_ = same[unsafe.Offsetof(C.struct_tansu_launch{}.value)-unsafe.Offsetof(threads.Launch{}.Value)]
	_ = same[C.TANSU_INSTANCE-heap.Instance]
	_ = same[unsafe.Sizeof(C.struct_tansu_frame{})-unsafe.Sizeof(profile.Frame{})]
	_ = same[unsafe.Sizeof(C.struct_tansu_due{})-unsafe.Sizeof(finalize.Due{})]
	_ = same[C.TANSU_INVERSE_SHIFT-heap.InverseShift]
	_ = same[C.TANSU_DYING-finalize.Dying]
	_ = same[C.TANSU_GENERATION_SHIFT-weak.GenerationShift]
	_ = same[unsafe.Sizeof(C.struct_tansu_trailer{})-unsafe.Sizeof(finalize.Trailer{})]
	_ = same[unsafe.Sizeof(C.struct_tansu_weak_entry{})-unsafe.Sizeof(weak.Entry{})]
	_ = same[unsafe.Sizeof(C.struct_tansu_signalling{})-unsafe.Sizeof(threads.Signalling{})]
	_ = same[unsafe.Offsetof(C.struct_tansu_layout_record{}.kind)-unsafe.Offsetof(compact.Layout{}.Kind)]
	_ = same[unsafe.Sizeof(C.struct_tansu_errand{})-unsafe.Sizeof(threads.Errand{})]
	_ = same[unsafe.Sizeof(C.struct_tansu_barrier{})-unsafe.Sizeof(dirty.BarrierTable{})]
	_ = same[unsafe.Sizeof(C.struct_tansu_action{})-unsafe.Sizeof(sys.SignalAction{})]
	_ = same[unsafe.Sizeof(C.struct_tansu_process{})-unsafe.Sizeof(roots.Process{})]
}
