package observe

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/sys/unix"

	"tansu/internal/snapshot/format"
)

// Options say what is wanted of a run. The strings are paths, and empty when not wanted.
type Options struct {
	Stats, Leaks                  bool
	Trace, Profile                string
	SnapshotAtExit, SnapshotOnOOM string
}

// Any tells whether the run needs an observer.
func (o Options) Any() bool { return o != Options{} }

// wanted is the value of format.WantedVariable. The journal is always kept: it tells which processes are forked copies.
func (o Options) wanted() string {
	wants := []string{format.WantJournal}
	if o.Profile != "" {
		wants = append(wants, format.WantProfile)
	}
	if o.SnapshotAtExit != "" {
		wants = append(wants, format.WantGraph)
	}
	if o.SnapshotOnOOM != "" {
		wants = append(wants, format.WantOutOfMemory)
	}
	return strings.Join(wants, ",")
}

// resolvePaths makes the paths mean the same to the observer, and checks them, so that no run is wasted.
func (o *Options) resolvePaths(program string) error {
	programFile, _ := os.Stat(program)
	taken := map[string]bool{}
	for _, path := range []*string{&o.Trace, &o.Profile, &o.SnapshotAtExit, &o.SnapshotOnOOM} {
		if *path == "" {
			continue
		}
		resolved, err := resolveOutput(*path, programFile)
		if err == nil && taken[resolved] && !isDevice(resolved) {
			err = errors.New("two options name it")
		}
		if inner, ok := errors.AsType[*fs.PathError](err); ok {
			err = inner.Err
		}
		if err != nil {
			return fmt.Errorf("cannot write %s: %w", *path, err)
		}
		*path, taken[resolved] = resolved, true
	}
	return nil
}

func resolveOutput(path string, program fs.FileInfo) (string, error) {
	file, err := os.Stat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		folder, name := filepath.Split(path)
		folder, err = filepath.EvalSymlinks(folder + ".")
		path = filepath.Join(folder, name)
	case err != nil:
	case file.IsDir():
		err = unix.EISDIR
	case os.SameFile(file, program):
		err = errors.New("it is the program")
	case !file.Mode().IsRegular() && !isDevice(path):
		err = errors.New("it may be written more than once, so it cannot be a pipe or a socket")
	default:
		path, err = filepath.EvalSymlinks(path)
	}
	if err != nil {
		return "", err
	}
	if isDevice(path) {
		return path, unix.Access(path, unix.W_OK)
	}
	trial, err := os.CreateTemp(filepath.Dir(path), ".tansu")
	if err != nil {
		return "", err
	}
	trial.Close()
	os.Remove(trial.Name())
	return filepath.Abs(path)
}

func isDevice(path string) bool {
	file, err := os.Stat(path)
	return err == nil && file.Mode()&fs.ModeCharDevice != 0
}
