package sandbox

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math/rand"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/go-logr/logr/funcr"
	"github.com/google/uuid"
	utilrand "k8s.io/apimachinery/pkg/util/rand"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/klog/v2"
	"sigs.k8s.io/controller-runtime/pkg/client/config"
	ctrllog "sigs.k8s.io/controller-runtime/pkg/log"
)

const server = "https://cluster.invalid"

type waits int

func (w *waits) Observe(context.Context, string, url.URL, time.Duration) { *w++ }

func enter(t *testing.T) (*Sandbox, *waits) {
	t.Helper()
	throttled := new(waits)
	s, err := Enter(t.Context(), Settings{Server: server, Throttled: throttled})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(s.Leave)
	return s, throttled
}

var teapot = roundTripFunc(func(*http.Request) (*http.Response, error) {
	return &http.Response{StatusCode: http.StatusTeapot, ProtoMajor: 1, ProtoMinor: 1, Body: io.NopCloser(strings.NewReader(""))}, nil
})

func TestEachWayToAKubeconfigLeadsToTheSimulatedCluster(t *testing.T) {
	enter(t)
	for way, load := range map[string]func() (*rest.Config, error){
		"controller-runtime": config.GetConfig,
		"the home file":      func() (*rest.Config, error) { return clientcmd.BuildConfigFromFlags("", clientcmd.RecommendedHomeFile) },
	} {
		if c, err := load(); err != nil || c.Host != server {
			t.Errorf("%s does not lead to %s: %v", way, server, err)
		}
	}
}

func TestTheGlobalGeneratorsRepeat(t *testing.T) {
	s, _ := enter(t)
	for name, draw := range map[string]func() string{
		"wait.Jitter": func() string { return wait.Jitter(time.Hour, 1).String() },
		"math/rand":   func() string { return fmt.Sprint(rand.Int63()) },
		"util/rand":   func() string { return utilrand.String(16) },
		"uuid":        uuid.NewString,
	} {
		s.Reseed(1)
		first := draw()
		if s.Reseed(1); draw() != first {
			t.Errorf("%s cannot be seeded any more", name)
		}
	}
}

func TestTheGlobalLoggersAreHeardAndTakeNoTime(t *testing.T) {
	s, _ := enter(t)
	var heard string
	s.LogTo(funcr.New(func(_, line string) { heard += line }, funcr.Options{}))
	synctest.Test(t, func(t *testing.T) {
		began := time.Now()
		klog.Info("from klog")
		ctrllog.Log.Info("from the root logger")
		utilruntime.HandleError(errors.New("from HandleError"))
		utilruntime.HandleError(errors.New("and again"))
		if took := time.Since(began); took != 0 {
			t.Errorf("utilruntime.ErrorHandlers slept for %s", took)
		}
	})
	if strings.Count(heard, "from ") != 3 {
		t.Errorf("of three lines, the run heard only: %s", heard)
	}
}

func TestAClientTellsOfItsRateLimiter(t *testing.T) {
	_, throttled := enter(t)
	client := kubernetes.NewForConfigOrDie(&rest.Config{Host: server, Transport: teapot})
	if client.CoreV1().RESTClient().Get().Do(t.Context()); *throttled != 1 {
		t.Errorf("metrics.RateLimiterLatency heard of %d waits in one request", *throttled)
	}
}

func TestTheDefaultTransportLeadsIntoTheRun(t *testing.T) {
	outside := httptest.NewServer(http.NotFoundHandler())
	defer outside.Close()
	s, _ := enter(t)
	s.Connect(Network{Everyone: true, Route: func(context.Context, string, string) (http.RoundTripper, error) { return teapot, nil }})
	for name, transport := range map[string]http.RoundTripper{"the default": nil, "a clone": http.DefaultTransport.(*http.Transport).Clone()} {
		response, err := (&http.Client{Transport: transport}).Get(outside.URL)
		if err != nil {
			t.Fatal(name, err)
		}
		if response.Body.Close(); response.StatusCode != http.StatusTeapot {
			t.Errorf("%s reached a real server", name)
		}
	}
}
