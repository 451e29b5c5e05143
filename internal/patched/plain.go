//go:build !ctrlsim_patched

package patched

import (
	"context"
	"net"
)

// Enabled says whether `ctrlsim go` built this binary.
const Enabled = false

// Begin does nothing in the plain build.
func Begin(int64) (end func()) { return func() {} }

// OnDial does nothing in the plain build.
func OnDial(func(ctx context.Context, network, address string) (net.Conn, error)) {}
