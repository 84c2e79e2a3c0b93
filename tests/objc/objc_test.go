// Package objc_test builds Objective-C programs as a user would, with clang and the flags of an
// installed tansu-objc.pc. `make all` must have run.
package objc_test

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"tansu/tests/internal/ctest"
)

// An installation is a folder with Tansu in it, where scripts run and leave their files.
type installation string

// The tree is moved after installing, since it must not depend on its place.
func install(t *testing.T) installation {
	t.Helper()
	t.Parallel()
	// Listing a folder makes go test's cache depend on the files in it.
	for _, folder := range []string{"build/lib", "build/include", "examples/objc", "tests/objc/testdata", "tests/safety/testdata"} {
		if err := filepath.WalkDir(ctest.Path(folder), func(_ string, _ fs.DirEntry, err error) error { return err }); err != nil {
			t.Fatalf("%v: run `make all`", err)
		}
	}
	in := installation(t.TempDir())
	in.must(t, `make -s -C "$TOP" --old-file=all install PREFIX="$PWD/elsewhere"; mv elsewhere prefix; cp "$TOP"/tests/objc/testdata/* .`)
	return in
}

// `build` adds the tests' own flags. Lazy binding would leave copies of pointers on the stack.
const preamble = `set -euo pipefail
cd "$FOLDER"
export PKG_CONFIG_PATH=$PWD/prefix/lib/pkgconfig
FLAGS=$(pkg-config --cflags --libs tansu-objc 2>/dev/null || true)
build() {
	"${COMPILER:-clang}" -g -Wall -Wextra -Werror -D_GNU_SOURCE -DGC_THREADS -I"$TOP"/tests/{internal/ctest,safety/testdata} -Wl,-z,now "$@"
}
`

func (in installation) run(t *testing.T, script string) ctest.Result {
	t.Helper()
	return ctest.Default.Run(t, ctest.Command{
		Args: []string{"bash", "-c", preamble + script},
		Env:  []string{"FOLDER=" + string(in), "TOP=" + ctest.Path()},
	})
}

// must returns the output of a script that has to succeed, with nothing on stderr.
func (in installation) must(t *testing.T, script string) string {
	t.Helper()
	result := in.run(t, script)
	if result.Err != nil || result.Stderr != "" {
		t.Fatalf("%s\n%v", script, result)
	}
	return result.Stdout
}

func (in installation) runCases(t *testing.T, program string, legs ...ctest.Leg) {
	t.Helper()
	for _, leg := range legs {
		t.Run(leg.Name, func(t *testing.T) {
			ctest.Program{Path: filepath.Join(string(in), program)}.RunCases(t, leg, "PLUGIN="+string(in)+"/libplugin.so")
		})
	}
}

func poisoned(name, setting string) ctest.Leg {
	return ctest.Leg{Name: name, Collector: ctest.Tansu, Env: []string{setting, "TANSU_VERIFY=1"}}
}

var (
	stress  = poisoned("stress", "TANSU_STRESS=1")
	allLegs = []ctest.Leg{ctest.Default, stress, poisoned("minor", "TANSU_CYCLES=minor"), poisoned("concurrent", "TANSU_CYCLES=concurrent")}
)

func TestCases(t *testing.T) {
	in := install(t)
	for _, name := range []string{"language", "variables", "finalize", "roots", "threads", "controls", "loading"} {
		for level, legs := range map[string][]ctest.Leg{"-O0": {ctest.Verify, stress}, "-O2": allLegs} {
			t.Run(name+level, func(t *testing.T) {
				t.Parallel()
				in.must(t, "build "+level+" -o "+name+level+" "+name+".m $FLAGS")
				in.runCases(t, name+level, legs...)
			})
		}
	}
}

func TestObjectiveCxx(t *testing.T) {
	in := install(t)
	in.must(t, `build -O2 -o cases containers.mm $FLAGS -lstdc++`)
	in.runCases(t, "cases", ctest.Verify)
}

// In this mode `retain` properties go through libobjc, which sends retain and release.
func TestCodeThatAlsoCountsReferences(t *testing.T) {
	in := install(t)
	in.must(t, `build -O2 -o cases language.m ${FLAGS/-fobjc-gc-only/-fobjc-gc}`)
	in.runCases(t, "cases", ctest.Verify)
}

