package install

import (
	"os"
	"strings"
	"testing"
)

// buildPinned builds ./pinned, which prints the path of its libgc, and whose
// RPATH names a decoy. An RPATH, unlike a RUNPATH, beats LD_LIBRARY_PATH.
const buildPinned = `mkdir decoy
cc -shared -fPIC -Wl,-soname,libgc.so.1 -o decoy/libgc.so.1 "$DATA/decoy.c"
cc -I"$PREFIX/include/tansu" -o pinned "$DATA/which.c" decoy/libgc.so.1 -Wl,--disable-new-dtags,-rpath,"$PWD/decoy"
`

func TestRunBeatsRPATH(t *testing.T) {
	s := newSession(t)
	s.prints(buildPinned+`./pinned`, s.folder+"/decoy/libgc.so.1")
	s.prints(`tansu run ./pinned`, s.library())
	s.prints(`tansu run sh -c './pinned; true'`, s.library())
	s.prints(`tansu run tansu run ./pinned`, s.library())
	s.prints(`LD_PRELOAD=$PWD/decoy/libgc.so.1 tansu run ./pinned`, s.library())
	s.prints(`ln -s "$PREFIX/bin/tansu" linked; ./linked run ./pinned`, s.library())
	s.prints(`PATH=.:$PATH tansu run pinned`, s.library())
}

func TestRunFromAnUnusualFolder(t *testing.T) {
	s := newSession(t)
	s.must(buildPinned)
	s.prints(`mv prefix 'my tools'; 'my tools/bin/tansu' run ./pinned`, s.folder+"/my tools/lib/tansu/libgc.so.1")
	s.reports(`mv 'my tools' a:b; a:b/bin/tansu run ./pinned`, 125, `cannot take a path with ":"`)
	s.reports(`mv a:b '$LIB'; '$LIB/bin/tansu' run ./pinned`, 125, `cannot take a path with "$LIB"`)
	s.reports(`mv '$LIB' bare; rm -r bare/lib; bare/bin/tansu run ./pinned`, 125, "bare/lib/tansu/libgc.so.1")
}

func TestRunPassesEverythingThrough(t *testing.T) {
	s := newSession(t)
	s.prints(`tansu run printf '[%s]' --help -v --verify -- '' 'a b'`, "[--help][-v][--verify][--][][a b]")
	s.prints(`tansu run -- sh -c 'echo $0'`, "sh")
	s.prints(`echo in | tansu run sh -c 'cat; echo err >&2; echo three >&3' 2>&1 3>&1`, "in\nerr\nthree")
	s.prints(`tansu run sh -c 'exit 42' || echo $?`, "42")
	s.prints(`{ tansu run sh -c 'kill -TERM $$'; } 2>/dev/null || echo $?`, "143")
	s.prints(`exec tansu run sh -c "test \$\$ = $$ && echo same process"`, "same process")
	s.prints(`tansu run sh -c 'test -e /proc/$$/fd/0 || echo closed' <&-`, "closed")
	s.prints(`ulimit -Sn 123; tansu run sh -c 'ulimit -n'`, "123")
	s.prints(`LD_PRELOAD=libm.so.6 tansu run printenv LD_PRELOAD`, "libm.so.6:"+s.library())
	s.prints(`diff <(env | grep -v ^_=) <(tansu run env | grep -v -e ^_= -e ^LD_PRELOAD=)`, "")
	s.prints(`echo 'echo "no #! line: $1"' >script; chmod +x script; tansu run ./script x`, "no #! line: x")
}

func TestRunKeepsSignalDispositionsAndMask(t *testing.T) {
	s := newSession(t)
	const show = ` grep -E '^Sig(Blk|Ign)' /proc/self/status`
	usual := s.must(show)
	s.prints(`tansu run`+show, usual)
	for _, change := range []string{
		"env --ignore-signal=PIPE,HUP,INT,QUIT,TERM,CHLD,URG,RTMAX",
		"env --block-signal=INT,TERM,SEGV,PROF,URG,USR1,RTMAX",
	} {
		want := s.must(change + show)
		if want == usual {
			t.Fatalf("%s changed nothing", change)
		}
		s.prints(change+` tansu run`+show, want)
	}
}

func TestRunSetsModes(t *testing.T) {
	s := newSession(t)
	const show = ` sh -c 'echo "verify=${TANSU_VERIFY-} stress=${TANSU_STRESS-}"'`
	s.prints(`tansu run`+show, "verify= stress=")
	s.prints(`TANSU_VERIFY=0 tansu run --verify`+show, "verify=1 stress=")
	s.prints(`tansu run --stress`+show, "verify= stress=1")
}

func TestRunStartsAProgramWithAddressSanitizer(t *testing.T) {
	s := newSession(t)
	s.prints(`cc -fsanitize=address -o checked "$DATA/which.c" $(pkg-config --cflags --libs tansu)
		tansu run ./checked`, s.library())
}

