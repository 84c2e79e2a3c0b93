package main

// #include "shim/shim.h"
// #include "shim/variables.h"
import "C"

import (
	"tansu/internal/collector"
	"tansu/internal/heap"
	"tansu/internal/mark"
	"tansu/internal/sys"
	"tansu/internal/threads"
	"tansu/internal/weak"
)

const mostMarkers = 64

// currentThread returns the calling thread's record, or nil.
func currentThread() *threads.Thread { return *as[*threads.Thread](&local().thread) }

func setCurrentThread(t *threads.Thread) { *as[sys.Addr](&local().thread) = sys.AddrOf(t) }

// caller starts the collector and adopts the calling thread, if need be. Thread is nil if there is no memory for that.
func caller() collector.Caller {
	if currentThread() == nil {
		adopt()
	}
	return collector.Caller{Thread: currentThread(), SP: sys.Addr(local().entry_sp)}
}

func describeThread() (facts C.struct_tansu_thread_facts) {
	shim(C.tansu_describe_thread).Notify(sys.AddrOf(&facts))
	return facts
}

func adopt() {
	if start(false); currentThread() != nil {
		return
	}
	facts := describeThread()
	shim(C.tansu_expect_exit).Notify(0)
	gc.Lock()
	gc.NoticeFork(nil)
	self := gc.Threads.Add(threads.Handle(facts.handle))
	noteUnrecorded(self == nil)
	if self != nil {
		if gc.Threads.IsGuest() {
			self.ID = sys.OwnerOfClock(int32(facts.clock)) // the thread that a vfork child stands in for
		}
		self.Adopted = true
		self.Cache.AddKind(heap.Normal)
		self.Stacks = threads.Stacks{
			Own:       sys.Range{Start: sys.Addr(facts.stack_start), End: sys.Addr(facts.stack_end)},
			Grows:     bool(facts.stack_grows),
			Bottom:    sys.Addr(facts.stack_end),
			StaticTLS: sys.Range{Start: sys.Addr(facts.handle - facts.static_tls_size), End: sys.Addr(facts.handle)},
			FakeStack: sys.Addr(facts.fake_stack),
		}
		gc.Roots.NoticeStack(self, sys.Addr(local().entry_sp))
		setCurrentThread(self)
	}
	gc.Unlock()
}

// noteUnrecorded keeps the count of threads whose roots cannot be found. It needs the lock.
func noteUnrecorded(unrecorded bool) {
	gc.Unrecorded += int(cBool(unrecorded) - cBool(bool(local().unrecorded)))
	local().unrecorded = C.bool(unrecorded)
}

// forget needs the lock.
func forget(self *threads.Thread) {
	setCurrentThread(nil)
	gc.RemoveThread(self)
}

//export GC_register_my_thread
func GC_register_my_thread(base pointer) C.int {
	wasKnown := currentThread() != nil
	self := caller().Thread
	if self == nil {
		return C.int(weak.NoMemory)
	}
	if self.Registered {
		return C.int(weak.Duplicate)
	}
	gc.Lock()
	self.Registered, self.Adopted = true, wasKnown
	gc.SetStackBottom(self, base.addr().Load())
	gc.Unlock()
	return C.int(weak.Success)
}

//export GC_unregister_my_thread
func GC_unregister_my_thread() C.int {
	gc.Lock()
	noteUnrecorded(false)
	if self := currentThread(); self != nil {
		if self.Registered = false; !self.Adopted && self.Launch == nil {
			forget(self)
		}
	}
	gc.Unlock()
	return C.int(weak.Success)
}

//export GC_thread_is_registered
func GC_thread_is_registered() C.int {
	self := currentThread()
	return cBool(self != nil && self.Registered)
}

// Other keys' destructors may still use the heap, so the thread stays known until the last round of them.
//
//export tansu_thread_exiting
func tansu_thread_exiting() (callAgain bool) {
	const destructorRounds = 4
	tansu_thread_finished(0)
	gc.Lock()
	noteUnrecorded(false)
	if self := currentThread(); self != nil {
		self.Blocked.SP, self.ParkedAt = 0, 0
		self.ExitRounds++
		if callAgain = self.ExitRounds < destructorRounds; !callAgain {
			forget(self)
			local().exited = true
		}
	}
	gc.Unlock()
	return callAgain
}

//export tansu_new_launch
func tansu_new_launch(run function, argument pointer, joinable bool) pointer {
	GC_allow_register_threads()
	gc.Lock()
	gc.NoticeFork(currentThread())
	launch := gc.Threads.NewLaunch(run.cFunc(), argument.addr(), joinable)
	gc.Unlock()
	return pointer(sys.AddrOf(launch))
}

func (p pointer) launch() *threads.Launch { return sys.At[threads.Launch](p.addr()) }

//export tansu_launched
func tansu_launched(launch pointer, created bool, joinable uintptr) {
	gc.Lock()
	if !created {
		gc.Threads.Drop(launch.launch()) // for the thread
	} else if joinable != 0 {
		gc.Threads.Name(launch.launch(), threads.Handle(joinable))
	}
	gc.Threads.Drop(launch.launch())
	gc.Unlock()
}

//export tansu_thread_started
func tansu_thread_started(launch pointer, handle uintptr) (argument pointer) {
	self, l := caller().Thread, launch.launch()
	gc.Lock()
	gc.Threads.Name(l, threads.Handle(handle))
	argument = pointer(l.Value)
	if self != nil {
		self.Registered, self.Adopted, self.Launch, l.Value = true, false, l, 0
	}
	gc.Unlock()
	return argument
}

