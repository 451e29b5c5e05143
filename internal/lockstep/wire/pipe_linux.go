package wire

import (
	"syscall"
	"time"
	"unsafe"
)

// These make system calls of which the Go runtime is not told. If it were, it would hand the
// caller's processor to another thread during most turns, which costs more than the turn. It can
// still interrupt a long wait with a signal, when other goroutines want to run.

// Await reports whether a pipe can be read, or is closed. It gives up at a signal, or
// after the timeout unless that is zero.
func Await(fd int, timeout time.Duration) bool {
	const pollIn = 1
	request := struct {
		fd              int32
		events, revents int16
	}{fd: int32(fd), events: pollIn}
	var limit *syscall.Timespec
	if spec := syscall.NsecToTimespec(int64(timeout)); timeout > 0 {
		limit = &spec
	}
	n, _, errno := syscall.RawSyscall6(syscall.SYS_PPOLL, uintptr(unsafe.Pointer(&request)), 1, uintptr(unsafe.Pointer(limit)), 0, 0, 0)
	return errno == 0 && n == 1
}

// Read is for a pipe that Await has found ready.
func Read(fd int, b []byte) (int, error) { return transfer(syscall.SYS_READ, fd, b) }

// Write is for a pipe whose other end is being read.
func Write(fd int, b []byte) (int, error) { return transfer(syscall.SYS_WRITE, fd, b) }

func transfer(trap uintptr, fd int, b []byte) (int, error) {
	n, _, errno := syscall.RawSyscall6(trap, uintptr(fd), uintptr(unsafe.Pointer(unsafe.SliceData(b))), uintptr(len(b)), 0, 0, 0)
	if errno != 0 {
		return -1, errno
	}
	return int(n), nil
}
