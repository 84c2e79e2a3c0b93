package symbols

import (
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"tansu/cmd/internal/snapshot"
)

// mostFrames bounds the work for one site, however long a chain a file gives it.
const mostFrames = 128

// A Frame is one call in a stack. Inlined calls share their Return with the frame that follows.
type Frame struct {
	// Function is "module+offset" if it has no name.
	Function string           `json:"function"`
	File     string           `json:"file,omitempty"`
	Line     uint64           `json:"line,omitempty"`
	Module   string           `json:"module,omitempty"`
	Return   snapshot.Address `json:"address"`
}

// String is like "parse (reader.c:12)", or "parse (libreader.so)" if the line is unknown.
func (f Frame) String() string {
	switch {
	case f.File != "":
		return fmt.Sprintf("%s (%s:%d)", f.Function, filepath.Base(f.File), f.Line)
	case f.Module != "" && !strings.HasPrefix(f.Function, f.Module+"+"):
		return fmt.Sprintf("%s (%s)", f.Function, f.Module)
	}
	return f.Function
}

// Frames describes the call that returns to an address, with inlined calls first. It is never empty.
func (t *Table) Frames(call snapshot.Address) []Frame {
	outer := Frame{Function: t.function(call), Return: call}
	if module := t.Module(call - 1); module != nil {
		outer.Module = t.moduleName(module)
	}
	var frames []Frame
	for _, line := range t.lines[call] {
		frame := outer
		if frame.File, frame.Line = line.File, line.Number; line.Function != "" {
			frame.Function = line.Function
		}
		frames = append(frames, frame)
	}
	if frames == nil {
		return []Frame{outer}
	}
	return frames
}

// function names the real function that a call returns to.
func (t *Table) function(call snapshot.Address) string {
	if symbol, _ := t.Symbol(call - 1); symbol.Name != "" {
		return symbol.Name
	}
	return t.Offset(call)
}

// Calls lists a site's return addresses from the innermost, less those in Tansu.
func (t *Table) Calls(site snapshot.SiteID) []snapshot.Address {
	var calls []snapshot.Address
	for ; site != 0 && len(calls) < mostFrames; site = t.snapshot.Sites[site].Inner {
		calls = append(calls, t.snapshot.Sites[site].Return)
	}
	slices.Reverse(calls)
	return from(calls, func(call snapshot.Address) bool { return t.describe(call).ownsFrame })
}

// Callers describes a site's Calls, less the allocators' wrappers and libc's start-up too.
// Its first frame names the site.
func (t *Table) Callers(site snapshot.SiteID) []Frame {
	var frames []Frame
	calls := from(t.Calls(site), func(call snapshot.Address) bool { return t.describe(call).names })
	for i := 0; i < len(calls) && len(frames) < mostFrames; i++ {
		frames = append(frames, t.describe(calls[i]).frames...)
	}
	frames = from(frames, Frame.namesSite)
	for len(frames) > 1 && startFunction.MatchString(frames[len(frames)-1].Function) {
		frames = frames[:len(frames)-1]
	}
	return frames
}

// A description is what is known of one return address, which many sites share.
type description struct {
	frames []Frame
	// ownsFrame says that the real function is the program's, and names that some frame can name a site.
	ownsFrame, names bool
}

func (t *Table) describe(call snapshot.Address) description {
	d, known := t.described[call]
	if !known {
		frames := t.Frames(call)
		d = description{frames, !frames[len(frames)-1].IsTansu(), slices.ContainsFunc(frames, Frame.namesSite)}
		t.described[call] = d
	}
	return d
}

// from drops the calls before the first wanted one, if there is one.
func from[T any](calls []T, wanted func(T) bool) []T {
	return calls[max(slices.IndexFunc(calls, wanted), 0):]
}

var (
	tansuModule   = regexp.MustCompile(`^lib(gc|gccpp|tansu[\w-]*)\.so`)
	tansuFunction = regexp.MustCompile(`^(GC_|tansu[_/]|TANSU_|_cgoexp_)`)
	startFunction = regexp.MustCompile(`^(_start|__libc_start_\w+|start_thread|_*clone3?|libc\.so\.6\+\w+)$`)
	// Whatever the C and C++ libraries allocate, they do for their caller.
	wrapperModule   = regexp.MustCompile(`^(lib(c|stdc\+\+|c\+\+|objc|objc_gc)\.so|ld-linux)`)
	wrapperFunction = regexp.MustCompile(`^(` + strings.Join([]string{
		`(_*|x|g_|g_try_)(malloc0?|calloc|realloc|reallocarray|zalloc|memdup|strn?dup)(_n)?$`,
		`(.*::)?operator new`, `(std|__gnu_cxx)::`, `(gc|traceable)_allocator`, // C++
		`__crystal_(malloc|realloc)`, `GC::`, `Pointer\(.*\)(::malloc|#realloc)<`, // Crystal
		`scm_(gc_malloc|gc_calloc|gc_realloc|inline_gc_)`, // Guile
		`fpc_`, `FPC_`, `SYSTEM\.`, // Free Pascal
	}, "|") + `)`)
)

func isTansu(module *snapshot.Module) bool {
	return tansuModule.MatchString(filepath.Base(module.Path))
}

func isGlibc(module *snapshot.Module) bool {
	name := filepath.Base(module.Path)
	return strings.HasPrefix(name, "libc.so") || strings.HasPrefix(name, "ld-linux")
}

// IsTansu says whether the function is the collector's.
func (f Frame) IsTansu() bool {
	return tansuModule.MatchString(f.Module) || tansuFunction.MatchString(f.Function)
}

func (f Frame) isWrapper() bool {
	return wrapperModule.MatchString(f.Module) || wrapperFunction.MatchString(f.Function) || strings.Contains(f.File, "/include/c++/")
}

func (f Frame) namesSite() bool { return !f.IsTansu() && !f.isWrapper() }
