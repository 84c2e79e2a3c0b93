package pascal

import (
	"errors"
	"os"
	"os/exec"
	"strings"
	"testing"

	"tansu/tests/internal/ctest"
)

const (
	greeting = "begin TGCObject.Create; GC_gcollect; WriteLn('ran') end."
	threaded = "function Run(P: Pointer): PtrInt; begin Result := 0 end; " +
		"begin WaitForThreadTerminate(BeginThread(Run), 0); WriteLn('ran') end."
)

// expect checks that a program printed "ran" alone, or else was stopped with one line that holds the refusal.
func expect(t *testing.T, result ctest.Result, refusal string) {
	t.Helper()
	if refusal == "" {
		if result.Err != nil || result.Stdout != "ran\n" {
			t.Errorf("want it to run, but got %v", result)
		}
		return
	}
	if status(result) != 1 || result.Stdout != "" || strings.Count(result.Stderr, "\n") != 1 ||
		!strings.HasPrefix(result.Stderr, "tansu: ") || !strings.Contains(result.Stderr, refusal) {
		t.Errorf("want status 1 and %q, but got %v", refusal, result)
	}
}

func status(result ctest.Result) int {
	if exit, ok := errors.AsType[*exec.ExitError](result.Err); ok {
		return exit.ExitCode()
	}
	return 0
}

func TestUnitOrder(t *testing.T) {
	start(t)
	const tooLate, otherManager = `with "gc, gcall"`, "another memory manager"
	for _, c := range []struct{ uses, flags, body, refusal string }{
		{"gcall, gc", "", threaded, ""},
		{"cthreads, BaseUnix, gc, gcall", "", threaded, ""},
		{"gc, gcall, cthreads, cwstring, Classes", "", threaded, ""},
		{"SysUtils, gc, gcall", "", greeting, tooLate},
		{"gc, Classes, gcall", "", greeting, tooLate},
		{"cthreads, SysUtils, gc, gcall", "", greeting, tooLate},
		{"cmem, gc, gcall", "", greeting, otherManager},
		{"gc, cmem, gcall", "", greeting, otherManager},
		{"gc, gcall, SysUtils, cmem, Classes", "", greeting, otherManager},
		{"gc, gcall", "-gh", greeting, otherManager},
		{"gc", "", threaded, ""},
		{"cmem, gc, Classes", "", threaded, ""},
		{"gc, SysUtils", "-gh", threaded, ""},
		{"cthreads, Classes, gc", "", threaded, ""},
		{"Classes, gc", "", greeting, ""},
		{"Classes, gc", "", threaded, "put gc or cthreads first"},
	} {
		t.Run(c.uses+c.flags, func(t *testing.T) {
			t.Parallel()
			program := compileText(t, "uses "+c.uses+"; "+c.body, strings.Fields(c.flags)...)
			expect(t, ctest.Default.Run(t, ctest.Command{Args: []string{program.Path}}), c.refusal)
		})
	}
}

func TestWriteXorExecute(t *testing.T) {
	start(t)
	const unsupported = 77
	restrict := ctest.Compile(t, data("no_wx.c")).LinkAlone(t)
	for uses, refusal := range map[string]string{"gc": "", "gc, gcall": "W^X"} {
		program := compileText(t, "uses "+uses+"; "+greeting)
		result := ctest.Default.Run(t, ctest.Command{Args: []string{restrict.Path, program.Path}})
		if status(result) == unsupported {
			t.Skip("PR_SET_MDWE needs Linux 6.3")
		}
		expect(t, result, refusal)
	}
}

func TestExit(t *testing.T) {
	start(t)
	// C's buffered output is flushed after Pascal's.
	const body = "function puts(Line: PChar): LongInt; cdecl; external 'c'; begin puts('from C') end."
	for _, uses := range []string{"gc", "gc, gcall"} {
		program := compileText(t, "uses "+uses+", late_user; "+body)
		if got, want := output(t, ctest.Default, program.Path), "finalized\nfrom C\n"; got != want {
			t.Errorf("%s: printed %q, want %q", uses, got, want)
		}
	}
}

// Without SysUtils a fault is a run-time error, which must not be reported again at exit.
func TestFailingDestructorIsReportedOnce(t *testing.T) {
	start(t)
	program := compileText(t, `uses gc, gcall;
		type TBad = class Nowhere: PByte; destructor Destroy; override; end;
		destructor TBad.Destroy; begin Nowhere^ := 1 end;
		var Index: Integer;
		begin for Index := 1 to 100 do TBad.Create; GC_gcollect; WriteLn('ran') end.`)
	result := ctest.Default.Run(t, ctest.Command{Args: []string{program.Path}})
	expect(t, result, "")
	if want := "tansu: the destructor of an unreachable TBad raised a run-time error\n"; result.Stderr != want {
		t.Errorf("want %q, but got %v", want, result)
	}
}

// The example is built by the command in its first line, from a tree that cannot be written.
func TestInstalledExample(t *testing.T) {
	start(t)
	const script = `set -eu
		make -s -C "$1" --old-file=all install PREFIX="$PWD/prefix" >log
		export PKG_CONFIG_PATH=$PWD/prefix/lib/pkgconfig
		find prefix >installed
		chmod -R a-w prefix
		trap "chmod -R u+w $PWD/prefix" EXIT
		cp "$1/examples/pascal/lists.pas" .
		eval "$(grep -om1 'fpc .*' lists.pas) -Sewn" >log || { cat log; exit 1; }
		find prefix | diff installed -
		ldd lists | grep -q "libgc.so.1 => $PWD/prefix/"
		./lists`
	want, err := os.ReadFile(ctest.Path("examples", "pascal", "lists.out"))
	if err != nil {
		t.Fatal(err)
	}
	if got := output(t, ctest.Default, "bash", "-c", script, "bash", ctest.Path()); got != string(want) {
		t.Errorf("printed %q, want %q", got, want)
	}
}