//export tansu_thread_finished
func tansu_thread_finished(result pointer) {
	if self := currentThread(); self != nil && self.Launch != nil {
		gc.Lock()
		self.Launch.Value = result.addr()
		gc.Threads.Drop(self.Launch)
		self.Launch, self.Registered, self.Adopted = nil, false, true
		gc.Unlock()
	}
}

//export tansu_hold_launch
func tansu_hold_launch(handle uintptr) pointer {
	gc.Lock()
	launch := gc.Threads.Hold(threads.Handle(handle))
	gc.Unlock()
	return pointer(sys.AddrOf(launch))
}

//export tansu_release_launch
func tansu_release_launch(launch pointer, joinedOrDetached bool) {
	if launch == 0 {
		return
	}
	caller() // the result is now this thread's to keep alive
	gc.Lock()
	if joinedOrDetached {
		gc.Threads.Forget(launch.launch())
	}
	gc.Threads.Drop(launch.launch())
	gc.Unlock()
}

//export tansu_swap_blocked
func tansu_swap_blocked(sp pointer) (before pointer) {
	self := caller().Thread
	if self == nil {
		return 0
	}
	position := threads.Position{SP: sp.addr()}
	if sp != 0 && !self.Own.Has(position.SP) {
		position.SignalStack = sys.CurrentSignalStack()
	}
	gc.Lock()
	before, self.Blocked = pointer(self.Blocked.SP), position
	gc.Unlock()
	return before
}

//export GC_get_stack_base
func GC_get_stack_base(base pointer) C.int {
	base.store(uintptr(describeThread().stack_end))
	return C.int(weak.Success)
}

//export GC_get_my_stackbottom
func GC_get_my_stackbottom(base pointer) pointer {
	self := caller().Thread
	if self == nil {
		GC_get_stack_base(base)
		return 0
	}
	gc.Lock()
	gc.SyncStackBottom(self)
	base.store(uintptr(self.Bottom))
	gc.Unlock()
	return pointer(sys.AddrOf(self))
}

// This must not lock: the client has, or else calls it from the root hook.
//
//export GC_set_stackbottom
func GC_set_stackbottom(handle, base pointer) {
	t := sys.At[threads.Thread](handle.addr())
	if t == nil {
		t = currentThread()
	}
	if t != nil {
		gc.SetStackBottom(t, base.addr().Load())
	} else if !started.Load() {
		C.GC_stackbottom = C.uintptr_t(base.addr().Load())
	}
}

//export GC_register_altstack
func GC_register_altstack(ownStack pointer, ownStackSize size, signalStack pointer, signalStackSize size) {
	if self := caller().Thread; self != nil {
		gc.Lock()
		self.SignalStack = signalStack.addr().Span(signalStackSize.bytes())
		gc.Unlock()
	}
}

//export GC_allow_register_threads
func GC_allow_register_threads() { GC_start_mark_threads() }

// The helpers themselves start when a collection can use them.
//
//export GC_start_mark_threads
func GC_start_mark_threads() {
	lockStarted()
	gc.Options.ThreadSafeProcs, C.GC_parallel = true, C.int(gc.Options.Markers-1)
	gc.Unlock()
}

//export tansu_help
func tansu_help(marker pointer) { gc.Help(sys.At[mark.Marker](marker.addr())) }

//export tansu_borrow
func tansu_borrow(n size) pointer { return pointer(sys.Allocate(n.bytes())) }

//export tansu_give_back
func tansu_give_back(memory pointer, n size) { sys.Release(memory.addr(), n.bytes()) }

//export GC_stop_world_external
func GC_stop_world_external() {
	lockStarted()
	gc.HoldWorld(currentThread())
}

//export GC_start_world_external
func GC_start_world_external() {
	gc.ReleaseWorld()
	gc.Unlock()
}

//export GC_suspend_thread
func GC_suspend_thread(handle uintptr) {
	lockStarted()
	gc.NoticeFork(currentThread())
	t := gc.Threads.Find(threads.Handle(handle))
	if t != nil && t == currentThread() {
		gc.Threads.SuspendSelf(t)
		gc.Unlock()
		gc.Threads.Leave(t)
		return
	}
	if t != nil && t.Registered {
		gc.Threads.Suspend(t)
	}
	gc.Unlock()
}

//export GC_resume_thread
func GC_resume_thread(handle uintptr) {
	gc.Lock()
	if t := gc.Threads.Find(threads.Handle(handle)); t != nil {
		gc.Threads.Resume(t)
	}
	gc.Unlock()
}

//export GC_is_thread_suspended
func GC_is_thread_suspended(handle uintptr) C.int {
	gc.Lock()
	t := gc.Threads.Find(threads.Handle(handle))
	suspended := t != nil && t.Suspended
	gc.Unlock()
	return cBool(suspended)
}

//export tansu_before_fork
func tansu_before_fork() { gc.Lock() }

//export tansu_after_fork
func tansu_after_fork() {
	if gc.Threads.Forked() {
		gc.Unrecorded = int(cBool(bool(local().unrecorded)))
	}
	gc.NoticeFork(currentThread())
	gc.Unlock()
}

// The fork handlers are always installed. These calls repeat their work for a client that said it would make them.

//export GC_atfork_prepare
func GC_atfork_prepare() {
	if kept.manualFork {
		lockStarted()
	}
}

//export GC_atfork_parent
func GC_atfork_parent() {
	if kept.manualFork {
		tansu_after_fork()
	}
}

//export GC_atfork_child
func GC_atfork_child() { GC_atfork_parent() }
