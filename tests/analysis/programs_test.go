package analysis_test

import (
	"regexp"
	"slices"
	"strings"
	"testing"
)

func TestForgottenCacheInC(t *testing.T) {
	const cache = "global forgotten_cache"
	f := newFolder(t)
	f.run(compile + `"$DATA/cache.c" -o cache; ./cache earlier later`)
	top := f.ask("top later")
	if first := top.Roots[0]; first.Name != cache || first.Objects != 6001 || first.Shared != 0 || top.Holders[0].Objects != 6001 {
		t.Errorf("top begins with %+v and %+v", first, top.Holders[0])
	}
	if live := top.Memory["live"]; live != top.Live {
		t.Errorf("%d bytes are alive, but the split is %v", top.Live, top.Memory)
	}
	grown := f.ask("diff earlier later").Roots[0]
	if grown.Name != cache || grown.Objects != 4000 || grown.Bytes != 2000*(48+208) {
		t.Fatalf("diff begins with %+v", grown)
	}
	example := grown.Groups[0].Example
	for _, typed := range []string{example, strings.ToUpper(example), example[2:], `\$` + example[2:], example + "+100"} {
		why := f.ask("why later " + typed)
		if steps := why.Path.Steps; why.Path.Root != cache || steps[0].Address != top.Holders[0].Address || steps[len(steps)-1].Address != example || why.Doubtful {
			t.Errorf("why %s gives %+v", typed, why)
		}
	}
}

func TestProfileNamesTheSites(t *testing.T) {
	f := newFolder(t)
	f.run(compile + `"$DATA/cache.c" -o cache; tansu run --profile profile ./cache earlier later 40000`)
	f.shows("tansu top later", "global forgotten_cache 120,000 from remember (cache.c:20)")
}

func TestEverySortOfRootIsNamed(t *testing.T) {
	f := newFolder(t)
	f.run(compile + `"$DATA/roots.c" -o roots; ./roots heap`)
	roots := f.ask("top heap").Roots
	for i, want := range []string{
		`global pair`, `global hash`, `thread-local mine of thread \d+ \(worker.\[2J\)`, `stack of thread \d+ \(worker.*\) in work`,
		`stack of thread \d+ \(worker.*\) in wait_for_snapshot`, `added range 0x\w+-0x\w+`, `uncollectable objects`, `stack of thread \d+ \(roots\) in main`,
	} {
		if kb := int64(800 - 100*i); !regexp.MustCompile("^"+want+"$").MatchString(roots[i].Name) || roots[i].Retained>>10 != kb {
			t.Errorf("root %d is %+v, want %s with %d KB", i, roots[i], want, kb)
		}
	}
	f.shows("tansu top heap", `(worker\x1b[2J)`)
	f.shows("tansu why heap "+roots[1].Groups[0].Example, "global hash", "false pointer: it is declared as long int", "Every path")
}

func TestNamesComeOnlyFromTheRightFile(t *testing.T) {
	f := newFolder(t)
	f.run(compile + `"$DATA/cache.c" -o cache; tansu run --snapshot-at-exit named ./cache earlier bare`)
	f.shows("objcopy --only-keep-debug cache cache.debug; strip cache; tansu top bare", "6,001 global cache+0x")
	f.shows("objcopy --add-gnu-debuglink=cache.debug cache; tansu top bare", "6,001 global forgotten_cache")
	f.shows(compile+`"$DATA/roots.c" -o cache; tansu top bare`, "cache gives no names: it has changed since the snapshot", "6,001 global cache+0x")
	f.shows("rm cache; tansu top bare", "cache gives no names: no such file", "6,001 global cache+0x")
	f.shows("tansu top named", "6,001 global forgotten_cache")
}

func TestARunningProgramKeepsItsNamesOnceDeleted(t *testing.T) {
	f := newFolder(t)
	f.run(compile + `"$DATA/waiting.c" -o waiting; mkfifo in out; ./waiting <in >out & exec 3>in; read ready <out
		tansu snapshot $! -o present; rm waiting; tansu snapshot $! -o deleted; exec 3>&-; wait $!`)
	for _, file := range []string{"present", "deleted"} {
		f.shows("tansu top "+file, "global kept", "(waiting) in wait_for_end")
	}
}

