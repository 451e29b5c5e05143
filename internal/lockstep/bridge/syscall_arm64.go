//go:build ctrlsim_bridge

package bridge

import "syscall"

const (
	machine          = "aarch64"
	sysFstatat       = syscall.SYS_FSTATAT
	sysRenameat2     = 276
	sysGetrandom     = 278
	sysCopyFileRange = 285
	sysStatx         = 291

	// This processor has no such calls.
	sysDup2        = 1 << 20
	sysInotifyInit = 1<<20 + 1
)
