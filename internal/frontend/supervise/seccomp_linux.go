package supervise

import (
	"reflect"
	"runtime"
	"unsafe"

	"golang.org/x/sys/unix"
)

// Where a filter finds the parts of a system call, on a little-endian machine.
const (
	seccompNumber     = 0
	seccompCallerHigh = 12
	seccompFirstArg   = 16
)

// trapSockets has the kernel answer with SIGSYS, upon which Go prints every stack,
// when this process or a child of it opens an Internet socket, or when its Go code
// connects any socket. The C library may connect, as it asks a local daemon for
// the name of a user.
func trapSockets() {
	goCode := uint32(uint64(reflect.ValueOf(trapSockets).Pointer()) >> 32)
	addFilter([]unix.SockFilter{
		load(seccompNumber),
		jumpIf(unix.SYS_CONNECT, 0, 2),
		load(seccompCallerHigh),
		jumpIf(goCode, 5, 6),
		jumpIf(unix.SYS_SOCKET, 0, 5),
		load(seccompFirstArg),
		jumpIf(unix.AF_INET, 2, 0),
		jumpIf(unix.AF_INET6, 1, 0),
		jumpIf(unix.AF_PACKET, 0, 1),
		answer(unix.SECCOMP_RET_TRAP),
		answer(unix.SECCOMP_RET_ALLOW),
	})
}

// trapExit has the kernel answer this process's own exit with SIGSYS. Where
// seccomp is not allowed, the process exits as usual, and the parent has only the
// reconciles in progress to show.
func trapExit() {
	// The runtime's own exit, after the stack, is trapped too. That must leave no core file.
	if unix.Prctl(unix.PR_SET_DUMPABLE, 0, 0, 0, 0) == nil {
		addFilter([]unix.SockFilter{
			load(seccompNumber), jumpIf(unix.SYS_EXIT_GROUP, 0, 1), answer(unix.SECCOMP_RET_TRAP), answer(unix.SECCOMP_RET_ALLOW),
		})
	}
}

func addFilter(filter []unix.SockFilter) {
	program := unix.SockFprog{Len: uint16(len(filter)), Filter: &filter[0]}
	runtime.LockOSThread() // no_new_privs is set for one thread
	defer runtime.UnlockOSThread()
	if unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == nil {
		_, _, _ = unix.Syscall(unix.SYS_SECCOMP, unix.SECCOMP_SET_MODE_FILTER, unix.SECCOMP_FILTER_FLAG_TSYNC, uintptr(unsafe.Pointer(&program)))
	}
}

func load(offset uint32) unix.SockFilter {
	return unix.SockFilter{Code: unix.BPF_LD | unix.BPF_W | unix.BPF_ABS, K: offset}
}

// jumpIf skips that many instructions if the loaded word is value, or if it is not.
func jumpIf(value uint32, equal, other uint8) unix.SockFilter {
	return unix.SockFilter{Code: unix.BPF_JMP | unix.BPF_JEQ | unix.BPF_K, K: value, Jt: equal, Jf: other}
}

func answer(action uint32) unix.SockFilter {
	return unix.SockFilter{Code: unix.BPF_RET | unix.BPF_K, K: action}
}
