//go:build ctrlsim_bridge

package bridge

import (
	"crypto/rand"
	"runtime"
	"strconv"
	"syscall"
	"unsafe"
)

// What a program sees of its process, on every machine.
const (
	processID = 1
	userID    = 65532
	memory    = 4 << 30
)

// System calls that package syscall has no name for. They have one number on every processor.
const (
	sysPidfdSendSignal = 424
	sysPidfdOpen       = 434
	sysOpenat2         = 437
	sysFaccessat2      = 439
	sysFchmodat2       = 452
)

// A call is a system call of the program.
type call struct {
	trap uintptr
	args [6]uintptr
	// The stack moves when it grows. An argument that points into it keeps its
	// distance from top, which is where the stack ended when the call began.
	onStack [6]bool
	top     uintptr
	// names keeps the arguments that the bridge has replaced from being collected.
	names [6]*byte
}

func systemCall(trap, a1, a2, a3, a4, a5, a6, lo, hi uintptr) (r1, r2, errno uintptr) {
	c := call{trap: trap, args: [6]uintptr{a1, a2, a3, a4, a5, a6}, top: hi}
	for i, arg := range c.args {
		c.onStack[i] = lo <= arg && arg < hi
	}
	defer unhook()()
	result, err := c.serve()
	if err != nil {
		return ^uintptr(0), 0, uintptr(err.(syscall.Errno))
	}
	return uintptr(result), 0, 0
}

// serve returns no error but a syscall.Errno.
func (c *call) serve() (int, error) {
	switch c.trap {
	case syscall.SYS_GETPID, syscall.SYS_GETTID:
		return processID, nil
	case syscall.SYS_GETPPID, syscall.SYS_GETGROUPS:
		return 0, nil
	case syscall.SYS_GETUID, syscall.SYS_GETEUID, syscall.SYS_GETGID, syscall.SYS_GETEGID:
		return userID, nil
	case syscall.SYS_UNAME:
		name := (*[6][65]byte)(c.pointer(0))
		*name = [6][65]byte{}
		for i, text := range []string{"Linux", settings.Hostname, "6.1.0", "#1", machine} {
			copy(name[i][:64], text)
		}
		return 0, nil
	case syscall.SYS_SYSINFO:
		*(*syscall.Sysinfo_t)(c.pointer(0)) = syscall.Sysinfo_t{Totalram: memory, Freeram: memory, Procs: 1, Unit: 1}
		return 0, nil
	case syscall.SYS_KILL, syscall.SYS_TGKILL:
		return c.kill()
	case sysGetrandom:
		return readRandom(c.bytes(0, 1)), nil
	case syscall.SYS_SOCKET:
		return newSocket(c.int(0), c.int(1), c.int(2))
	case syscall.SYS_SOCKETPAIR:
		refuse("opens a pair of Unix sockets")
	case syscall.SYS_EXECVE:
		refuse("replaces itself with " + c.text(0))
	case sysPidfdOpen, sysPidfdSendSignal, sysOpenat2, sysFchmodat2, sysStatx, sysCopyFileRange, syscall.SYS_SENDFILE:
		return 0, syscall.ENOSYS // callers have another way
	case syscall.SYS_SPLICE:
		return 0, syscall.EINVAL // likewise
	case syscall.SYS_MMAP, syscall.SYS_MUNMAP, syscall.SYS_MPROTECT, syscall.SYS_MADVISE, syscall.SYS_MSYNC, syscall.SYS_UMASK, syscall.SYS_GETRUSAGE:
		return c.pass()
	case syscall.SYS_MLOCK, syscall.SYS_MUNLOCK, syscall.SYS_MLOCKALL, syscall.SYS_MUNLOCKALL, syscall.SYS_SCHED_YIELD, syscall.SYS_SETRLIMIT, syscall.SYS_SYNC:
		return 0, nil
	case syscall.SYS_GETRLIMIT:
		return c.limit(1)
	case syscall.SYS_PRLIMIT64:
		return c.limit(3)
	}
	if s := sockets[int(c.args[0])]; s != nil {
		return s.serve(c)
	}
	return c.serveFile()
}

func (c *call) unknown() (int, error) {
	name := "number " + strconv.Itoa(int(c.trap))
	if known, ok := blockingCalls[c.trap]; ok {
		name = known + ", which can block"
	}
	refuse("makes the raw system call " + name)
	return 0, nil
}

var blockingCalls = map[uintptr]string{
	syscall.SYS_NANOSLEEP: "nanosleep", syscall.SYS_CLOCK_NANOSLEEP: "clock_nanosleep", syscall.SYS_FUTEX: "futex",
	syscall.SYS_PPOLL: "ppoll", syscall.SYS_PSELECT6: "pselect6", syscall.SYS_EPOLL_CREATE1: "epoll_create1",
	syscall.SYS_WAIT4: "wait4", syscall.SYS_WAITID: "waitid",
}

func (c *call) kill() (int, error) {
	sig := c.int(1)
	if c.trap == syscall.SYS_TGKILL {
		sig = c.int(2)
	}
	// golang.org/x/sys asks for the process's number behind the bridge's back.
	if target := c.int(0); target != processID && target != 0 && target != syscall.Getpid() {
		return 0, syscall.ESRCH
	}
	if sig != 0 {
		raise(syscall.Signal(sig))
	}
	return 0, nil
}

func (c *call) limit(result int) (int, error) {
	if c.args[result] != 0 {
		limit := syscall.Rlimit{Cur: ^uint64(0), Max: ^uint64(0)}
		if c.int(max(result-2, 0)) == syscall.RLIMIT_NOFILE {
			limit = syscall.Rlimit{Cur: firstSocket, Max: firstSocket}
		}
		*(*syscall.Rlimit)(c.pointer(result)) = limit
	}
	return 0, nil
}

func readRandom(b []byte) int {
	// The detour keeps b, which may be on the stack, from escaping.
	random := make([]byte, len(b))
	_, _ = rand.Read(random)
	return copy(b, random)
}

func (c *call) int(i int) int { return int(int32(c.args[i])) }

//go:nosplit
func (c *call) current(i int) uintptr {
	if !c.onStack[i] {
		return c.args[i]
	}
	_, top := runtime.CtrlsimStack()
	return top - (c.top - c.args[i])
}

// pointer returns an argument that is one. The result must stay out of the heap.
//
//go:nosplit
func (c *call) pointer(i int) unsafe.Pointer {
	address := c.current(i)
	return *(*unsafe.Pointer)(unsafe.Pointer(&address))
}

func (c *call) bytes(data, size int) []byte {
	return unsafe.Slice((*byte)(c.pointer(data)), c.args[size])
}

func (c *call) text(i int) string {
	var text []byte
	for p := c.pointer(i); p != nil && *(*byte)(p) != 0; p = unsafe.Add(p, 1) {
		text = append(text, *(*byte)(p))
	}
	return string(text)
}

func (c *call) setText(i int, text string) {
	c.names[i] = &append(make([]byte, 0, 64+len(text)), text+"\x00"...)[0]
	c.args[i], c.onStack[i] = uintptr(unsafe.Pointer(c.names[i])), false
}

// pass makes the call for real.
func (c *call) pass() (int, error) {
	result, errno := c.enter()
	runtime.KeepAlive(c)
	if errno != 0 {
		return 0, errno
	}
	return int(result), nil
}

//go:nosplit
//go:noinline
func (c *call) enter() (uintptr, syscall.Errno) {
	result, _, errno := syscall.Syscall6(c.trap, c.current(0), c.current(1), c.current(2), c.current(3), c.current(4), c.current(5))
	return result, errno
}
