package main

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
)

// A cacheEntry keeps Boehm's figures for one workload, for -quick.
type cacheEntry struct {
	Boehm  boehmFigures
	Output string
	path   string
}

// openCache names the entry after the program and Boehm's library, so a change to either misses.
func (b *bench) openCache(w workload, p program) (*cacheEntry, error) {
	digest := sha256.New()
	digest.Write(fmt.Append(nil, p.output, p.boehm, b.oneCore))
	for _, file := range []string{p.boehm[0], filepath.Join(b.boehmDir, libraryName)} {
		contents, err := os.ReadFile(file)
		if err != nil {
			return nil, err
		}
		digest.Write(contents)
	}
	return &cacheEntry{path: filepath.Join(scratchDir, fmt.Sprintf("%s-%.6x.json", w.name, digest.Sum(nil)))}, nil
}

// load reports whether there is a readable entry.
func (e *cacheEntry) load() bool {
	contents, err := os.ReadFile(e.path)
	return err == nil && json.Unmarshal(contents, e) == nil
}

func (e *cacheEntry) store(boehm boehmFigures, output string) error {
	e.Boehm, e.Output = boehm, output
	contents, err := json.Marshal(e)
	if err != nil {
		return err
	}
	return os.WriteFile(e.path, contents, 0o666)
}
