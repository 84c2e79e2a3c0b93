package main

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

// Commands are the ways to start one program.
type commands struct {
	shared []string // runs on whichever libgc.so.1 the loader finds
	static []string // nil unless it was linked with libgc.a too
}

func (c commands) with(arguments ...string) commands {
	c.shared = slices.Concat(c.shared, arguments)
	if c.static != nil {
		c.static = slices.Concat(c.static, arguments)
	}
	return c
}

func stem(source string) string {
	return strings.TrimSuffix(filepath.Base(source), filepath.Ext(source))
}

// executableFor makes a folder for what is built from a source, and names the program in it.
func executableFor(source, variant string) (string, error) {
	dir := filepath.Join(scratchDir, filepath.Base(filepath.Dir(source))+"-"+stem(source)+variant)
	return filepath.Join(dir, stem(source)), os.MkdirAll(dir, 0o777)
}

// compilers are by the source's extension. GC_INCLUDE_NEW spares C++ a second library.
var compilers = map[string][]string{".c": {"cc"}, ".cpp": {"c++", "-DGC_INCLUDE_NEW"}, ".m": {"clang"}}

func compile(ctx context.Context, source, variant string, flags ...string) ([]string, error) {
	executable, err := executableFor(source, variant)
	if err == nil {
		usual := []string{"-O2", "-Wall", "-Wextra", "-Werror", "-pthread", "-o", executable, source}
		command := slices.Concat(compilers[filepath.Ext(source)], usual, flags)
		_, err = runTool(ctx, command[0], command[1:]...)
	}
	return []string{executable}, err
}

// buildForBoth uses Boehm's headers, so that one binary serves both collectors.
func (b *bench) buildForBoth(ctx context.Context, source string) (commands, error) {
	return b.build(ctx, source, "", boehmHeaders, b.boehmDir)
}

func (b *bench) buildForTansu(ctx context.Context, source string) (commands, error) {
	return b.build(ctx, source, "-tansu", b.tansuFile("include/tansu"), b.tansuDir)
}

func (b *bench) build(ctx context.Context, source, variant, headerDir, libraryDir string) (built commands, err error) {
	built.shared, err = compile(ctx, source, variant, "-I", headerDir, filepath.Join(libraryDir, libraryName))
	if err == nil && b.static {
		built.static, err = compile(ctx, source, variant+"-static", "-I", headerDir, filepath.Join(b.tansuDir, "libgc.a"))
	}
	return built, err
}

// runTool returns what a helper program prints.
func runTool(ctx context.Context, tool string, arguments ...string) (string, error) {
	var stderr strings.Builder
	command := exec.CommandContext(ctx, tool, arguments...)
	command.Stderr = &stderr
	output, err := command.Output()
	if err != nil {
		return "", fmt.Errorf("%s: %w\n%s\n%s%s", tool, err, command, output, &stderr)
	}
	return string(output), nil
}

func (b *bench) packageFlags(ctx context.Context, name string) ([]string, error) {
	flags, err := runTool(ctx, "pkg-config", "--cflags", "--libs", "--with-path", b.tansuFile("lib/pkgconfig"), name)
	return strings.Fields(flags), err
}

func (b *bench) buildObjC(ctx context.Context, source string) ([]string, error) {
	flags, err := b.packageFlags(ctx, "tansu-objc")
	if err != nil {
		return nil, err
	}
	return compile(ctx, source, "", flags...)
}

func (b *bench) buildPascal(ctx context.Context, source string, defines ...string) ([]string, error) {
	flags, err := b.packageFlags(ctx, "tansu-pascal")
	if err != nil {
		return nil, err
	}
	executable, err := executableFor(source, strings.Join(defines, ""))
	if err != nil {
		return nil, err
	}
	dir := filepath.Dir(executable)
	_, err = runTool(ctx, "fpc", slices.Concat(flags, defines, []string{"-O2", "-B", "-FU" + dir, "-FE" + dir, source})...)
	return []string{executable}, err
}
