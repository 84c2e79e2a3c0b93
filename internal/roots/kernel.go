package roots

import (
	"strings"

	"tansu/internal/mark"
	"tansu/internal/snapshot/format"
	"tansu/internal/sys"
)

// The kernel keeps words for a program, and gives them back later. Procfs lists those of epoll and of timers.

// costOfAsking is the scanning that takes as long as a question to procfs.
const costOfAsking = 4 * sys.KiB

// ScanKernel marks those, and notes as the Hazard any descriptor that may keep others. It reports whether it could read them all.
func (s *Set) ScanKernel() bool {
	s.Enter(format.Kernel, 0, sys.Range{})
	complete := s.scanDescriptors("/proc/thread-self")
	// The file is empty without timers.
	s.scanListed("/proc/self/timers\x00", "/")
	return complete && (sys.IsAlone() || s.scanOtherTables())
}

// scanOtherTables is for the threads that have unshared their descriptors. They lack one that is opened now.
func (s *Set) scanOtherTables() bool {
	var names [512]byte
	probe := sys.Open("/proc/thread-self/comm\x00")
	complete := probe >= 0
	listed := complete && sys.EachNumberIn("/proc/self/task\x00", names[:], func(thread int) {
		var text [64]byte
		s.Scanned += costOfAsking
		folder := new(sys.Line).Text("/proc/self/task/").Int(thread).String()
		if !strings.HasSuffix(sys.ReadLink(new(sys.Line).Text(folder).Text("/fd/").Int(int(probe)).String(), text[:]), "/comm") && !s.scanDescriptors(folder) {
			// It may have just exited.
			complete = complete && sys.ReadLink(new(sys.Line).Text(folder).Text("/cwd").String(), text[:]) == ""
		}
	})
	probe.Close()
	return listed && complete
}

// scanDescriptors takes a thread's folder in procfs.
func (s *Set) scanDescriptors(folder string) bool {
	complete := true
	listed := sys.EachNumberIn(new(sys.Line).Text(folder).Text("/fd").String(), s.buffer.copied[:], func(descriptor int) {
		s.Scanned += costOfAsking
		var text [32]byte
		switch target := sys.ReadLink(new(sys.Line).Text(folder).Text("/fd/").Int(descriptor).String(), text[:]); {
		case target == "anon_inode:[eventpoll]":
			complete = s.scanListed(new(sys.Line).Text(folder).Text("/fdinfo/").Int(descriptor).String(), " data: ") && complete
		case strings.HasPrefix(target, "/dev/infiniband/") || strings.HasPrefix(target, "/dev/bus/usb/"):
			s.Hazard = "the program uses a device that keeps addresses in its memory"
		case target == "/dev/fuse" || target == "/dev/cuse":
			s.Hazard = "the program serves FUSE, which keeps its file handles inside the kernel"
		default:
			s.noticeRing(target)
		}
	})
	return listed && complete
}

func (s *Set) noticeRing(name string) {
	switch {
	case strings.HasSuffix(name, "anon_inode:[io_uring]"):
		s.Hazard = "the program uses io_uring, which keeps pointers inside the kernel"
	case strings.HasSuffix(name, "/[aio] (deleted)"):
		s.Hazard = "the program uses the kernel's asynchronous I/O (AIO), which keeps pointers inside the kernel"
	}
}

// scanListed scans the hexadecimal number that follows a label on any line of a file.
func (s *Set) scanListed(path, label string) bool {
	return sys.EachLine(path, s.buffer.text[:], func(line []byte) {
		_, rest, _ := strings.Cut(sys.Text(line), label)
		value, _ := sys.ParseHex(sys.SkipSpaces(rest))
		s.scanValue(value)
	})
}

func (s *Set) scanValue(value sys.Addr) {
	s.buffer.pages[0] = uint64(value)
	s.scanCopy(sys.AddrOf(&s.buffer.pages).Span(sys.WordSize), 0, mark.Stack)
}
