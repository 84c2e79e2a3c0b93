package main

import "C"

//export tansu_run_errand
func tansu_run_errand() { gc.RunErrand(currentThread()) }

//export tansu_idle_now
func tansu_idle_now() {
	if self := caller(); self.Thread != nil {
		gc.Lock()
		gc.Idle(self)
		gc.Unlock()
	}
}
