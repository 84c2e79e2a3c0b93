package sys

import (
	"bytes"
	"strings"
	"syscall"
	"unsafe"
)

// A File is a descriptor. It is negative if opening failed.
type File int32

// The standard streams.
const (
	Stdout File = 1
	Stderr File = 2
)

// Open opens a file for reading. The path must be followed by a zero byte.
func Open(path string) File { return open(path, syscall.O_RDONLY) }

// OpenLog opens a file for appending, and creates it if need be. The path must be followed by a zero byte.
func OpenLog(path string) File { return open(path, syscall.O_WRONLY|syscall.O_CREAT|syscall.O_APPEND) }

// OpenExistingLog is OpenLog for a file that must be there.
func OpenExistingLog(path string) File { return open(path, syscall.O_WRONLY|syscall.O_APPEND) }

func open(path string, flags uintptr) File {
	const workingDirectory = ^uintptr(99)
	return File(rawSyscall(syscall.SYS_OPENAT, workingDirectory, uintptr(StringAddr(path)), flags|syscall.O_CLOEXEC, 0o644, 0, 0))
}

// Close closes the file, if it is open.
func (f File) Close() {
	if f >= 0 {
		rawSyscall(syscall.SYS_CLOSE, uintptr(f), 0, 0, 0, 0, 0)
	}
}

// ReadAt returns how many bytes it read from the offset, or a negative number after an error.
func (f File) ReadAt(buffer []byte, offset Size) int {
	return rawSyscall(syscall.SYS_PREAD64, uintptr(f), uintptr(unsafe.Pointer(unsafe.SliceData(buffer))), uintptr(len(buffer)), uintptr(offset), 0, 0)
}

// ReadStart returns as much of a file as fits in text. The path must be followed by a zero byte.
func ReadStart(path string, text []byte) string {
	file := Open(path)
	length := file.ReadAt(text, 0)
	file.Close()
	return Text(text[:max(length, 0)])
}

// ReadLink returns as much of a link's target as fits in text. The path must be followed by a zero byte.
func ReadLink(path string, text []byte) string {
	length := rawSyscall(syscall.SYS_READLINK, uintptr(StringAddr(path)), uintptr(unsafe.Pointer(&text[0])), uintptr(len(text)), 0, 0, 0)
	return Text(text[:max(length, 0)])
}

// EachNumberIn visits a folder's names that are numbers, and reports whether it read them all. The path must be followed by a zero byte.
func EachNumberIn(path string, text []byte, visit func(int)) bool {
	folder := Open(path)
	for {
		got := rawSyscall(syscall.SYS_GETDENTS64, uintptr(folder), uintptr(unsafe.Pointer(&text[0])), uintptr(len(text)), 0, 0, 0)
		if got <= 0 {
			folder.Close()
			return got == 0
		}
		for at := 0; at < got; {
			entry := (*syscall.Dirent)(unsafe.Pointer(&text[at]))
			if number, rest := ParseDecimal(AddrOf(&entry.Name).CString()); rest == "" {
				visit(number)
			}
			at += int(entry.Reclen)
		}
	}
}

// EachLine visits a file's lines, cut short if they do not fit in text. It reports whether
// there were some and it read them all. The path must be followed by a zero byte.
func EachLine(path string, text []byte, visit func(line []byte)) bool {
	file := Open(path)
	var position Size
	filled, skipping := 0, false
	for {
		got := file.ReadAt(text[filled:], position)
		if got <= 0 {
			file.Close()
			return got == 0 && position > 0
		}
		position += Size(got)
		rest := text[:filled+got]
		for end := bytes.IndexByte(rest, '\n'); end >= 0; end = bytes.IndexByte(rest, '\n') {
			if !skipping {
				visit(rest[:end])
			}
			rest, skipping = rest[end+1:], false
		}
		if len(rest) == len(text) {
			if !skipping {
				visit(rest)
			}
			rest, skipping = nil, true
		}
		filled = copy(text, rest)
	}
}

