package sys

import (
	"syscall"
	"unsafe"
)

// A Sink is a file whose failures are reported, and never become SIGPIPE from a socket, or SIGXFSZ.
type Sink struct {
	file     File
	isSocket bool
	room     Size
}

// Sink prepares to write at the end of the file.
func (f File) Sink() Sink {
	status := f.status()
	sink := Sink{f, status.Mode&syscall.S_IFMT == syscall.S_IFSOCK, ^Size(0)}
	if status.Mode&syscall.S_IFMT == syscall.S_IFREG {
		sink.room = resourceLimit(syscall.RLIMIT_FSIZE).Less(Size(status.Size))
	}
	return sink
}

// Send writes all of data, and returns 0 or why it could not.
func (s *Sink) Send(data []byte) syscall.Errno {
	if Size(len(data)) > s.room {
		return syscall.EFBIG
	}
	s.room -= Size(len(data))
	call := uintptr(syscall.SYS_WRITE)
	if s.isSocket {
		call = syscall.SYS_SENDTO
	}
	for len(data) > 0 {
		written := rawSyscall(call, uintptr(s.file), uintptr(unsafe.Pointer(&data[0])), uintptr(len(data)), syscall.MSG_NOSIGNAL, 0, 0)
		if written >= 0 {
			data = data[written:]
		} else if !failed(written, syscall.EINTR) {
			return syscall.Errno(-written)
		}
	}
	return 0
}

// Connect opens a Unix stream socket. The result is negative if that fails.
func Connect(path string) File {
	address := syscall.RawSockaddrUnix{Family: syscall.AF_UNIX}
	copy(AddrOf(&address.Path).Span(Size(len(address.Path)-1)).Bytes(), path)
	file := File(rawSyscall(syscall.SYS_SOCKET, syscall.AF_UNIX, syscall.SOCK_STREAM|syscall.SOCK_CLOEXEC, 0, 0, 0, 0))
	result := -int(syscall.EINTR)
	for failed(result, syscall.EINTR) {
		result = rawSyscall(syscall.SYS_CONNECT, uintptr(file), uintptr(unsafe.Pointer(&address)), unsafe.Sizeof(address), 0, 0, 0)
	}
	if result < 0 {
		file.Close()
		return -1
	}
	return file
}

// HangUp says that nothing more will be sent on a socket, waits until the other side closes it, and closes it too.
func (f File) HangUp() {
	var reply byte
	rawSyscall(syscall.SYS_SHUTDOWN, uintptr(f), syscall.SHUT_WR, 0, 0, 0, 0)
	for failed(rawSyscall(syscall.SYS_READ, uintptr(f), uintptr(unsafe.Pointer(&reply)), 1, 0, 0, 0), syscall.EINTR) {
	}
	f.Close()
}
