package main

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

const (
	libraryName = "libgc.so.1"
	scratchDir  = "build/bench"
	newestBoehm = "build/boehm" // where `make boehm` puts it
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
	b.boehmDir, err = isolateBoehm()
	return b, err
}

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
	// The compiler repeats the bare name when it finds no such file.
	system, err := runTool(context.Background(), "cc", "-print-file-name="+libraryName)
	if err == nil && !filepath.IsAbs(system) {
		err = errors.New("no Boehm to compare with: run `make boehm` or `make packages`")
	}
	return strings.TrimSpace(system), err
}

func (b *bench) boehmVersion(ctx context.Context) (string, error) {
	p, err := b.prepare(ctx, startupWorkload)
	if err != nil {
		return "", err
	}
	boehm := contender{command: append(p.command, "--version"), libraryDir: b.boehmDir}
	s, err := boehm.run(ctx)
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