func TestGccsOwnCollectedRuntime(t *testing.T) {
	in := install(t)
	in.must(t, `COMPILER=gcc build -std=gnu11 -O2 -o cases gcc.m -lobjc_gc $(pkg-config --cflags --libs tansu)`)
	in.runCases(t, "cases", ctest.Default, stress)
}

func TestLibraries(t *testing.T) {
	in := install(t)
	in.must(t, `build -O2 -shared -fPIC -o libplugin.so plugin.m $FLAGS`)
	for name, script := range map[string]string{
		"objc-program":     `build -O2 -x objective-c host.c $FLAGS`,
		"c-program":        `build -O2 host.c`,
		"linked-c-program": `build -O2 host.c -Wl,--no-as-needed "$PWD/libplugin.so"`,
	} {
		t.Run(name, func(t *testing.T) {
			in.must(t, script+" -o "+name)
			in.runCases(t, name, ctest.Verify)
		})
	}
}

func TestExample(t *testing.T) {
	in := install(t)
	want, err := os.ReadFile(ctest.Path("examples", "objc", "interface.out"))
	if err != nil {
		t.Fatal(err)
	}
	in.must(t, `cp "$TOP"/examples/objc/* .`)
	for name, script := range map[string]string{
		"as its comment says": `eval "$(grep -om1 'clang interface.m .*' interface.m)"`,
		"optimised":           `build -O2 interface.m $FLAGS`,
		"libobjc first":       `clang interface.m -lobjc -lpthread -Wl,--as-needed $FLAGS`,
		"in two steps":        `clang -c interface.m $(pkg-config --cflags tansu-objc); cc interface.o $(pkg-config --libs tansu-objc)`,
		"beside C":            `echo 'int answer = 42;' >plain.c; clang -no-pie -fno-pie interface.m plain.c $FLAGS`,
	} {
		if got := in.must(t, script+"\n./a.out; TANSU_VERIFY=1 ./a.out"); got != strings.Repeat(string(want), 2) {
			t.Errorf("%s: printed\n%s", name, got)
		}
	}
}

func TestProtocolFromAnotherFile(t *testing.T) {
	install(t).must(t, `clang -c -DADOPTER -o adopter.o protocols.m $(pkg-config --cflags tansu-objc)
		build protocols.m adopter.o $FLAGS
		./a.out`)
}

func TestFatalMistakesAreNamed(t *testing.T) {
	in := install(t)
	in.must(t, `build mistakes.m $FLAGS`)
	for mistake, want := range map[string]string{
		"instance": "tansu: -[GCObject missing] was sent, and there is no such method\n",
		"class":    "tansu: +[GCObject missing] was sent, and there is no such method\n",
		"throw":    "tansu: nothing caught an exception of class GCConstantString\n",
	} {
		if result := in.run(t, "ulimit -c 0; exec ./a.out "+mistake); result.Err == nil || result.Stderr != want {
			t.Errorf("want a failure with %q, but got %v", want, result)
		}
	}
}

func TestBuildingWithoutTheFlagsIsRefused(t *testing.T) {
	in := install(t)
	for _, compiler := range []string{"gcc", "clang"} {
		result := in.run(t, `echo '#import <GCObject.h>' | `+compiler+` -xobjective-c -fsyntax-only -Iprefix/include/tansu -`)
		if result.Err == nil || !strings.Contains(result.Stderr, "pkg-config --cflags tansu-objc") {
			t.Errorf("%s: %v", compiler, result)
		}
	}
}

func TestHeadersStandAlone(t *testing.T) {
	install(t).must(t, `strict="-Wall -Wextra -Wpedantic -Wshadow -Werror -fsyntax-only"
		for header in GCObject.h objc/objc-auto.h; do
			for language in objective-c objective-c++; do
				echo "#include <$header>" | clang -x$language $strict $(pkg-config --cflags tansu-objc) -
			done
		done
		echo '#include <objc/objc-auto.h>' | gcc -xc $strict $(pkg-config --cflags-only-I tansu-objc) -`)
}
