package engine

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/ctrlsim/ctrlsim/internal/patched"
	"github.com/ctrlsim/ctrlsim/sim/internal/replica"
	"github.com/ctrlsim/ctrlsim/sim/internal/stack"
)

// route finds the way for a connection that came from no Env: through
// http.DefaultTransport, or in the patched build through any dial.
func (r *run) route(ctx context.Context, network, address string) (http.RoundTripper, error) {
	env := r.envOf(ctx)
	name, listed := r.services.ByHost(address)
	var what string
	switch stream := strings.HasPrefix(network, "tcp"); {
	case env == nil:
		what = fmt.Sprintf("a connection to %s before the manager is set up", address)
	case stream && strings.TrimSuffix(address, ":80") == apiServerHost:
		return &apiTransport{env: env}, nil
	case stream && listed:
		return &serviceTransport{env: env, service: name}, nil
	case stream:
		what = fmt.Sprintf("a connection to %s; list the host under `services.<name>.hosts`, or give its client Env.HTTPClient", address)
	case network == "dns" && !patched.Enabled:
		what = fmt.Sprintf("a look-up of %s, as a private HTTP transport makes; give its client Env.HTTPClient, "+
			"or list the host under `services.<name>.hosts` and use `ctrlsim go run`, `ctrlsim go build` or `ctrlsim go test`", address)
	default:
		what = fmt.Sprintf("a connection to %s by %s", address, network)
	}
	return nil, r.unmodelled(what + stack.Indent(stack.Here()))
}

// envOf returns the Env whose context this is, or else that of the newest manager.
func (r *run) envOf(ctx context.Context) *Env {
	owner := replica.CallerOf(ctx).Replica
	r.managers.mutex.Lock()
	defer r.managers.mutex.Unlock()
	for _, env := range slices.Backward(r.managers.all) {
		if env.replica == owner || owner == nil && !env.driver {
			return env
		}
	}
	return nil
}
