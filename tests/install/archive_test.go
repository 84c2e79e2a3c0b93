package install

import (
	"os/exec"
	"testing"

	"tansu/tests/internal/ctest"
)

const compileChurn = `cc -O2 -Wall -Wextra -Werror "$DATA/churn/churn.c" $(pkg-config --cflags tansu) `

// checkChurn runs ./program, which must have found its collector in libgc.a.
func checkChurn(s *session) {
	s.t.Helper()
	s.prints(`readelf -d program *.so 2>/dev/null | grep -F libgc.so || true`, "")
	want := "collected on " + s.must(`tansu --version`)
	s.prints(`./program`, want)
	s.prints(`TANSU_VERIFY=1 ./program`, want)
}

func TestArchiveInAProgram(t *testing.T) {
	for name, flags := range map[string]string{
		"static":             `-static $(pkg-config --static --libs tansu)`,
		"static-pie":         `-static-pie $(pkg-config --static --libs tansu)`,
		"static-pie-by-path": `-static-pie "$PREFIX/lib/tansu/libgc.a"`,
		"dynamic":            `"$(pkg-config --variable=libdir tansu)/libgc.a"`,
	} {
		t.Run(name, func(t *testing.T) {
			s := newSession(t, "pkg-config")
			s.must(compileChurn + `-o program "$DATA/direct.c" ` + flags)
			checkChurn(s)
		})
	}
}

func TestArchiveInALoadedLibrary(t *testing.T) {
	s := newSession(t, "pkg-config")
	s.must(compileChurn + `-shared -fPIC -Wl,-z,defs,-z,text -o plugin.so "$PREFIX/lib/tansu/libgc.a"
		cc -Wall -Wextra -Werror -o program "$DATA/loader.c"`)
	checkChurn(s)
}

func TestArchiveInAGoProgram(t *testing.T) {
	s := newSession(t)
	build := exec.CommandContext(t.Context(), "go", "build", "-buildvcs=false", "-o", s.program("program").Path, ".")
	build.Dir = ctest.Path("tests", "install", "testdata", "churn")
	if output, err := build.CombinedOutput(); err != nil {
		t.Fatalf("%s: %v\n%s", build, err, output)
	}
	checkChurn(s)
}
