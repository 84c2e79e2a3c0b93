// Package observe is the process that `tansu run` leaves behind to write statistics, traces, profiles,
// snapshots and leak reports. Package format has its protocol with the library.
//
// Start makes the folder, the journal and the socket, so the program need not wait for the observer.
package observe

import "C"

import (
	"bytes"
	"encoding/gob"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"

	"tansu/internal/snapshot/format"
)

// ServeCommand is the hidden subcommand that must call Serve. detach.c knows it, and the last descriptor.
const ServeCommand = "observe"

// The descriptors that the observer is given. Its assignment comes on standard input.
const (
	topDescriptor = iota + 3 // a pidfd
	socketDescriptor
	journalDescriptor
)

// An assignment is the observer's task. It travels as a gob, since paths need not be UTF-8.
type assignment struct {
	Options
	Folder, Program string
	Top             processID
}

// An Observer is a started observer, as the process that it watches sees it.
type Observer struct{ assignment }

// Start leaves an observer of this process, which is about to become the program at a path.
func Start(options Options, program string) (*Observer, error) {
	if err := options.resolvePaths(program); err != nil {
		return nil, err
	}
	folder, err := makeFolder()
	if err == nil {
		observer := &Observer{assignment{options, folder, program, processID(os.Getpid())}}
		if err = observer.start(); err == nil {
			return observer, nil
		}
		observer.Cancel()
	}
	return nil, fmt.Errorf("cannot start the observer: %w", err)
}

// Variables returns what the program needs in its environment.
func (o *Observer) Variables() map[string]string {
	return map[string]string{format.FolderVariable: o.Folder, format.WantedVariable: o.wanted()}
}

// Cancel tells the observer that there will be no program, and so nothing to say.
func (o *Observer) Cancel() { os.RemoveAll(o.Folder) }

func makeFolder() (string, error) {
	// The path of a socket is short, and the program may change its folder.
	const longestParent = len(unix.RawSockaddrUnix{}.Path) - len("/tansu-4294967295/"+format.SocketName+"\x00")
	parent := os.TempDir()
	if len(parent) > longestParent || !filepath.IsAbs(parent) {
		parent = "/tmp"
	}
	return os.MkdirTemp(parent, "tansu-")
}

func (o *Observer) start() error {
	top, err := unix.PidfdOpen(int(o.Top), 0)
	if err != nil {
		return os.NewSyscallError("pidfd_open", err)
	}
	listener, err := net.ListenUnix("unix", &net.UnixAddr{Name: filepath.Join(o.Folder, format.SocketName)})
	if err != nil {
		return err
	}
	socket, err := listener.File()
	if err != nil {
		return err
	}
	listener.SetUnlinkOnClose(false)
	journal, err := os.OpenFile(filepath.Join(o.Folder, format.JournalName), os.O_RDWR|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	var task bytes.Buffer
	if err := gob.NewEncoder(&task).Encode(o.assignment); err != nil {
		return err
	}
	// All of these close when the program starts.
	between := again(ServeCommand, os.NewFile(uintptr(top), "pidfd"), socket, journal)
	between.Stdin = &task
	between.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	return between.Run()
}

// again runs this executable, without what an outer `tansu run` may have preloaded.
func again(subcommand string, files ...*os.File) *exec.Cmd {
	command := exec.Command("/proc/self/exe", subcommand)
	command.Args[0] = "tansu"
	command.Env = slices.DeleteFunc(os.Environ(), func(entry string) bool { return strings.HasPrefix(entry, "LD_PRELOAD=") })
	command.Stderr, command.ExtraFiles = os.Stderr, files
	return command
}

func inherited(descriptor uintptr) *os.File { return os.NewFile(descriptor, "inherited") }
