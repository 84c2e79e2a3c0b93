package install

import (
	"path/filepath"
	"testing"

	"tansu/tests/internal/ctest"
)

func TestInstallAndUninstall(t *testing.T) {
	s := newSession(t)
	const where = ` DESTDIR="$PWD/my stage" PREFIX=/usr`
	s.must(`mkdir -p 'my stage/usr/lib'; touch 'my stage/usr/lib/libgc.so.1'; umask 077; make_only install` + where)
	s.prints(`diff -r --no-dereference -x libgc.so.1 prefix 'my stage/usr'`, "")
	s.prints(`find 'my stage' -mindepth 3 ! -perm -o=r ! -empty`, "")
	s.prints(`grep -rlF "$PREFIX" prefix || true`, "")
	s.prints(`ls prefix/lib prefix/include`, "prefix/include:\ntansu\n\nprefix/lib:\npkgconfig\ntansu")

	s.must(`make_only uninstall` + where)
	s.prints(`find 'my stage' ! -type d -o -name '*tansu*'`, "my stage/usr/lib/libgc.so.1")

	s.prints(`make_only install 'PREFIX=~/.local'`, "Installed Tansu in "+s.folder+"/.local")
	s.reports(`make_only install PREFIX="$PWD/a:b"`, 2, "cannot take a path with ':'")
}

// Overwriting a library in place would crash the programs that have it mapped.
func TestReinstallingReplacesFiles(t *testing.T) {
	s := newSession(t)
	s.prints(`ln prefix/lib/tansu/libgc.so.1 old
		make_only install PREFIX="$PREFIX" >/dev/null
		test old -ef prefix/lib/tansu/libgc.so.1 || echo replaced`, "replaced")
}

func TestPkgConfigAfterMovingTheTree(t *testing.T) {
	s := newSession(t, "pkg-config")
	s.must(`mv prefix moved`)
	library := s.folder + "/moved/lib/tansu/libgc.so.1"
	s.prints(`export PKG_CONFIG_PATH=$PWD/moved/lib/pkgconfig
		cc -o which "$DATA/which.c" $(pkg-config --cflags --libs tansu); ./which`, library)
	s.prints(`export PKG_CONFIG_PATH=$PWD/moved/lib/tansu/pkgconfig
		cc -o which "$DATA/which.c" $(pkg-config --cflags --libs 'bdw-gc >= 8.2'); ./which`, library)
	// Without -static the linker still prefers the shared library.
	s.prints(`export PKG_CONFIG_PATH=$PWD/moved/lib/pkgconfig
		cc -o which "$DATA/which.c" $(pkg-config --static --cflags --libs tansu); ./which`, library)
}

func TestCMakeFindsTansuAsBDWgc(t *testing.T) {
	s := newSession(t, "cmake")
	const build = `cmake -S "$DATA/cmake" -B out -DCMAKE_PREFIX_PATH="$PREFIX/lib/tansu" -DCMAKE_INSTALL_PREFIX=app $options
		cmake --build out --target install`
	graph := s.must(`cat "$TOP/examples/graph.out"`)

	s.must("options=\n" + build)
	s.prints(`app/bin/which`, s.library())
	s.prints(`app/bin/graph`, graph)

	s.must("options=-DBDWgc_USE_STATIC_LIBS=ON\n" + build)
	s.prints(`readelf -d app/bin/graph | grep -cE 'libgc(cpp|tba)?[.]so' || true`, "0")
	s.prints(`app/bin/graph`, graph)
}

func TestGdbPassesTheCollectorsSignal(t *testing.T) {
	s := newSession(t, "gdb")
	s.prints(`gdb -nx -batch -x "$PREFIX/share/tansu/tansu.gdb" -ex 'info signals' |
		awk '/^SIG33 / { print $1, $2, $3, $4 }' | sort -u`, "SIG33 No No Yes")
}

// Each example is built by the command in its first comment.
func TestExamples(t *testing.T) {
	sources, _ := filepath.Glob(ctest.Path("examples", "*.c*"))
	if len(sources) == 0 {
		t.Fatal("there are no examples")
	}
	for _, source := range sources {
		name := filepath.Base(source)
		t.Run(name, func(t *testing.T) {
			s := newSession(t, "pkg-config")
			s.must(`cp -r "$TOP"/examples/* .; eval "$(grep -om1 'c[c+]* ` + name + ` .*)' ` + name + `) -O2 -Wall -Wextra -Werror"`)
			want := s.must(`name=` + name + `; cat "${name%.*}.out"`)
			run := "./a.out"
			if name == "frames.c" {
				// It runs small, and only its first line does not depend on timing.
				run += ` 16 30 | sed -E '2,$s/ [0-9.]+( |,|$)/ N\1/g'`
			}
			s.prints(run, want)
			s.prints("TANSU_VERIFY=1 "+run, want)
		})
	}
}
