package attach

import (
	"unsafe"

	"golang.org/x/sys/unix"
)

type transfer func(pid int, local []unix.Iovec, remote []unix.RemoteIovec, flags uint) (int, error)

// move transfers values that hold no Go pointer, as they lie in memory.
func move[T any](how transfer, task taskID, at address, values []T) error {
	size := len(values) * int(unsafe.Sizeof(values[0]))
	local := unix.Iovec{Base: (*byte)(unsafe.Pointer(&values[0])), Len: uint64(size)}
	moved, err := how(int(task), []unix.Iovec{local}, []unix.RemoteIovec{{Base: uintptr(at), Len: size}}, 0)
	if err == nil && moved < size {
		return unix.EFAULT
	}
	return err
}

func peek[T any](task taskID, at address) (T, error) {
	values := make([]T, 1)
	err := move(unix.ProcessVMReadv, task, at, values)
	return values[0], err
}

func poke[T any](task taskID, at address, values ...T) error {
	return move(unix.ProcessVMWritev, task, at, values)
}
