package replica

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"regexp"
	"slices"
	"sync"

	"sigs.k8s.io/controller-runtime/pkg/webhook"

	"github.com/ctrlsim/ctrlsim/internal/trace"
	"github.com/ctrlsim/ctrlsim/sim/internal/network"
	"github.com/ctrlsim/ctrlsim/sim/internal/stack"
)

// webhookServer is controller-runtime's server with no listener.
type webhookServer struct {
	webhook.Server
	mux *http.ServeMux

	mutex sync.Mutex
	paths []string
}

func newWebhookServer() *webhookServer {
	mux := http.NewServeMux()
	return &webhookServer{Server: webhook.NewServer(webhook.Options{Port: -1, WebhookMux: mux}), mux: mux}
}

func (s *webhookServer) Register(path string, hook http.Handler) {
	s.Server.Register(path, hook)
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.paths = append(s.paths, path)
}

func (s *webhookServer) WebhookMux() *http.ServeMux { return s.mux }

// WebhookPaths returns the paths on which any Setup registered a webhook.
func (h *Host) WebhookPaths() (paths []string) {
	for _, r := range h.replicas {
		if r.Built() {
			paths = append(paths, r.webhooks.registered()...)
		}
	}
	slices.Sort(paths)
	return slices.Compact(paths)
}

func (s *webhookServer) registered() []string {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	return slices.Sorted(slices.Values(s.paths))
}

// recoveredPanic is how controller-runtime's reply words a panic of the handler.
var recoveredPanic = regexp.MustCompile(`"message":"panic: (.*) \[recovered\]"`)

// Review sends a review to the replica's webhook server, once Setup has
// returned. It blocks, so it is not for tasks.
func (r *Replica) Review(ctx context.Context, origin, path string, body []byte) (status int, reply []byte, err error) {
	ctx, cancel := context.WithCancel(network.WithCaller(ctx, network.Caller{Peer: r.Peer, Origin: origin}))
	defer cancel()
	answered := make(chan error, 1)
	recorder := httptest.NewRecorder()
	r.Go(func() {
		select {
		case <-r.built:
		case <-ctx.Done():
			return
		}
		if r.setupErr != nil {
			answered <- r.setupErr
			return
		}
		answered <- stack.Guard(func() error {
			request := httptest.NewRequestWithContext(ctx, http.MethodPost, path, bytes.NewReader(body))
			request.Header.Set("Content-Type", "application/json")
			r.webhooks.mux.ServeHTTP(recorder, request)
			return nil
		})
	})
	select {
	case err = <-answered:
	case <-ctx.Done():
		err = ctx.Err()
	case <-r.Peer.Life().Done():
		// The handler may still be writing, so the recorder must not be read.
		err = network.ErrKilled
	}
	panicked, _ := errors.AsType[*stack.Panic](err)
	if err == nil {
		if match := recoveredPanic.FindSubmatch(recorder.Body.Bytes()); match != nil {
			panicked = &stack.Panic{Value: string(match[1])}
		}
	}
	if panicked != nil {
		r.Park(origin, func() {
			r.Report(trace.Finding{
				Kind: "panic", Broken: true, AtSeconds: r.host.kernel.Now().Seconds(), Evidence: panicked.Frames,
				Message: fmt.Sprintf("the webhook %s panicked: %s", path, panicked.Value),
			})
		})
	}
	if r.Dead() {
		err = network.ErrKilled
	}
	if err != nil {
		return 0, nil, fmt.Errorf("post %s: %w", path, err)
	}
	return recorder.Code, recorder.Body.Bytes(), nil
}
