package sys

import (
	"syscall"
	"unsafe"
)

// A Line builds one line of a message on the stack. What does not fit is dropped.
type Line struct {
	length int
	bytes  [400]byte
}

const digits = "0123456789abcdef"

func (l *Line) add(b byte) {
	// Leaves room for a newline and a zero byte.
	if l.length < len(l.bytes)-2 {
		l.bytes[l.length] = b
		l.length++
	}
}

// Text appends text. Control characters are escaped, since text may come from the program.
func (l *Line) Text(text string) *Line {
	for i := range len(text) {
		if b := text[i]; b >= ' ' && b != 0x7f {
			l.add(b)
		} else {
			l.add('\\')
			l.add('x')
			l.add(digits[b>>4])
			l.add(digits[b&15])
		}
	}
	return l
}

// Raw appends text as it is, for a path.
func (l *Line) Raw(text string) *Line {
	for i := range len(text) {
		l.add(text[i])
	}
	return l
}

func (l *Line) number(n, base uint64) *Line {
	if n >= base {
		l.number(n/base, base)
	}
	l.add(digits[n%base])
	return l
}

// Int appends a number in decimal.
func (l *Line) Int(n int) *Line {
	if n < 0 {
		return l.Text("-").number(uint64(-n), 10)
	}
	return l.number(uint64(n), 10)
}

// Size appends a number of bytes in decimal.
func (l *Line) Size(n Size) *Line { return l.number(uint64(n), 10) }

// Addr appends an address as printf's %p does.
func (l *Line) Addr(a Addr) *Line { return l.Text("0x").number(uint64(a), 16) }

// String views the line. A zero byte follows it.
func (l *Line) String() string { return unsafe.String(&l.bytes[0], l.length) }

// Print writes the line and a newline in one call, and empties it.
func (l *Line) Print(to File) {
	l.bytes[l.length] = '\n'
	to.Write(unsafe.String(&l.bytes[0], l.length+1))
	*l = Line{}
}

var (
	stderrGuarded bool
	firstStderr   FileIdentity
)

// GuardStderr is for a program that expects no message, and so may have put a file of its own in that place by the time of one.
func GuardStderr() { stderrGuarded, firstStderr = true, Stderr.Identity() }

// Warn prints the line on standard error, unless that is guarded and has been replaced. A daemon may send both streams to its log.
func (l *Line) Warn() {
	if !stderrGuarded || Stderr.Identity() == firstStderr || Stderr.Identity() == Stdout.Identity() {
		l.Print(Stderr)
	}
}

// Message starts a line with the prefix of all Tansu's own messages.
func (l *Line) Message(text string) *Line { return l.Text("tansu: ").Text(text) }

// Abort is the shim's function that reports a message and ends the process. It is null before the collector starts.
var Abort CFunc

// Fatal reports the line and aborts.
func (l *Line) Fatal() {
	Abort.Notify(AddrOf(&l.bytes))
	l.Print(Stderr)
	rawSyscall(syscall.SYS_TGKILL, uintptr(ProcessID()), uintptr(ThreadID()), uintptr(syscall.SIGABRT), 0, 0, 0)
	rawSyscall(syscall.SYS_EXIT_GROUP, 1, 0, 0, 0, 0, 0)
}

// Fatal reports a fixed message and aborts.
//
//go:noinline
func Fatal(text string) { new(Line).Message(text).Fatal() }

// FatalAt reports a message that ends in an address, and aborts.
//
//go:noinline
func FatalAt(text string, a Addr) { new(Line).Message(text).Addr(a).Fatal() }
