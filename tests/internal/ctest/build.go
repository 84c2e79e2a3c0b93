package ctest

import (
	"io/fs"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// An Object is a compiled source file, which can be linked with either collector.
type Object struct {
	Path     string
	compiler string
	flags    []string
}

// Compile compiles a .c or .cpp file. The flags go to the linker as well.
func Compile(t testing.TB, source string, flags ...string) Object {
	t.Helper()
	extension := filepath.Ext(source)
	object := Object{
		Path:     filepath.Join(t.TempDir(), strings.TrimSuffix(filepath.Base(source), extension)+".o"),
		compiler: "cc",
		flags:    flags,
	}
	if extension == ".cpp" {
		object.compiler = "c++"
	}
	arguments := []string{"-c", "-O2", "-g", "-Wall", "-Wextra", "-Werror", "-pthread", "-D_GNU_SOURCE", "-DGC_THREADS"}
	for _, folder := range includeFolders(source) {
		// Listing a folder makes go test's cache depend on the files in it.
		if err := filepath.WalkDir(folder, func(_ string, _ fs.DirEntry, err error) error { return err }); err != nil {
			t.Fatal(err)
		}
		arguments = append(arguments, "-I", folder)
	}
	runTool(t, object.compiler, slices.Concat(arguments, flags, []string{"-o", object.Path, source}))
	return object
}

func includeFolders(source string) []string {
	headers := Path("include")
	return []string{filepath.Dir(source), Path("tests", "internal", "ctest"), headers, filepath.Join(headers, "gc")}
}

// Link links the object with a collector, which the result finds by its run
// path. With "-shared" among the flags the result is a library.
func (o Object) Link(t testing.TB, collector Collector, flags ...string) Program {
	t.Helper()
	return o.LinkAlone(t, slices.Concat([]string{collector.Library(t), "-Wl,-rpath," + collector.LibDir}, flags)...)
}

// LinkAlone links an object that needs no collector, or whose flags name one.
func (o Object) LinkAlone(t testing.TB, flags ...string) Program {
	t.Helper()
	program := Program{filepath.Join(t.TempDir(), strings.TrimSuffix(filepath.Base(o.Path), ".o"))}
	arguments := []string{"-pthread", "-o", program.Path, o.Path}
	runTool(t, o.compiler, slices.Concat(arguments, o.flags, flags))
	return program
}

func runTool(t testing.TB, tool string, arguments []string) {
	t.Helper()
	command := exec.CommandContext(t.Context(), tool, arguments...)
	if output, err := command.CombinedOutput(); err != nil {
		t.Fatalf("%s: %v\n%s", command, err, output)
	}
}
