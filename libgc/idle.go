package main

import "C"

import (
	"tansu/internal/sys"
	"tansu/internal/threads"
)

//export tansu_run_errand
func tansu_run_errand(self pointer) { gc.RunErrand(sys.At[threads.Thread](self.addr())) }

//export tansu_idle_now
func tansu_idle_now() {
	if self := caller(); self.Thread != nil {
		gc.Lock()
		gc.Idle(self)
		gc.Unlock()
	}
}
