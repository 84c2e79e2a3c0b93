package symbols

import (
	"testing"

	"tansu/cmd/internal/snapshot"
	"tansu/internal/snapshot/format"
)

func TestReadableNames(t *testing.T) {
	for symbol, want := range map[string]string{
		"cache":                                       "cache",
		"cache.12":                                    "cache",
		"parse.constprop.0.isra.0":                    "parse",
		"stdout@GLIBC_2.2.5":                          "stdout",
		"_ZN4shop5Store3addEPKc":                      "shop::Store::add",
		"_ZN4shop5Store3addEi.cold":                   "shop::Store::add",
		"_ZL5cache":                                   "cache",
		"_Znwm":                                       "operator new",
		"U_$P$SHOP_$$_CACHE":                          "SHOP.CACHE",
		"U_$SYSUTILS_$$__static_tencoding_FLOCK":      "SYSUTILS.TENCODING.FLOCK",
		"TC_$SYSTEM_$$_ERRORPROC":                     "SYSTEM.ERRORPROC",
		"P$SHOP_$$_SERVE$LONGINT":                     "SHOP.SERVE",
		"P$SHOP$_$OUTER$LONGINT_$$_INNER":             "SHOP.OUTER.INNER",
		"SYSTEM$_$TOBJECT_$__$$_NEWINSTANCE$$TOBJECT": "SYSTEM.TOBJECT.NEWINSTANCE",
		"GENERICS.DEFAULTS$_$TCOMPARE_$__$$_INT8$SHORTINT": "GENERICS.DEFAULTS.TCOMPARE.INT8",
		"_i_Store__add_for_":      "-[Store add:for:]",
		"*Cache::add<String>:Nil": "Cache::add<String>:Nil",
		"tansu/libgc.exported":    "tansu/libgc.exported",
	} {
		if got := readable(symbol); got != want {
			t.Errorf("%s reads as %q, want %q", symbol, got, want)
		}
	}
	for name, want := range map[string]string{"N4shop4ItemE": "shop::Item", "3BoxIiE": "Box<int>", "*N12_GLOBAL__N_11AE": "(anonymous namespace)::A", "?": "?"} {
		if got := ClassName(snapshot.Class{Language: format.CPlusPlus, Name: name}); got != want {
			t.Errorf("class %s reads as %q, want %q", name, got, want)
		}
	}
}

// A program of functions that are 0x100 long, in a module of their own but for those of libraries.
const (
	inMain = 0x1000 + 0x100*iota
	inServe
	inParse
	inHelper
	inNew
	inStubs
	inLibc  = 0x8000
	inTansu = 0x9000
)

func program(stripped bool) *snapshot.Snapshot {
	s := &snapshot.Snapshot{Modules: []snapshot.Module{
		{Start: 0x1000, End: 0x2000, Path: "prog"}, {Start: inLibc, End: inTansu, Path: "libc.so.6"}, {Start: inTansu, End: 0xa000, Path: "libgc.so.1"},
	}}
	for start, name := range map[snapshot.Address]string{
		inMain: "main", inServe: "serve", inParse: "parse", inHelper: "helper", inNew: "operator new[]", inStubs: stubs, inLibc: "strdup",
	} {
		if stripped && start < inStubs {
			name = ""
		}
		s.Names.Symbols = append(s.Names.Symbols, snapshot.Symbol{Start: start, Size: 0x100, Name: name})
	}
	return s
}

func TestStaleReturnAddressesAreDropped(t *testing.T) {
	thread := &snapshot.Thread{Stack: 0x100, ProgramCounter: inLibc + 5, Returns: []snapshot.Return{
		{Slot: 0x108, Value: inServe + 9, Target: inStubs + 16},
		{Slot: 0x208, Value: inHelper + 9, Target: inStubs + 32}, // left in serve's frame
		{Slot: 0x308, Value: inParse + 9, Target: inHelper},      // likewise
		{Slot: 0x408, Value: inMain + 9, Target: inServe},
		{Slot: 0x508, Value: inHelper + 9, Target: inNew}, // left in main's, which was called indirectly
		{Slot: 0x608, Value: inLibc + 9},
	}}
	chain := NewTable(program(false), nil).CallChain(thread)
	for slot, want := range map[snapshot.Address]StackFrame{
		0x100: {"strdup", 3}, 0x110: {"serve", 2}, 0x210: {"serve", 2}, 0x400: {"serve", 2}, 0x410: {"main", 1}, 0x510: {"main", 1}, 0x610: {"strdup", 0},
	} {
		if got := chain.FrameOf(slot); got != want || chain.AmongLeftovers(slot) != (slot == 0x210) {
			t.Errorf("slot %v is in %v, want %v; among leftovers: %v", slot, got, want, chain.AmongLeftovers(slot))
		}
	}
	if got := NewTable(program(true), nil).CallChain(thread).FrameOf(0x310); got.Function != "prog+0x1109" {
		t.Errorf("in a stripped program the slot is in %v", got)
	}
}

func TestSitesSkipTansuAndWrappers(t *testing.T) {
	s := program(false)
	s.Sites = []snapshot.Site{{}}
	for i, call := range []snapshot.Address{inTansu + 9, inLibc + 9, inNew + 9, inParse + 9, inMain + 9} {
		s.Sites = append(s.Sites, snapshot.Site{Inner: snapshot.SiteID(i), Return: call})
	}
	s.Names.Lines = []snapshot.Line{
		{Code: inParse + 9, Function: "allocate", File: "/usr/include/c++/12/vector", Number: 1},
		{Code: inParse + 9, Function: "parse", File: "/src/parse.cpp", Number: 7},
	}
	table := NewTable(s, nil)
	if callers := table.Callers(5); len(callers) != 2 || callers[0].String() != "parse (parse.cpp:7)" || callers[1].String() != "main (prog)" {
		t.Errorf("the callers are %v", callers)
	}
	if calls := table.Calls(5); len(calls) != 4 || calls[0] != inLibc+9 {
		t.Errorf("the calls are %v", calls)
	}
}

func TestRuntimesAllocateForTheirCallers(t *testing.T) {
	for function, want := range map[string]bool{
		"Pointer(UInt8)@Pointer(T)::malloc<Int32>:Pointer(UInt8)": false,
		"Pointer(UInt8)@Pointer(T)#realloc<Int32>:Pointer(UInt8)": false,
		"TANSU_HEAP.ALLOCATE":  false,
		"Session::new:Session": true,
		"SHOP.TORDER.CREATE":   true,
	} {
		if got := (Frame{Function: function}).namesSite(); got != want {
			t.Errorf("%s names a site: %v, want %v", function, got, want)
		}
	}
}
