package supervise

import "syscall"

// executable names this very binary, even after a rebuild has replaced its file.
func executable() (string, error) { return "/proc/self/exe", nil }

// attributes keeps the terminal's interrupt from a child, and has it die with its parent.
func attributes(stop syscall.Signal) *syscall.SysProcAttr {
	return &syscall.SysProcAttr{Setpgid: true, Pdeathsig: stop}
}
