package sys

// A conservative collector reads words that the program never wrote. These
// calls keep valgrind from reporting that, and cost nothing without it.

const (
	valgrindChangeReporting = 0x1801
	valgrindMakeDefined     = 'M'<<24 | 'C'<<16 | 2
)

// MuteValgrind stops reports about this thread until UnmuteValgrind. Calls nest.
func MuteValgrind() { valgrindRequest(&[6]uintptr{valgrindChangeReporting, 1}) }

// UnmuteValgrind undoes one MuteValgrind.
func UnmuteValgrind() { valgrindRequest(&[6]uintptr{valgrindChangeReporting, ^uintptr(0)}) }

// Launder tells valgrind that a range is defined, though computed from words that were not.
func Launder(r Range) {
	valgrindRequest(&[6]uintptr{valgrindMakeDefined, uintptr(r.Start), uintptr(r.Size())})
}
