package main

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"golang.org/x/sys/unix"
)

const (
	libraryName  = "libgc.so.1"
	scratchDir   = "build/bench"
	newestBoehm  = "build/boehm" // where `make boehm` puts it
	boehmHeaders = newestBoehm + "/include"
)

// A bench holds the options and the folders of the collectors being compared.
type bench struct {
	options
	tansuDir, beforeDir, boehmDir string
}

func newBench(o options) (*bench, error) {
	b := &bench{options: o}
	var err error
	if _, err = exec.LookPath("time"); err != nil {
		return nil, errors.New("GNU time is missing: run `make packages`")
	}
	if b.tansuDir, err = findTansu(o.tansu); err != nil {
		return nil, err
	}
	if o.before != "" {
		if b.beforeDir, err = findTansu(o.before); err != nil {
			return nil, fmt.Errorf("-before: %w", err)
		}
	}
	if b.boehmDir, err = isolateBoehm(); err == nil && o.oneCore {
		err = keepToOneCore()
	}
	return b, err
}

// keepToOneCore confines the calling goroutine's thread, and so every process that it starts.
func keepToOneCore() error {
	runtime.LockOSThread()
	var cores unix.CPUSet
	if err := unix.SchedGetaffinity(0, &cores); err != nil {
		return err
	}
	for core := 0; cores.Count() > 1; core++ {
		cores.Clear(core)
	}
	return unix.SchedSetaffinity(0, &cores)
}

// tansuFile finds another part of the build or installation that holds the library.
func (b *bench) tansuFile(name string) string { return filepath.Join(b.tansuDir, "../..", name) }

// findTansu takes a checkout, a build folder, an installation, or the library's own folder.
func findTansu(dir string) (string, error) {
	for _, below := range []string{"build/lib/tansu", "lib/tansu", "."} {
		if _, err := os.Stat(filepath.Join(dir, below, libraryName)); err == nil {
			return filepath.Abs(filepath.Join(dir, below))
		}
	}
	return "", fmt.Errorf("%s holds no %s: `make lib` builds it", dir, libraryName)
}

// isolateBoehm returns a folder with Boehm's library and nothing else. Its own
// folder holds a libstdc++ and more, which would replace the clients' own.
func isolateBoehm() (string, error) {
	library, err := findBoehm()
	if err != nil {
		return "", err
	}
	dir := filepath.Join(scratchDir, "boehm")
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return "", err
	}
	link := filepath.Join(dir, libraryName)
	if err := os.Remove(link); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return "", err
	}
	if err := os.Symlink(library, link); err != nil {
		return "", err
	}
	return filepath.Abs(dir)
}

func findBoehm() (string, error) {
	newest := filepath.Join(newestBoehm, "lib", libraryName)
	if _, err := os.Stat(newest); err == nil {
		return filepath.Abs(newest)
	}
	return findLibrary(context.Background(), libraryName)
}

// findLibrary takes a path, or the name of one of the system's libraries.
func findLibrary(ctx context.Context, name string) (string, error) {
	// The compiler repeats the name when it finds no such file.
	found, err := runTool(ctx, "cc", "-print-file-name="+name)
	if err != nil {
		return "", err
	}
	found = strings.TrimSpace(found)
	if _, err := os.Stat(found); err != nil {
		return "", fmt.Errorf("%s is missing: run `make packages all`", name)
	}
	return found, nil
}

func (b *bench) boehmVersion(ctx context.Context) (string, error) {
	built, err := b.buildForBoth(ctx, startupSource)
	if err != nil {
		return "", err
	}
	s, err := b.onBoehm(built.with("--version").shared).run(ctx)
	return s.output, err
}

// environment is the caller's, with only the given settings for the collector and the loader.
func environment(libraryDir string, settings []string) []string {
	inherited := slices.DeleteFunc(os.Environ(), func(entry string) bool {
		prefix, _, _ := strings.Cut(entry, "_")
		return prefix == "GC" || prefix == "TANSU" || prefix == "LD"
	})
	return slices.Concat(inherited, settings, []string{"LD_LIBRARY_PATH=" + libraryDir})
}
