package launch

// #cgo CFLAGS: -Wall -Wextra -Werror -Wno-unused-parameter
// void restore_inherited_state(void);
import "C"

// restoreInheritedState undoes what Go's runtime changed at start-up and a
// program would inherit. The caller must stay on its thread until it calls exec.
func restoreInheritedState() {
	C.restore_inherited_state()
}
