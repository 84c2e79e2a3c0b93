// Package install tests Tansu as it is installed: the command, the libraries,
// and the files that lead build systems to them. `make all` must have run.
package install

import (
	"errors"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"tansu/tests/internal/ctest"
)

// A session runs shell scripts in one scratch folder, with Tansu installed in
// $PREFIX and first in PATH. $TOP is the repository, and $DATA is testdata.
type session struct {
	t      *testing.T
	folder string
	prefix string
}

func newSession(t *testing.T, tools ...string) *session {
	t.Helper()
	t.Parallel()
	for _, tool := range tools {
		if _, err := exec.LookPath(tool); err != nil {
			t.Skip(err)
		}
	}
	ctest.Tansu.Library(t)
	dependOn(t, "build/bin", "build/lib", "build/include", "examples", "packaging", "tests/install/testdata")

	folder := t.TempDir()
	s := &session{t, folder, filepath.Join(folder, "prefix")}
	s.must(`make_only install PREFIX="$PREFIX"`)
	return s
}

// dependOn lists folders, which makes go test's cache depend on the files in them.
func dependOn(t *testing.T, folders ...string) {
	t.Helper()
	for _, folder := range folders {
		err := filepath.WalkDir(ctest.Path(folder), func(_ string, _ fs.DirEntry, err error) error { return err })
		if err != nil {
			t.Fatalf("%v: run `make all`", err)
		}
	}
}

// make_only rebuilds nothing, because other tests are using the build tree.
const preamble = `set -euo pipefail
cd "$SCRATCH"
make_only() { make -s -C "$TOP" --old-file=all "$@"; }
`

func (s *session) run(script string) ctest.Result {
	s.t.Helper()
	return ctest.Default.Run(s.t, ctest.Command{
		Args: []string{"bash", "-c", preamble + script},
		Env: []string{
			"PATH=" + s.prefix + "/bin:" + os.Getenv("PATH"),
			"PKG_CONFIG_PATH=" + s.prefix + "/lib/pkgconfig",
			"PREFIX=" + s.prefix,
			"SCRATCH=" + s.folder,
			"HOME=" + s.folder,
			"TOP=" + ctest.Path(),
			"DATA=" + ctest.Path("tests", "install", "testdata"),
			"BOEHM=" + ctest.Path("build", "boehm"),
		},
	})
}

// must runs a script that has to succeed, and returns its output.
func (s *session) must(script string) string {
	s.t.Helper()
	result := s.run(script)
	if result.Err != nil {
		s.t.Fatalf("%s\n%v", script, result)
	}
	return strings.TrimSuffix(result.Stdout, "\n")
}

// prints checks a script's whole output, and that it succeeds with nothing on stderr.
func (s *session) prints(script, want string) {
	s.t.Helper()
	result := s.run(script)
	if result.Err != nil || result.Stderr != "" || strings.TrimSuffix(result.Stdout, "\n") != want {
		s.t.Errorf("%s\nwant the output %q, but got %v", script, want, result)
	}
}

// reports checks a script's exit status, and that stderr has a message of Tansu's with the given part.
func (s *session) reports(script string, status int, part string) {
	s.t.Helper()
	result := s.run(script)
	got := 0
	if exit, ok := errors.AsType[*exec.ExitError](result.Err); ok {
		got = exit.ExitCode()
	} else if result.Err != nil {
		got = -1
	}
	if got != status || !strings.HasPrefix(result.Stderr, "tansu: ") || !strings.Contains(result.Stderr, part) {
		s.t.Errorf("%s\nwant status %d and %q, but got %v", script, status, part, result)
	}
}

func (s *session) program(name string) ctest.Program {
	return ctest.Program{Path: filepath.Join(s.folder, name)}
}

func (s *session) library() string {
	return filepath.Join(s.prefix, "lib", "tansu", "libgc.so.1")
}
