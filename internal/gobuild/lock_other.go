//go:build !unix

package gobuild

import (
	"context"
	"errors"
)

// lock is never reached here, since Build refuses this system first.
func lock(context.Context, string) (func(), error) { return nil, errors.ErrUnsupported }
