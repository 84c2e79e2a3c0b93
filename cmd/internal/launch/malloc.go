package launch

import (
	"debug/elf"
	"errors"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// A MallocMode says what becomes of the program's malloc. It is the value of a flag.
type MallocMode string

// The modes.
const (
	KeepMalloc    MallocMode = ""
	ReclaimMalloc MallocMode = "reclaim"
	ReportMalloc  MallocMode = "report"
)

func (m *MallocMode) String() string { return string(*m) }

// Type names the flag's value in its help.
func (*MallocMode) Type() string { return "MODE" }

// Set parses the flag.
func (m *MallocMode) Set(text string) error {
	*m = MallocMode(strings.ToLower(text))
	if *m != ReclaimMalloc && *m != ReportMalloc {
		return errors.New("the modes are reclaim and report")
	}
	return nil
}

// allocatorName matches the libraries that are known to replace malloc. Tansu would take over only
// some of their calls, and then be given their blocks to free.
var allocatorName = regexp.MustCompile(`^lib((a|hwa|l|t)san\.so|clang_rt\.(a|hwa|l|m|t)san|(je|tc|mi|sn|tbb)malloc|hardened_malloc|hoard)`)

// mallocObstacle says why an executable that preloading could otherwise reach keeps its malloc.
func mallocObstacle(file *elf.File, libraries []string, isStatic bool) string {
	if isStatic {
		return "is statically linked"
	}
	if i := slices.IndexFunc(libraries, allocatorName.MatchString); i >= 0 {
		return "takes its malloc from " + libraries[i]
	}
	if exportsMalloc(file) {
		return "has a malloc of its own"
	}
	return ""
}

func exportsMalloc(file *elf.File) bool {
	symbols, _ := file.DynamicSymbols()
	return defines(symbols, "malloc")
}

// isAllocator judges an entry of LD_PRELOAD. Only the loader knows where one without a path lies.
func isAllocator(preload string) bool {
	if name := filepath.Base(preload); name == mallocName || !strings.Contains(preload, "/") || !isFile(preload) {
		return allocatorName.MatchString(name)
	}
	file, err := elf.Open(preload)
	if err != nil {
		return false
	}
	defer file.Close()
	return exportsMalloc(file)
}

// checkMalloc refuses a program that would run without Tansu's malloc, or with only half of it.
func checkMalloc(program program) error {
	if program.mallocObstacle != "" {
		return failure(statusOwnFailure, "%s %s, so --malloc cannot replace its malloc", program.path, program.mallocObstacle)
	}
	preloads := splitPreloads(os.Getenv("LD_PRELOAD"))
	if i := slices.IndexFunc(preloads, isAllocator); i >= 0 {
		return failure(statusOwnFailure, "%s has a malloc of its own: take it out of LD_PRELOAD to use --malloc", preloads[i])
	}
	_, err := findLibrary(mallocName)
	return err
}
