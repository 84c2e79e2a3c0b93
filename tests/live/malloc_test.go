package live

import (
	"path/filepath"
	"strings"
	"testing"
)

func TestWhoReportsLeaks(t *testing.T) {
	s := newShell(t)
	for command, want := range map[string]int{
		`$OBSERVED leaks`:                                  1,
		`$OBSERVED leaks_and_forks`:                        1,
		`bash -c '$OBSERVED leaks; $OBSERVED leaks; exit'`: 2,
	} {
		equal(t, command, strings.Count(s.must(`tansu run --malloc=report `+command).Stderr, ": leak_some"), want)
	}
	result := s.must(`tansu run --malloc=report sh -c '$OBSERVED collects; exec $OBSERVED collects'`)
	equal(t, "processes with no leak that say so", found(`process (\d+), malloc`, result.Stderr), found(`process (\d+) made`, result.Stdout)[1:])
	contains(t, s.run(`exec tansu run --malloc=report $OBSERVED is_killed`).Stderr, "no leak report for")
}

func TestBothHeapsAtExit(t *testing.T) {
	s := newShell(t)
	contains(t, s.must(`tansu run --malloc=report --snapshot-at-exit heap $OBSERVED leaks`).Stderr, "leak_some")
	contains(t, s.must(`tansu leaks heap`).Stdout, "leak_some")
	s.must(`tansu run --malloc --snapshot-at-exit both $OBSERVED collects`)
	holdsOnly(t, s.folder, "heap", "both", "both.malloc")
	fails(t, s.run(`tansu leaks both`), "libgc's heap")
}

func TestLeaksOnDemand(t *testing.T) {
	t.Parallel()
	s := start(t, tansuPath, "run", "--malloc=report", build(t, "observed.c").Path, "leaks_and_stands_by")
	contains(t, succeeds(t, tansu(t, "leaks", s.pid)).Stdout, "leak_some", "observed.c:")
	contains(t, succeeds(t, tansu(t, "leaks", "--json", s.snapshot("--malloc"))).Stdout, `"function": "leak_some`)
	contains(t, top(t, s.snapshot()), "libgc heap", "forgotten_cache")
	fails(t, tansu(t, "leaks", filepath.Join(t.TempDir(), "missing")), "no such file")
	s.finish()
}

func TestMallocRefusals(t *testing.T) {
	s := newShell(t)
	s.must(`echo 'int puts(const char *); int main(void) { puts("ran"); }' >main.c
		echo 'void *malloc(unsigned long size) { static char heap[1 << 20]; return heap + size % 16; }' >malloc.c
		cc -o plain main.c
		cc -static -o static main.c
		cc -o own main.c malloc.c
		cc -fsanitize=address -o sanitized main.c
		echo "#!$PWD/static" >script; chmod +x script`)
	for command, cause := range map[string]string{
		`tansu run --malloc ./static`:                            "./static is statically linked",
		`tansu run --malloc=report ./script`:                     "/static is statically linked",
		`tansu run --malloc ./own`:                               "has a malloc of its own",
		`tansu run --malloc ./sanitized`:                         "takes its malloc from libasan",
		`tansu run --malloc=all ./plain`:                         "the modes are reclaim and report",
		`tansu run --malloc report ./plain`:                      "write --malloc=report",
		`LD_PRELOAD=libjemalloc.so.2 tansu run --malloc ./plain`: "take it out of LD_PRELOAD",
		`ln -s /usr/lib/x86_64-linux-gnu/libjemalloc.so.2 renamed.so; LD_PRELOAD=./renamed.so tansu run --malloc ./plain`: "take it out of LD_PRELOAD",
	} {
		result := s.run(command)
		fails(t, result, cause)
		equal(t, command, result.Stdout, "")
	}
	equal(t, "nested", s.must(`tansu run --malloc tansu run --malloc ./plain`).Stdout, "ran\n")
}
