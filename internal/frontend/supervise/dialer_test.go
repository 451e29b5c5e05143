package supervise

import (
	"context"
	"net"
	"net/http"
	"os"
	"os/user"

	"sigs.k8s.io/controller-runtime/pkg/manager"

	"github.com/ctrlsim/ctrlsim/sim"
)

// dialer reaches for the socket that its environment names, past every hook of the plain build.
var dialer = sim.System{Name: "dialer", Setup: func(_ context.Context, mgr manager.Manager, _ *sim.Env) error {
	return mgr.Add(manager.RunnableFunc(func(context.Context) error { reach(os.Getenv("VIA"), os.Getenv("TO")); return nil }))
}}

func reach(via, to string) {
	switch via {
	case "nothing":
		_, _ = user.Current()
	case "http":
		if response, err := (&http.Client{Transport: &http.Transport{}}).Get("http://" + to); err == nil {
			response.Body.Close()
		}
	default:
		if connection, err := net.Dial(via, to); err == nil {
			connection.Close()
		}
	}
}
