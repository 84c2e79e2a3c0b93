package main

// #include "shim/shim.h"
import "C"

import (
	"tansu/internal/profile"
	"tansu/internal/sys"
)

// noteSite needs the lock.
func noteSite(object pointer, n size, site profile.Site) {
	self := currentThread()
	gc.NoteSite(object.addr(), n.bytes(), site, self.SampleWeight)
	self.SampleWeight, local().sampled = 0, false
}

//export tansu_note_known_site
func tansu_note_known_site(object pointer, n size, place pointer) bool {
	gc.Lock()
	gc.Roots.NoticeStack(currentThread(), place.addr())
	site := gc.Profile.Recognise(place.addr(), currentThread().Own)
	if site != 0 {
		noteSite(object, n, site)
	}
	gc.Unlock()
	return site != 0
}

//export tansu_note_new_site
func tansu_note_new_site(object pointer, n size, frames pointer, count size) {
	gc.Lock()
	noteSite(object, n, gc.Profile.Sites.Add(sys.SliceAt[profile.Frame](frames.addr(), int(count))))
	gc.Unlock()
}
