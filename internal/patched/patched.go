//go:build ctrlsim_patched

package patched

import (
	"context"
	"net"
	"runtime"
)

// Enabled says whether `ctrlsim go` built this binary.
const Enabled = true

// Begin makes a run of each synctest bubble that starts before end is called:
// its goroutines take turns in a fixed order, and all its chance comes from
// seed. Call both outside the bubble.
func Begin(seed int64) (end func()) {
	procs := runtime.GOMAXPROCS(1)
	runtime.CtrlsimBegin(uint64(seed))
	return func() {
		OnDial(nil)
		runtime.CtrlsimEnd()
		runtime.GOMAXPROCS(procs)
	}
}

// OnDial sends every dial of a run to dial, until the run ends. The address is
// as the caller gave it, and dial runs on the caller's goroutine. An
// http.Transport dials once for each request, and speaks plain HTTP/1.1 whatever
// the URL's scheme. A name look-up arrives with the network "dns" and the bare
// name, and fails whatever dial returns.
func OnDial(dial func(ctx context.Context, network, address string) (net.Conn, error)) {
	net.CtrlsimOnDial(dial)
}
