package engine

import (
	"cmp"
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
	env, sure := r.envOf(ctx)
	if env != nil && env.replica.Dead() {
		return &serviceTransport{env: env}, nil // which fails, wherever it leads
	}
	name, listed := r.services.ByHost(address)
	var what string
	switch stream := strings.HasPrefix(network, "tcp"); {
	case env == nil:
		what = fmt.Sprintf("a connection to %s before the manager is set up", address)
	case !sure:
		what = fmt.Sprintf("a connection to %s from a goroutine that a timer started, after a restart: it may be the killed manager's; "+
			"give the request a context that comes from the manager", address)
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

// envOf returns the Env whose goroutine calls, or else whose context this is. Failing
// both it gives that of the newest manager, which is a guess if one has been killed.
func (r *run) envOf(ctx context.Context) (found *Env, sure bool) {
	owner := cmp.Or(r.world.Owner(), replica.CallerOf(ctx).Replica)
	r.managers.mutex.Lock()
	defer r.managers.mutex.Unlock()
	for _, env := range slices.Backward(r.managers.all) {
		if env.replica == owner {
			return env, true
		}
		if found == nil && !env.driver {
			found = env
		}
	}
	return found, !slices.ContainsFunc(r.managers.all, func(env *Env) bool { return !env.driver && env.replica.Dead() })
}
