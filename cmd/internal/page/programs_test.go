package page_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

const build = "../../../build"

// visitProgram runs a program on Tansu, with the path of the snapshot to write as its last argument.
func visitProgram(t *testing.T, program ...string) tab {
	t.Helper()
	snapshot := filepath.Join(t.TempDir(), "heap.tansu")
	run(t, build+"/bin/tansu", append(append([]string{"run"}, program...), snapshot)...)
	page := visit(t, pageOf(t, snapshot))
	page.photograph(t.Name())
	return page
}

func run(t *testing.T, program string, args ...string) {
	t.Helper()
	command := exec.CommandContext(t.Context(), program, args...)
	command.Stdout, command.Stderr = os.Stdout, os.Stderr
	if err := command.Run(); err != nil {
		t.Fatal(command, err)
	}
}

func TestForgottenCacheInC(t *testing.T) {
	server := filepath.Join(t.TempDir(), "server")
	run(t, "cc", "-O2", "-g", "-Wall", "-Wextra", "-Werror", "-o", server, "testdata/server.c",
		"-I"+build+"/include/tansu", build+"/lib/tansu/libgc.so.1")
	page := visitProgram(t, server)
	page.shows("#picture .boxes > :first-child > .caption", "global forgotten_cache 12 MB")
	page.click("#picture .caption", "1024-byte")
	page.shows("#picture .figures dd:last-child", "6.7 MB, in 6,875 objects")
	page.shows("#picture .path li:is(:first-child, :last-child) .name", "global forgotten_cache", "1024-byte pointer-free objects")
}

// The strings are many links below a root, and must still show without zooming.
func TestHashTableInGuile(t *testing.T) {
	page := visitProgram(t, "guile", "--no-auto-compile", "testdata/cache.scm")
	page.click("#picture .caption", "224-byte pointer-free")
	page.shows("#picture .figures dd:last-child", "6.4 MB, in 30,000 objects")
	page.click("#table .tabs button", "Objects")
	if rows := page.texts("#table tbody tr"); len(rows) == 0 || !strings.HasSuffix(rows[0], " 12 MB") {
		t.Errorf("the largest objects are %q", rows)
	}
}