// Text views bytes as a string, for as long as they do not change.
func Text(b []byte) string { return unsafe.String(unsafe.SliceData(b), len(b)) }

// SkipSpaces returns what follows the spaces that text starts with.
func SkipSpaces(text string) string {
	for text != "" && text[0] == ' ' {
		text = text[1:]
	}
	return text
}

// ParseHex reads a number in lower-case hexadecimal, and returns what follows it.
func ParseHex(text string) (value Addr, rest string) {
	for ; text != ""; text = text[1:] {
		digit := strings.IndexByte(digits, text[0])
		if digit < 0 {
			break
		}
		value = value<<4 | Addr(digit)
	}
	return value, text
}

// ParseDecimal reads a number, and returns what follows it.
func ParseDecimal(text string) (value int, rest string) {
	for ; text != "" && '0' <= text[0] && text[0] <= '9'; text = text[1:] {
		value = 10*value + int(text[0]-'0')
	}
	return value, text
}

// Write writes all of text, or gives up at an error: there is nowhere to report one.
func (f File) Write(text string) {
	sink := Sink{file: f, room: ^Size(0)}
	_ = sink.Send(unsafe.Slice(unsafe.StringData(text), len(text)))
}

// Control makes an ioctl request, and returns a negative number after an error.
func (f File) Control(request uintptr, argument unsafe.Pointer) int {
	return rawSyscall(syscall.SYS_IOCTL, uintptr(f), request, uintptr(argument), 0, 0, 0)
}

// A FileIdentity tells files apart. It is zero for a descriptor that is not open.
type FileIdentity struct{ Device, Inode uint64 }

// Identity says which file the descriptor now stands for.
func (f File) Identity() FileIdentity {
	status := f.status()
	return FileIdentity{status.Dev, status.Ino}
}

func (f File) status() (status syscall.Stat_t) {
	rawSyscall(syscall.SYS_FSTAT, uintptr(f), uintptr(unsafe.Pointer(&status)), 0, 0, 0, 0)
	return status
}

// HasReceiveTimeout reports whether the file is a socket on which waits time out.
func (f File) HasReceiveTimeout() bool {
	var timeout syscall.Timeval
	size := uint32(unsafe.Sizeof(timeout))
	rawSyscall(syscall.SYS_GETSOCKOPT, uintptr(f), syscall.SOL_SOCKET, syscall.SO_RCVTIMEO, uintptr(unsafe.Pointer(&timeout)), uintptr(unsafe.Pointer(&size)), 0)
	return timeout != syscall.Timeval{}
}

// MovedAside moves a descriptor away from the low numbers that programs count on, if it can.
func (f File) MovedAside() File {
	// From 64 up the kernel would enlarge the table, which stalls a process with threads.
	const aside = 56
	moved := File(rawSyscall(syscall.SYS_FCNTL, uintptr(f), syscall.F_DUPFD_CLOEXEC, aside, 0, 0, 0))
	if moved < 0 {
		return f
	}
	f.Close()
	return moved
}

// tag is stored as the signal for asynchronous input, which nobody asks of our files.
const tag = 61

// Tag marks this opening of a file as the collector's.
func (f File) Tag() { rawSyscall(syscall.SYS_FCNTL, uintptr(f), syscall.F_SETSIG, tag, 0, 0, 0) }

// IsTagged reports whether Tag was called on this opening of the file.
func (f File) IsTagged() bool {
	return rawSyscall(syscall.SYS_FCNTL, uintptr(f), syscall.F_GETSIG, 0, 0, 0, 0) == tag
}

// Userfaultfd opens one of the sort that needs no privilege.
func Userfaultfd() File {
	const userModeOnly = 1
	return File(rawSyscall(sysUserfaultfd, syscall.O_CLOEXEC|userModeOnly, 0, 0, 0, 0, 0))
}
