//go:build ctrlsim_bridge

package bridge

import "syscall"

const (
	machine          = "x86_64"
	sysFstatat       = syscall.SYS_NEWFSTATAT
	sysDup2          = syscall.SYS_DUP2
	sysInotifyInit   = syscall.SYS_INOTIFY_INIT
	sysRenameat2     = 316
	sysGetrandom     = 318
	sysCopyFileRange = 326
	sysStatx         = 332
)
