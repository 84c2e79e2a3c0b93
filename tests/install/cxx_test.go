package install

import (
	"testing"

	"tansu/tests/internal/ctest"
)

const compileCases = `-O2 -Wall -Wextra -Werror -I"$TOP/tests/internal/ctest" -o cases `

// runCases builds ./cases, and runs its cases plainly and under verify.
func runCases(s *session, build string) {
	s.t.Helper()
	s.must(build)
	for _, leg := range []ctest.Leg{ctest.Default, ctest.Verify} {
		s.t.Run(leg.Name, func(t *testing.T) { s.program("cases").RunCases(t, leg) })
	}
}

func TestCxxLibraries(t *testing.T) {
	for name, flags := range map[string]string{
		"gccpp":        `-DREPLACES_NEW -DREPLACES_ALIGNED_NEW -lgccpp`,
		"gccpp-static": `-DREPLACES_NEW -DREPLACES_ALIGNED_NEW -lgccpp -static`,
		"gctba":        `-lgctba`,
		"gctba-static": `-lgctba -static -DGC_DEBUG`,
	} {
		t.Run(name, func(t *testing.T) {
			runCases(newSession(t, "pkg-config"),
				`c++ `+compileCases+`"$DATA/classes.cpp" `+flags+` $(pkg-config --cflags --libs tansu)`)
		})
	}
}

// Boehm's headers and libraries, with only libgc replaced.
func TestBoehmsOwnLibrariesOnTansu(t *testing.T) {
	for name, build := range map[string]string{
		"gccpp": `c++ ` + compileCases + `"$DATA/classes.cpp" -DREPLACES_NEW -DBOEHM_HEADERS`,
		"cord":  `cc ` + compileCases + `"$DATA/cords.c"`,
	} {
		t.Run(name, func(t *testing.T) {
			ctest.Boehm.Library(t)
			s := newSession(t, "pkg-config")
			s.must(`mkdir boehm; cp "$BOEHM/lib/lib` + name + `.so.1" boehm`)
			runCases(s, build+` -isystem "$BOEHM/include" boehm/* -Wl,-rpath,"$PWD/boehm" $(pkg-config --libs tansu)`)
			s.prints(`ldd cases | awk '/libgc\.so|lib`+name+`/ { print $3 }' | xargs realpath`,
				s.folder+"/boehm/lib"+name+".so.1\n"+s.library())
		})
	}
}
