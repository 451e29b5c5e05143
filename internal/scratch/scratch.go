// Package scratch makes temporary folders that do not outlive their process, even if that is killed.
package scratch

import (
	"os"
	"os/exec"
)

// sweep waits for the end of its input, which comes when the process that holds the
// other end is gone. That process's children may write for a moment longer.
const sweep = `trap '' INT HUP TERM; read -r _; rm -rf "$0" || { sleep 1; rm -rf "$0"; }`

// New makes a folder, and returns the function that removes it. In case that is never
// called, a shell stands by to do so, where there is one.
func New(prefix string) (folder string, remove func(), err error) {
	if folder, err = os.MkdirTemp("", prefix); err != nil {
		return "", nil, err
	}
	sweeper := exec.Command("/bin/sh", "-c", sweep, folder)
	alive, err := sweeper.StdinPipe()
	started := err == nil && sweeper.Start() == nil
	return folder, func() {
		switch err := os.RemoveAll(folder); {
		case !started:
		case err != nil: // something still writes there, so the shell has its turn
			_ = alive.Close()
			go func() { _ = sweeper.Wait() }()
		default:
			_ = sweeper.Process.Kill()
			_, _ = alive.Close(), sweeper.Wait()
		}
	}, nil
}
