package pascal

import (
	"flag"
	"strconv"
	"strings"
	"testing"

	"tansu/tests/internal/ctest"
)

var graftRuns = flag.Int("graft", 1, "how many times in a row TestGraft runs each case")

func TestCases(t *testing.T) {
	start(t)
	for _, build := range []struct {
		program, flags string
		legs           []ctest.Leg
	}{
		{"with_gcall", "-dGCALL -Mdelphi", legs},
		{"with_gcall", "-dGCALL -Mobjfpc -dOBJFPC -O4 -XX -CX -Xs", legs[:1]},
		{"with_gcall", "-dGCALL -O- -Cg -k-pie -Criot -gl", legs[:1]},
		{"with_gc", "-Mobjfpc -dOBJFPC", legs},
		{"with_gc", "-Mdelphi -O4 -XX -CX -Cg -k-pie", legs[:1]},
	} {
		t.Run(build.program+" "+build.flags, func(t *testing.T) {
			t.Parallel()
			runCases(t, compile(t, data(build.program+".pas"), strings.Fields(build.flags)...), build.legs)
		})
	}
}

func TestGraft(t *testing.T) {
	start(t)
	program := compile(t, data("with_gcall.pas"), "-dGCALL")
	for _, name := range []string{"graft_with_plain_objects", "graft_with_destructors", "graft_with_TGCObject"} {
		for run := range *graftRuns {
			if result := ctest.Default.Run(t, ctest.Command{Args: []string{program.Path, name, "100"}}); !result.Passed() {
				t.Fatalf("%s, run %d: %v", name, run+1, result)
			}
		}
	}
}

func TestLibraries(t *testing.T) {
	start(t)
	env := []string{
		"PLUGIN=" + compile(t, data("plugin.pas"), "-dGCALL", "-Cg").Path,
		"OTHER_PLUGIN=" + compile(t, data("plugin.pas"), "-dGCALL", "-Cg", "-Mobjfpc", "-XX", "-CX").Path,
	}
	t.Run("Pascal host", func(t *testing.T) {
		t.Parallel()
		runCases(t, compile(t, data("host.pas"), "-dGCALL"), legs, env...)
	})
	t.Run("C host", func(t *testing.T) {
		t.Parallel()
		runCases(t, ctest.Compile(t, data("host.c")).LinkAlone(t), legs, env...)
	})
}

// The benchmark's programs must print what they do on the ordinary heap, with Free and without.
func TestParsers(t *testing.T) {
	start(t)
	const limitInKB = 32 << 10
	for _, name := range []string{"json", "xml"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			source := ctest.Path("bench", "pascal", name+".pas")
			ordinary := compile(t, source, "-dFREE").Path
			freeing := compile(t, source, "-dGCALL", "-dFREE").Path
			leaking := compile(t, source, "-dGCALL").Path

			for i, parses := range []string{"200", "50", "2"} {
				want := output(t, ctest.Default, ordinary, parses)
				for _, program := range []string{freeing, leaking} {
					if got := output(t, legs[i], program, parses); got != want {
						t.Errorf("%s: the checksum is %q, want %q", legs[i].Name, got, want)
					}
				}
			}

			result := ctest.Default.Run(t, ctest.Command{Args: []string{"time", "-f", "%M", leaking, "1000"}})
			if peak, err := strconv.Atoi(strings.TrimSpace(result.Stderr)); result.Err != nil || err != nil || peak >= limitInKB {
				t.Errorf("want a peak under %d KB, but got %v", limitInKB, result)
			}
		})
	}
}

func TestTimedCalls(t *testing.T) {
	start(t)
	for _, define := range []string{"-dCOLLECTED", "-dORDINARY"} {
		program := compile(t, ctest.Path("bench", "calls", "pascal.pas"), define).Path
		for name := range strings.SplitSeq(strings.TrimSpace(output(t, ctest.Default, program, "--list")), "\n") {
			printed := output(t, ctest.Default, program, name)
			if time, err := strconv.ParseFloat(strings.TrimSpace(printed), 64); err != nil || time <= 0 {
				t.Errorf("%s, %s: printed %q, want a time", define, name, printed)
			}
		}
	}
}
