//go:build !race && !msan && !asan

package headroom

import (
	"runtime/debug"
	"strings"
	"unsafe"

	"golang.org/x/sys/unix"
)

// adviseHugePages asks for large pages for the next so many bytes of heap, which
// spares a run about a twelfth of its time. Go gives no such advice, and drops any
// given before it has mapped the memory. So this has it map them all at once, for a
// block that is never touched, and so takes no memory, and is freed again.
func adviseHugePages(size int) {
	// Where the system would refuse that much address space, Go would crash.
	trial, err := unix.Mmap(-1, 0, size, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_PRIVATE|unix.MAP_ANONYMOUS)
	if err != nil || unix.Munmap(trial) != nil {
		return
	}
	defer debug.SetGCPercent(debug.SetGCPercent(-1))
	defer debug.FreeOSMemory()
	var block strings.Builder // make might clear it
	block.Grow(size)
	block.WriteByte(0)
	_ = unix.Madvise(unsafe.Slice(unsafe.StringData(block.String()), size), unix.MADV_HUGEPAGE) // it is only advice
}
