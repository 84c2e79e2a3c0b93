package observe

import (
	"fmt"
	"os"
)

// A series names the snapshots of one option. The path itself goes to the top process, or, since that may
// be only a wrapper, to the first program that asks. Other processes add their IDs.
type series struct {
	path string
	// holder has the plain name, and heldSuffixes are those of the files that it has written.
	holder       processID
	heldSuffixes []string
}

// mallocSuffix marks the second heap of a process that has both.
const mallocSuffix = ".malloc"

func withID(path string, process processID) string {
	if isDevice(path) {
		return path
	}
	return fmt.Sprintf("%s.%d", path, process)
}

// claim returns the path for a run's snapshot.
func (s *series) claim(r *run, suffix string, isTop bool) string {
	if isDevice(s.path) {
		return s.path
	}
	if s.holder != r.process && (isTop || s.holder == 0 && !r.forked) {
		for _, held := range s.heldSuffixes {
			_ = os.Rename(s.path+held, withID(s.path, s.holder)+held) // it is not there if writing failed
		}
		s.holder, s.heldSuffixes = r.process, nil
	}
	if s.holder != r.process {
		return withID(s.path, r.process) + suffix
	}
	s.heldSuffixes = append(s.heldSuffixes, suffix)
	return s.path + suffix
}
