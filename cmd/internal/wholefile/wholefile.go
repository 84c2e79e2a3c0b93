// Package wholefile writes files that are private to their owner, and never seen half written.
package wholefile

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/signal"
	"path/filepath"
	"syscall"

	"github.com/google/renameio/v2"
)

// Write replaces the file at path by what fill writes, which is buffered. After any error the old
// file is as it was. A symbolic link is followed, and a pipe or device is written in place.
func Write(path string, fill func(io.Writer) error) error {
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		file, err := os.OpenFile(path, os.O_WRONLY, 0)
		if err != nil {
			return failure(path, err)
		}
		defer file.Close()
		return pour(output{file, path}, fill)
	}
	target := path
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		target = resolved
	}
	file, err := renameio.NewPendingFile(target, renameio.WithTempDir(filepath.Dir(target)), renameio.WithStaticPermissions(0o600))
	if err != nil {
		return failure(path, err)
	}
	defer file.Cleanup() //nolint:errcheck // an earlier error says more
	defer removeIfInterrupted(file.Name())()
	if err := pour(output{file.File, path}, fill); err != nil {
		return err
	}
	return failure(path, file.CloseAtomicallyReplace())
}

// removeIfInterrupted lasts until stop is called. The signal then ends the process as it would have.
func removeIfInterrupted(path string) (stop func()) {
	signals := make(chan os.Signal, 1)
	for _, fatal := range []os.Signal{syscall.SIGINT, syscall.SIGTERM, syscall.SIGHUP} {
		if !signal.Ignored(fatal) {
			signal.Notify(signals, fatal)
		}
	}
	go func() {
		if caught, ok := (<-signals).(syscall.Signal); ok {
			os.Remove(path)
			signal.Reset(caught)
			_ = syscall.Kill(os.Getpid(), caught)
		}
	}()
	return func() {
		signal.Stop(signals)
		close(signals)
	}
}

func pour(to output, fill func(io.Writer) error) error {
	buffer := bufio.NewWriterSize(to, 1<<16)
	if err := fill(buffer); err != nil {
		return err
	}
	return buffer.Flush()
}

// An output's errors name the path that the user gave, and not the temporary file.
type output struct {
	file *os.File
	path string
}

func (o output) Write(data []byte) (int, error) {
	n, err := o.file.Write(data)
	return n, failure(o.path, err)
}

func failure(path string, err error) error {
	if err == nil {
		return nil
	}
	if inner, ok := errors.AsType[*fs.PathError](err); ok {
		err = inner.Err
	}
	return fmt.Errorf("cannot write %s: %w", path, err)
}