func TestClassesAreNamed(t *testing.T) {
	for _, language := range []struct{ tool, build, root, class string }{
		{"c++", `-O2 "$DATA/cache.cpp" -o cache $(pkg-config --cflags --libs tansu) -lgctba`, "shop::Archive::orders", "shop::Order<long>"},
		{"clang", `"$DATA/cache.m" -o cache $(pkg-config --cflags --libs tansu-objc)`, "archive", "Order"},
		{"fpc", `-g $(pkg-config --cflags --libs tansu-pascal) -FE. -ocache "$DATA/cache.pas"`, "SHOP.ARCHIVE", "TOrder"},
	} {
		t.Run(language.tool, func(t *testing.T) {
			f := newFolder(t, language.tool)
			f.run(language.tool + " " + language.build + "; ./cache heap; strip cache -o stripped; ./stripped stripped.heap")
			for file, root := range map[string]string{"heap": language.root, "stripped.heap": "stripped+0x"} {
				first := f.ask("top " + file).Roots[0]
				named := slices.ContainsFunc(first.Groups, func(group row) bool { return group.Name == language.class && group.Objects == 5000 })
				if !strings.HasPrefix(first.Name, "global "+root) || !named {
					t.Errorf("top %s begins with %+v", file, first)
				}
			}
		})
	}
}

func TestTansusOwnUnitsNameNoSite(t *testing.T) {
	f := newFolder(t, "fpc")
	f.run(`sed s/5000/50000/ "$DATA/cache.pas" >cache.pas; fpc -g $(pkg-config --cflags --libs tansu-pascal) cache.pas; tansu run --profile profile ./cache heap`)
	if top := f.run("tansu top heap"); strings.Contains(top, "from TANSU_") || !strings.Contains(top, "TOrder") {
		t.Errorf("top shows:\n%s", top)
	}
}

// Crystal's names have an @, at which the linker cuts their copies among the dynamic symbols.
func TestAnExportedNameStaysWhole(t *testing.T) {
	f := newFolder(t)
	f.run(compile + `"$DATA/cache.c" -rdynamic -o cache -Dstatic=; objcopy --redefine-sym 'forgotten_cache=*Cache@Store#all:Array(String)' cache`)
	f.shows("./cache earlier later; tansu top later", "global Cache@Store#all:Array(String)")
}

func TestForgottenTableInGuile(t *testing.T) {
	const vectors = "352-byte objects"
	f := newFolder(t, "guile")
	f.run(`tansu run guile --no-auto-compile "$DATA/cache.scm" earlier later`)
	table, grown := f.ask("top later").Holders[0], f.ask("diff earlier later").Groups[0]
	if table.Objects < 4*40_000 || table.Objects > 4*41_000 || grown.Name != vectors || grown.Objects != 20_000 {
		t.Fatalf("the first holder is %+v, and the most growth %+v", table, grown)
	}
	if path := f.ask("why later -n 0 " + grown.Example).Path; !slices.ContainsFunc(path.Steps, func(step row) bool { return step.Address == table.Address }) {
		t.Errorf("the path %+v misses the table at %s", path, table.Address)
	}
}

var plantedLeaks = []string{
	"Leaked: 303 KB in 300 blocks, from 3 sites.",
	"293 KB in 100 blocks: lose_buffer (leaks.c:11) called from main (leaks.c:29) 9.8 KB in 100 blocks: lose_inlined (leaks.c:19) called from main (leaks.c:31)",
	"700 B in 100 blocks: lose_name (leaks.c:15) called from main (leaks.c:30)",
	"freed later: 0 blocks.",
}

func TestPlantedLeaks(t *testing.T) {
	newFolder(t).shows(`cc -O2 -g "$DATA/leaks.c" -o leaks; tansu run --malloc=report ./leaks 2>&1`, plantedLeaks...)
}
