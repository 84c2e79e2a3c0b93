package analysis_test

import (
	"errors"
	"os/exec"
	"strings"
	"testing"
)

// The samples are of cache.c and leaks.c, in version 1 of the format. Every later release must read them, so never make them anew.
const samples = `cp "$DATA/cache-1.tansu" cache; cp "$DATA/leaks-1.tansu" leaks; `

func TestSamplesOfVersion1(t *testing.T) {
	f := newFolder(t)
	f.shows(samples+"tansu top cache", "/srv/example/cache, process", "libgc heap", "at exit",
		"751 KB 0 B 98% 6,001 global forgotten_cache", "16 KB 0 B 2% 16 global recent", "Where 767 KB")
	f.shows("tansu why cache "+f.ask("top cache").Holders[1].Address, "is alive, and retains 12 KB", "global forgotten_cache", "576 B", "48 B")
	f.shows("tansu leaks leaks", plantedLeaks...)
	f.shows("tansu top leaks", "global kept 1 from main (leaks.c:33)")
}

func TestExportChoosesByName(t *testing.T) {
	f := newFolder(t)
	f.shows(samples+"tansu export cache -o a.heapsnapshot; tansu export cache -o a.pb.gz; stat -c %a a.*; cat a.heapsnapshot; gzip -dc a.pb.gz",
		"600 600", `"node_count":`, `"global forgotten_cache"`, "inuse_space", "global forgotten_cache")
}

func TestAnInterruptedExportLeavesNothing(t *testing.T) {
	// Opening the pipe waits for the command to read it, which is after it has made its temporary file.
	const script = "mkfifo slow; tansu export slow -o out & exec 3>slow; kill -TERM $!; wait $! || echo $?; ls -A"
	if got := newFolder(t).run(script); got != "143\nslow\n" {
		t.Errorf("the status and the files are %q", got)
	}
}

func TestBadInput(t *testing.T) {
	const patch = `patch() { cp cache bad; printf "$2" | dd of=bad bs=1 seek="$1" conv=notrunc status=none; }; patch `
	f := newFolder(t)
	f.run(samples + "echo old >kept")
	for _, bad := range []struct {
		script, message string
		status          int
	}{
		{"tansu top missing", "cannot read missing: no such file or directory", 1},
		{"tansu top .", "cannot read .: is a directory", 1},
		{"tansu top /dev/null", "cannot read /dev/null: it is empty", 1},
		{"tansu top /dev/zero", "it is not a Tansu snapshot", 1},
		{"head -c 1000 cache >bad; tansu diff cache bad", "cannot read bad: it is cut short, after 1,000 bytes", 1},
		{"cat cache cache >bad; tansu top bad", "it is corrupt: something follows its end", 1},
		{patch + "500 xyz; tansu why bad 10", "it is corrupt: the frame at byte 12 fails its checksum", 1},
		{patch + `8 '\7'; tansu export bad -o kept`, "written by a newer Tansu: its format is version 7", 1},
		{"tansu why cache 10", "0x10 is outside the heap", 1},
		{"tansu why cache forgotten_cache", `"forgotten_cache" is not an address`, 2},
		{"tansu top cache -n -1", `invalid argument "-1"`, 2},
		{"tansu top cache >/dev/full", "no space left on device", 1},
		{"tansu export cache -o /dev/full", "cannot write /dev/full: no space left on device", 1},
		{"ulimit -f 8; tansu export cache --format chrome -o kept", "cannot write kept: file too large", 1},
		{"tansu export cache --format allocations -o kept", "no allocation profile", 1},
		{"tansu export cache --format xml -o kept", `"xml" is not a format`, 2},
		{"tansu export cache -o ''", "needs the name of a file", 2},
		{"tansu report cache -o -", "needs the name of a file", 2},
		{"tansu why cache", "why needs a snapshot file and an address, and was given 1 argument", 2},
		{"tansu snapshot 10 11 -o kept", "snapshot needs one process ID and -o FILE, and was given 2 arguments", 2},
		{`tansu top "$(printf 'a\033[2J')"`, `cannot read a\x1b[2J: no such file`, 1},
		{"tansu export cache -o ./cache", "is the snapshot itself", 2},
	} {
		result := f.try(bad.script)
		if exit, _ := errors.AsType[*exec.ExitError](result.Err); exit == nil || exit.ExitCode() != bad.status || !strings.Contains(result.Stderr, bad.message) || result.Stdout != "" {
			t.Errorf("%s: want status %d and %q, got %v", bad.script, bad.status, bad.message, result)
		}
	}
	if left := f.run("cat kept; ls -A"); left != "old\nbad\ncache\nkept\nleaks\n" {
		t.Errorf("the failures left %q", left)
	}
}
