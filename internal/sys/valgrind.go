package sys

// A conservative collector reads words that the program never wrote. These
// calls keep valgrind from reporting that, and cost nothing without it.

const valgrindChangeReporting = 0x1801

// MuteValgrind stops reports about this thread until UnmuteValgrind. Calls nest.
func MuteValgrind() { valgrindRequest(&[6]uintptr{valgrindChangeReporting, 1}) }

// UnmuteValgrind undoes one MuteValgrind.
func UnmuteValgrind() { valgrindRequest(&[6]uintptr{valgrindChangeReporting, ^uintptr(0)}) }
