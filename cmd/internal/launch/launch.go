// Package launch replaces the process with a program that runs on Tansu.
package launch

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"syscall"

	"tansu/cmd/internal/observe"
)

// Exit statuses, as env(1) uses them.
const (
	statusOwnFailure  = 125
	statusCannotStart = 126
	statusNotFound    = 127
)

// An Error says why a program was not started.
type Error struct {
	Status  int
	message string
}

func (e *Error) Error() string { return e.message }

func failure(status int, format string, args ...any) error {
	return &Error{status, fmt.Sprintf(format, args...)}
}

// Options say how the program is to run.
type Options struct {
	Verify, Stress bool
	Malloc         MallocMode
	Observe        observe.Options
}

// Exec runs the program args[0], and returns only if it cannot. It calls notify
// first if the program is going to run without Tansu.
func Exec(args []string, options Options, notify func(message string)) error {
	path, err := findProgram(args[0])
	if err != nil {
		return err
	}
	library, err := findLibrary(libraryName)
	if err != nil {
		return err
	}
	program := inspect(path)
	if options.Malloc != KeepMalloc {
		if err := checkMalloc(program); err != nil {
			return err
		}
	} else if program.obstacle != "" {
		notify(fmt.Sprintf("%s %s, so it will not use Tansu", program.path, program.obstacle))
	}
	environment := environmentFor(program, library, options)
	options.Observe.Leaks = options.Malloc == ReportMalloc
	if options.Observe.Any() {
		observer, err := observe.Start(options.Observe, path)
		if err != nil {
			return failure(statusOwnFailure, "%v", err)
		}
		defer observer.Cancel()
		for name, value := range observer.Variables() {
			environment.set(name, value)
		}
	}
	if program.needsShell {
		path, args = "/bin/sh", slices.Concat([]string{"sh", "--", path}, args[1:])
	}

	// The signal mask that survives exec is the calling thread's.
	runtime.LockOSThread()
	restoreInheritedState()
	return explainExecFailure(program, syscall.Exec(path, args, environment))
}

// findProgram searches PATH as a shell does.
func findProgram(name string) (string, error) {
	if strings.Contains(name, "/") {
		return name, checkProgram(name)
	}
	path, err := exec.LookPath(name)
	if err == nil || errors.Is(err, exec.ErrDot) {
		return path, nil
	}
	for _, folder := range filepath.SplitList(os.Getenv("PATH")) {
		if path := filepath.Join(folder, name); isFile(path) {
			return path, checkProgram(path)
		}
	}
	if isFile(name) {
		return "", failure(statusNotFound, "%q is not in PATH; write ./%s for the file in this folder", name, name)
	}
	if name == string(ReportMalloc) {
		return "", failure(statusNotFound, "%q is not in PATH; for a report of leaks, write --malloc=report", name)
	}
	return "", failure(statusNotFound, "%q is not in PATH", name)
}

func isFile(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode().IsRegular()
}

func checkProgram(path string) error {
	_, err := exec.LookPath(path)
	if err == nil {
		return nil
	}
	status := statusCannotStart
	if errors.Is(err, fs.ErrNotExist) {
		status = statusNotFound
	}
	if cause, ok := errors.AsType[syscall.Errno](err); ok {
		err = cause
	}
	return failure(status, "cannot run %s: %v", path, err)
}

func explainExecFailure(program program, err error) error {
	// The kernel reports a missing interpreter as if the program itself were missing.
	if errors.Is(err, fs.ErrNotExist) && program.interpreter != "" {
		return failure(statusCannotStart, "cannot run %s: its interpreter %q is missing", program.path, program.interpreter)
	}
	return failure(statusCannotStart, "cannot run %s: %v", program.path, err)
}
