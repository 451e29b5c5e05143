package lockstep

import (
	"os"
	"runtime"
	"strconv"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"
)

// stay is how long a run keeps to one core before the system may choose again.
const stay = 250 * time.Millisecond

// cores is the state of ShareCores.
var cores struct {
	shared  bool
	allowed unix.CPUSet
	// present is the core that this process is tied to, until a real time.
	present int
	until   time.Duration
}

// ShareCores keeps this process and its programs on one core at a time. Only one of them
// runs at once, and to wake another core costs more than most turns do. It is for
// a process that only makes runs, and does nothing unless GOMAXPROCS is 1.
func ShareCores() {
	cores.shared = runtime.GOMAXPROCS(0) == 1 && unix.SchedGetaffinity(0, &cores.allowed) == nil && cores.allowed.Count() > 1
}

// shareCore comes before an exchange, and its result after. Now and then it lets this process
// go for one exchange, at the end of which the system wakes it on an idle core if there is
// one. So runs that have met on one core part again.
func (c *child) shareCore(now time.Duration) (after func()) {
	switch {
	case !cores.shared:
	case now >= cores.until:
		tie(os.Getpid(), &cores.allowed)
		return settleOnCore
	case c.core != cores.present:
		c.core = cores.present
		tie(c.pid, only(c.core))
	}
	return func() {}
}

func settleOnCore() {
	var core uint32
	if _, _, errno := unix.RawSyscall(unix.SYS_GETCPU, uintptr(unsafe.Pointer(&core)), 0, 0); errno != 0 || !cores.allowed.IsSet(int(core)) {
		cores.shared = false
		return
	}
	cores.present, cores.until = int(core), realTime()+stay
	tie(os.Getpid(), only(cores.present))
}

func only(core int) *unix.CPUSet {
	var set unix.CPUSet
	set.Set(core)
	return &set
}

// tie sets the affinity of each thread of a process. A failure only costs time.
func tie(pid int, set *unix.CPUSet) {
	threads, _ := os.ReadDir("/proc/" + strconv.Itoa(pid) + "/task")
	for _, thread := range threads {
		if id, err := strconv.Atoi(thread.Name()); err == nil {
			_ = unix.SchedSetaffinity(id, set)
		}
	}
}
