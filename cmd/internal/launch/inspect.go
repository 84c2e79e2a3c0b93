package launch

import (
	"bytes"
	"cmp"
	"debug/elf"
	"io"
	"os"
	"slices"
	"strings"

	"golang.org/x/sys/unix"
)

// A program is what can be learnt of an executable before it runs. For a
// script, it describes the interpreter that will run it.
type program struct {
	path                 string
	interpreter          string // what the file needs: the loader, or a #! line's program
	obstacle             string // why preloading cannot reach it; completes "PATH …"
	mallocObstacle       string // likewise, why its malloc cannot be replaced
	needsShell           bool   // a script with no #! line
	usesAddressSanitizer bool
}

const (
	// How much of a file the kernel reads to find a #! line.
	headSize = 256
	// How many scripts the kernel follows on the way to an executable.
	maxScriptDepth = 5
)

// inspect never fails: a file that it cannot understand is left for exec to judge.
func inspect(path string) program {
	for depth := range maxScriptDepth {
		head := readHead(path)
		firstLine, _, _ := bytes.Cut(head, []byte("\n"))
		line, isScript := bytes.CutPrefix(firstLine, []byte("#!"))
		// Only these separate words here: a carriage return is part of the name.
		words := strings.FieldsFunc(string(line), func(r rune) bool { return r == ' ' || r == '\t' })
		switch {
		case head == nil || bytes.HasPrefix(head, []byte(elf.ELFMAG)):
			return inspectExecutable(path)
		case !isScript || len(words) == 0:
			return program{path: path, needsShell: depth == 0 && bytes.IndexByte(head, 0) < 0}
		case !isFile(words[0]):
			return program{path: path, interpreter: words[0]}
		}
		path = words[0]
	}
	return program{path: path}
}

// readHead returns the start of a regular file, or nil if that cannot be read.
func readHead(path string) []byte {
	if !isFile(path) {
		return nil
	}
	file, err := os.Open(path)
	if err != nil {
		return nil
	}
	defer file.Close()
	head, err := io.ReadAll(io.LimitReader(file, headSize))
	if err != nil {
		return nil
	}
	return head
}

func inspectExecutable(path string) program {
	privilege := privilegeObstacle(path)
	result := program{path: path, obstacle: privilege, mallocObstacle: privilege}
	if result.obstacle != "" || !isFile(path) {
		return result
	}
	file, err := elf.Open(path)
	if err != nil {
		return result
	}
	defer file.Close()

	libraries, _ := file.ImportedLibraries()
	sonames, _ := file.DynString(elf.DT_SONAME)
	result.interpreter = loaderOf(file)
	result.usesAddressSanitizer = slices.ContainsFunc(libraries, func(name string) bool {
		return strings.HasPrefix(name, "libasan.so")
	})
	isStatic := result.interpreter == "" && len(sonames) == 0 // the loader itself has a soname

	switch {
	case file.Machine != elf.EM_X86_64 || file.Class != elf.ELFCLASS64:
		result.obstacle = "is not a 64-bit x86-64 program"
	case strings.Contains(result.interpreter, "ld-musl"):
		result.obstacle = "is linked with musl instead of glibc"
	}
	result.mallocObstacle = cmp.Or(result.obstacle, mallocObstacle(file, libraries, isStatic))
	// The symbols of the usual client need not be read.
	if result.obstacle == "" && !slices.Contains(libraries, libraryName) {
		result.obstacle = linkingObstacle(file, isStatic)
	}
	return result
}

func loaderOf(file *elf.File) string {
	for _, segment := range file.Progs {
		if segment.Type == elf.PT_INTERP {
			name, _ := io.ReadAll(io.LimitReader(segment.Open(), unix.PathMax))
			return unix.ByteSliceToString(name)
		}
	}
	return ""
}

// linkingObstacle looks for a collector inside the executable. A stripped
// program that is otherwise dynamically linked can hide one.
func linkingObstacle(file *elf.File, isStatic bool) string {
	symbols, err := file.Symbols()
	if err != nil {
		symbols, _ = file.DynamicSymbols()
	}
	switch {
	case defines(symbols, "tansu_version"):
		return ""
	case isStatic:
		return "is statically linked"
	case defines(symbols, "GC_malloc"):
		return "has its own libgc statically linked into it"
	}
	return ""
}

func defines(symbols []elf.Symbol, name string) bool {
	return slices.ContainsFunc(symbols, func(symbol elf.Symbol) bool {
		return symbol.Name == name && symbol.Section != elf.SHN_UNDEF
	})
}

// privilegeObstacle tells whether running the file gains privileges, in which
// case the loader ignores LD_PRELOAD.
func privilegeObstacle(path string) string {
	var file unix.Stat_t
	var mount unix.Statfs_t
	if unix.Stat(path, &file) != nil || unix.Statfs(path, &mount) != nil || mount.Flags&unix.ST_NOSUID != 0 {
		return ""
	}
	if _, err := unix.Getxattr(path, "security.capability", nil); err == nil && os.Getuid() != 0 {
		return "has file capabilities"
	}
	if barred, _ := unix.PrctlRetInt(unix.PR_GET_NO_NEW_PRIVS, 0, 0, 0, 0); barred == 1 {
		return ""
	}
	switch {
	case file.Mode&unix.S_ISUID != 0 && int(file.Uid) != os.Getuid():
		return "is setuid"
	case file.Mode&unix.S_ISGID != 0 && int(file.Gid) != os.Getgid():
		return "is setgid"
	}
	return ""
}