func TestRunSaysWhenTansuIsOutOfReach(t *testing.T) {
	s := newSession(t)
	s.must(`echo 'int main(void) { return 7; }' >main.c
		cc -static -o static main.c
		cc -static-pie -o static-pie main.c
		cc -o own main.c "$DATA/decoy.c"
		echo "#! $PWD/static -x" >script; chmod +x script
		cc -o foreign main.c; printf '\xb7' | dd of=foreign bs=1 seek=18 conv=notrunc status=none
		cc -static -o on-tansu main.c -Wl,-u,GC_malloc,-u,tansu_version $(pkg-config --static --libs tansu)`)
	s.reports(`tansu run ./static`, 7, "./static is statically linked, so it will not use Tansu")
	s.reports(`tansu run ./static-pie`, 7, "is statically linked")
	s.reports(`tansu run ./script`, 7, "/static is statically linked")
	s.reports(`tansu run ./own`, 7, "has its own libgc")
	s.prints(`tansu run ./foreign 2>errors || head -1 errors`,
		"tansu: ./foreign is not a 64-bit x86-64 program, so it will not use Tansu")
	s.prints(`tansu run ./on-tansu || echo $?`, "7")
}

func TestRunSaysWhenAProgramIsSetuid(t *testing.T) {
	if os.Getuid() != 0 {
		t.Skip("only root can give a file to another user")
	}
	s := newSession(t)
	s.must(`for name in own user group; do cp /usr/bin/id $name; done
		chown 65534 user; chgrp 65534 group; chmod u+s own user; chmod g+s group`)
	s.prints(`tansu run ./own -u`, "0")
	if s.must(`./user -u`) == "0" {
		s.prints(`tansu run ./user -u`, "0") // the bit has no effect here, so preloading works
		return
	}
	s.reports(`tansu run ./user`, 0, "./user is setuid")
	s.reports(`tansu run ./group`, 0, "./group is setgid")
}

func TestRunErrors(t *testing.T) {
	s := newSession(t)
	s.must(`touch plain; printf '\0\1\2' >garbage; printf '#!/bin/sh\r\n' >crlf; chmod +x garbage crlf`)
	s.reports(`tansu run no-such-program`, 127, `"no-such-program" is not in PATH`)
	s.reports(`tansu run ''`, 127, `"" is not in PATH`)
	s.reports(`tansu run garbage`, 127, "write ./garbage")
	s.reports(`tansu run ./missing`, 127, "./missing: no such file")
	s.reports(`tansu run ./plain`, 126, "./plain: permission denied")
	s.reports(`PATH=$PATH:$PWD tansu run plain`, 126, "/plain: permission denied")
	s.reports(`tansu run ./prefix`, 126, "is a directory")
	s.reports(`tansu run ./garbage`, 126, "exec format error")
	s.reports(`tansu run ./crlf`, 126, `its interpreter "/bin/sh\r" is missing`)
	s.reports(`tansu run`, 2, "needs the name of a program")
	s.reports(`tansu run --verfy true`, 2, "unknown flag: --verfy")
	s.reports(`tansu rnu true`, 2, `unknown command "rnu"`)
}

func TestVersionsAgree(t *testing.T) {
	s := newSession(t, "pkg-config")
	version := s.must(`cc -o version "$DATA/version.c" $(pkg-config --cflags --libs tansu); ./version`)
	s.prints(`tansu --version`, "tansu "+version)
	s.prints(`pkg-config --modversion tansu`, version)
	s.prints(`grep -m1 '^## ' "$TOP/CHANGELOG.md"`, "## "+version)
}

func TestHelpManualAndCompletionKnowTheFlags(t *testing.T) {
	s := newSession(t)
	for _, script := range []string{
		`tansu run --help`,
		`cat "$PREFIX/share/man/man1/tansu-run.1"`,
		`tansu __complete run --`,
	} {
		if output := s.must(script); !strings.Contains(output, "verify") || !strings.Contains(output, "stress") {
			t.Errorf("%s printed:\n%s", script, output)
		}
	}
	s.prints(`tansu --help | grep -c '^  run '`, "1")
	s.prints(`source "$PREFIX/share/bash-completion/completions/tansu"; complete -p tansu | grep -c __start_tansu`, "1")
}

func TestDoctor(t *testing.T) {
	s := newSession(t)
	s.prints(`tansu doctor | grep -o '^[A-Z][a-z ]*:'`, "Write tracking:\nHuge pages:\nCores:\nMemory:")
	s.prints(`tansu doctor | grep -cE '^Write tracking: (yes|no)'`, "1")
	s.prints(`ulimit -v 8388608; tansu doctor | grep -c 'address space limited to 8.0 GB'`, "1")
	s.prints(`grep -c '^tansu-doctor' "$PREFIX/share/man/man1/tansu-doctor.1"`, "1")
}
