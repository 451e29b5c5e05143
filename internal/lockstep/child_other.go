//go:build !linux

package lockstep

import (
	"errors"
	"runtime"

	"github.com/ctrlsim/ctrlsim/internal/lockstep/wire"
)

// child is never made here, because the bridge stands in for Linux's system calls.
type child struct{}

var errPlatform = errors.New("not modelled: programs run only on Linux, and this is " + runtime.GOOS)

// ShareCores does nothing here.
func ShareCores() {}

func spawn(Spec) (*child, error)                       { return nil, errPlatform }
func (*child) exchange(wire.Frame) (wire.Frame, error) { return wire.Frame{}, errPlatform }
func (*child) output() []byte                          { return nil }
func (*child) wait() (int, error)                      { return 0, errPlatform }
func (*child) close()                                  {}
