package replica

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptrace"
	"slices"
	"strings"
	"testing"
	"testing/iotest"
	"testing/synctest"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// scripted is a server that gives each request the next of its answers, and notes all that a client does.
type scripted struct {
	answers []answer
	cancel  context.CancelFunc
	notes   []string
	// direct counts the requests that a route has made.
	direct int
}

type answer struct {
	status       int
	header, body string
	// err is the transport's without a status, and else that of reading the body.
	err     error
	cancels bool
}

func (s *scripted) note(format string, args ...any) {
	s.notes = append(s.notes, fmt.Sprintf(format, args...))
}

func (s *scripted) HandleWarningHeader(_ int, _, text string) { s.note("warning %s", text) }

func (s *scripted) RoundTrip(r *http.Request) (*http.Response, error) {
	body, _ := io.ReadAll(r.Body)
	s.note("%s %s %s %s %v %d %q", time.Now(), r.Method, r.Host, r.URL, r.Header, r.ContentLength, body)
	if httptrace.ContextClientTrace(r.Context()) == nil {
		s.direct++
	}
	a := s.answers[0]
	if s.answers = s.answers[1:]; a.cancels {
		s.cancel()
	}
	if a.status == 0 {
		return nil, a.err
	}
	response := &http.Response{StatusCode: a.status, Header: http.Header{"Content-Type": {"application/json"}}, ContentLength: int64(len(a.body)), Request: r}
	if name, value, given := strings.Cut(a.header, ": "); given {
		response.Header.Set(name, value)
	}
	if response.Body = io.NopCloser(strings.NewReader(a.body)); a.err != nil {
		response.Body = io.NopCloser(io.MultiReader(response.Body, iotest.ErrReader(a.err)))
	}
	return response, nil
}

const (
	storedPod = `{"kind":"Pod","apiVersion":"v1","metadata":{"name":"p","namespace":"n","resourceVersion":"2"}}`
	refusal   = `{"kind":"Status","apiVersion":"v1","status":"Failure","message":"no","reason":"Conflict","code":409}`
)

var (
	stored  = answer{status: 200, body: storedPod}
	scripts = [][]answer{
		{stored}, {{status: 201, body: storedPod}}, {{status: 202, body: storedPod}}, {{status: 200}}, {{status: 200, body: "{"}}, {{status: 200, body: refusal}},
		{{status: 409, body: refusal}}, {{status: 404, body: refusal}}, {{status: 409, body: storedPod}}, {{status: 404, body: "?"}}, {{status: 422, body: refusal}},
		{{status: 404, header: "Content-Type: text/plain", body: "no page"}}, {{status: 200, header: `Warning: 299 - "mind"`, body: storedPod}},
		{{status: 429, header: "Retry-After: 2", body: refusal}, {status: 500, header: "Retry-After: 1", body: refusal}, stored},
		{{status: 429, header: "Retry-After: 2", body: refusal, cancels: true}}, {{status: 200, body: storedPod, cancels: true}},
		{{err: errors.New("broken")}}, {{err: context.Canceled, cancels: true}}, {{status: 200, body: "{", err: errors.New("cut off")}},
	}
)

func writesOf(c client.Client) []func(context.Context, client.Object) error {
	patch := client.RawPatch(types.MergePatchType, []byte(`{"spec":{}}`))
	return []func(context.Context, client.Object) error{
		func(ctx context.Context, o client.Object) error { return c.Create(ctx, o) },
		func(ctx context.Context, o client.Object) error { return c.Update(ctx, o) },
		func(ctx context.Context, o client.Object) error { return c.Update(ctx, o, client.DryRunAll) },
		func(ctx context.Context, o client.Object) error { return c.Patch(ctx, o, patch) },
		func(ctx context.Context, o client.Object) error {
			return c.Patch(ctx, o, client.StrategicMergeFrom(&corev1.Pod{}))
		},
		func(ctx context.Context, o client.Object) error { return c.Status().Update(ctx, o) },
		func(ctx context.Context, o client.Object) error { return c.Status().Patch(ctx, o, patch) },
	}
}

// playScripts makes each sort of write with each script, and with names that client-go must escape or refuse.
func playScripts(t *testing.T, newClient client.NewClientFunc, contentType string, scope meta.RESTScope) *scripted {
	s, mapper := &scripted{}, meta.NewDefaultRESTMapper(nil)
	mapper.Add(corev1.SchemeGroupVersion.WithKind("Pod"), scope)
	config := &rest.Config{Host: "http://server.invalid", Transport: s, QPS: -1, UserAgent: "agent", BearerToken: "token", WarningHandler: s}
	config.ContentType = contentType
	httpClient, err := rest.HTTPClientFor(config)
	if err != nil {
		t.Fatal(err)
	}
	c, err := newClient(config, client.Options{HTTPClient: httpClient, Mapper: mapper})
	if err != nil {
		t.Fatal(err)
	}
	for _, write := range writesOf(c) {
		try := func(script []answer, namespace, name string) {
			ctx, cancel := context.WithCancel(t.Context())
			defer cancel()
			s.answers, s.cancel = script, cancel
			pod := &corev1.Pod{TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "Pod"}, ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: name}}
			err := write(ctx, pod)
			s.note("%T %[1]v %v %v %d", err, pod.TypeMeta, pod, len(s.answers))
		}
		for _, script := range scripts {
			try(script, "n", "p")
		}
		for _, name := range []string{"", "..", "a/b", "a b?c", "ü"} {
			try(scripts[0], "n", name)
			try(scripts[0], name, "p")
		}
	}
	return s
}

func TestDirectWritesDoAllThatTheClientsOwnDo(t *testing.T) {
	for contentType, scope := range map[string]meta.RESTScope{"": meta.RESTScopeNamespace, "application/json": meta.RESTScopeRoot} {
		var own, direct *scripted
		synctest.Test(t, func(t *testing.T) { own = playScripts(t, client.New, contentType, scope) })
		synctest.Test(t, func(t *testing.T) { direct = playScripts(t, newDirectClient, contentType, scope) })
		if own.direct != 0 || direct.direct < 6*(len(scripts)-1) {
			t.Errorf("%d requests of the client's own and %d of the direct one took the short cut", own.direct, direct.direct)
		}
		for i := range min(len(own.notes), len(direct.notes)) {
			if direct.notes[i] != own.notes[i] {
				t.Fatalf("got  %s\nwant %s", direct.notes[i], own.notes[i])
			}
		}
		if !slices.Equal(direct.notes, own.notes) {
			t.Errorf("%d things happened, want %d", len(direct.notes), len(own.notes))
		}
	}
}
