package main

// #include "shim/shim.h"
import "C"

import (
	"strings"
	"syscall"

	"tansu/internal/collector"
	"tansu/internal/snapshot"
	"tansu/internal/snapshot/format"
	"tansu/internal/sys"
)

// observer is what `tansu run` asked for. Its paths are copies, since a program may write over its environment.
var observer struct {
	socket, journal sys.Line
	wantsGraph      bool
}

func newJob(to sys.File, reason format.Reason, graph bool) snapshot.Job {
	return snapshot.Job{To: to.Sink(), Reason: reason, Graph: graph, Version: tansu_version().addr().CString()}
}

// admitObservers is the last step of starting.
func admitObservers() {
	*sys.At[format.Beacon](sys.ArenaRange().Start) = format.Beacon{
		Magic: format.BeaconMagic, Protocol: format.Protocol,
		Entry: uint64(shim(C.tansu_snapshot_of_copy)), SystemCall: uint64(shim(C.tansu_system_call)),
		Lock: uint64(gc.LockAddress()), Allocated: uint64(sys.AddrOf(&gc.Stats.Allocated)),
		Heap: gc.Serves, BornFiltered: gc.Options.BornFiltered,
	}
	folder, isSet := variable(format.FolderVariable + "\x00").lookup()
	if !isSet {
		return
	}
	wanted, _ := variable(format.WantedVariable + "\x00").lookup()
	observer.socket.Raw(folder).Text("/" + format.SocketName)
	observer.wantsGraph = strings.Contains(wanted, format.WantGraph) || gc.Serves == format.MallocReport
	gc.Profile.Sampling = strings.Contains(wanted, format.WantProfile)
	if strings.Contains(wanted, format.WantJournal) {
		gc.Journal.Path = observer.journal.Raw(folder).Text("/" + format.JournalName).String()
		gc.Record(format.Started, sys.Now(), 0)
	}
	if strings.Contains(wanted, format.WantOutOfMemory) && gc.PrepareSnapshot() {
		gc.Hooks.OutOfMemory = tellOfNoMemory
	}
	if !servesMalloc() {
		shim(C.tansu_expect_process_exit).Notify(0)
	}
}

func tellObserver(self collector.Caller, reason format.Reason, graph bool) {
	if !gc.MayOpenFiles() {
		return
	}
	if socket := sys.Connect(observer.socket.String()); socket >= 0 {
		job := newJob(socket, reason, graph)
		_ = gc.Snapshot(self, &job) // the observer reports one that is cut short
		socket.HangUp()
	}
}

func tellOfNoMemory(self collector.Caller) {
	gc.Hooks.OutOfMemory = nil
	tellObserver(self, format.OutOfMemory, true)
}

//export tansu_process_exiting
func tansu_process_exiting() {
	// A hook or a signal handler may exit from inside the collector.
	if observer.socket.String() == "" || gc.HoldsLock() || caller().Thread == nil {
		return
	}
	gc.Lock()
	gc.Record(format.Exited, sys.Now(), 0)
	if gc.Journal.Path = ""; gc.Profile.Sampling && gc.Serves == format.Collected {
		gc.Collect(caller(), 0) // to tell what is still alive
	}
	tellObserver(caller(), format.Exiting, observer.wantsGraph)
	gc.Unlock()
}

//export tansu_snapshot_to
func tansu_snapshot_to(file C.int) C.int {
	self := caller()
	if self.Thread == nil {
		return C.int(syscall.ENOMEM)
	}
	job := newJob(sys.File(file), format.Requested, true)
	gc.Lock()
	failure := gc.Snapshot(self, &job)
	gc.Unlock()
	return C.int(failure)
}

//export tansu_serve_debugger
func tansu_serve_debugger(at pointer) C.int {
	request := sys.At[format.Request](at.addr())
	job := newJob(sys.File(request.Output), format.Requested, true)
	job.Process, job.Resident = sys.TaskID(request.Process), sys.Size(request.Resident)
	job.Foreign = sys.Range{Start: sys.Addr(request.OwnStart), End: sys.Addr(request.OwnEnd)}
	switch gc.SnapshotOfCopy(&job, sys.SliceAt[format.StoppedThread](at.addr().Plus(sys.SizeOf[format.Request]()), int(request.Threads))) {
	case 0:
		return format.Written
	case syscall.EBUSY:
		return format.Busy
	}
	return format.Failed
}
