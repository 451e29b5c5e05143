//go:build !linux

package supervise

import (
	"os"
	"syscall"
)

func executable() (string, error) { return os.Executable() }

// attributes has nothing to add: pulse notices that the parent is gone.
func attributes(syscall.Signal) *syscall.SysProcAttr { return nil }

// trapExit needs seccomp, so only the reconciles in progress can be named.
func trapExit() {}

// trapSockets needs seccomp, so a real socket is noticed only if it blocks.
func trapSockets() {}
