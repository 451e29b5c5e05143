package services

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"path"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"time"

	"golang.org/x/time/rate"

	"github.com/ctrlsim/ctrlsim/internal/input"
	"github.com/ctrlsim/ctrlsim/sim/internal/chance"
	"github.com/ctrlsim/ctrlsim/sim/internal/scenario"
)

// Model is sim.Service.
type Model interface {
	http.Handler
	Operation(r *http.Request) string
	Configure(decode func(into any) error) error
	WriteError(w http.ResponseWriter, r *http.Request, status int, retryAfter time.Duration)
	State() map[string]float64
}

// Service is one outside service in one run.
type Service struct {
	name  string
	model Model
	spec  scenario.Service
	// buckets has the rate limit of each operation, and under "" the service's.
	buckets map[string]*rate.Limiter
	called  bool
}

func newService(name string, model Model, spec scenario.Service) *Service {
	s := &Service{name: name, model: model, spec: spec, buckets: map[string]*rate.Limiter{}}
	limit := func(operation string, l *scenario.RateLimit) {
		if l != nil {
			s.buckets[operation] = rate.NewLimiter(rate.Limit(l.PerSecond), l.Burst)
		}
	}
	limit("", spec.RateLimit)
	for operation, own := range spec.Operations {
		limit(operation, own.RateLimit)
	}
	return s
}

// Configure gives the model settings, which may be nil.
func (s *Service) Configure(settings scenario.Settings) error {
	if s.model == nil {
		return nil // the loader has refused settings for it
	}
	var pos input.Pos
	given, read := false, false
	if settings != nil {
		pos, given = settings.Given()
	}
	var decodeErr error
	err := s.model.Configure(func(into any) error {
		if read = true; given {
			decodeErr = settings.Decode(into)
		}
		return decodeErr
	})
	switch {
	case decodeErr != nil:
		return decodeErr
	case err != nil:
		return pos.Errorf("settings of service %q: %w", s.name, err)
	case given && !read:
		return pos.Errorf("the model of service %q takes no settings", s.name)
	}
	return nil
}

// CheckSettings finds unknown keys and wrong types, and leaves the model as it
// was: the settings go into a spare value, and the model is told that they were bad.
func (s *Service) CheckSettings(settings scenario.Settings) error {
	var err error
	_ = s.model.Configure(func(into any) error {
		if t := reflect.TypeOf(into); t != nil && t.Kind() == reflect.Pointer {
			err = settings.Decode(reflect.New(t.Elem()).Interface())
		}
		return errors.New("these settings are only being checked")
	})
	return err
}

// operation names what an HTTP request asks for.
func (s *Service) operation(r *http.Request) string {
	if reply := s.canned(r); reply != nil {
		return cmp.Or(reply.Operation, r.Method)
	}
	if s.model != nil {
		return s.model.Operation(r)
	}
	return r.Method
}

// begin notes an attempt, and returns its latency.
func (s *Service) begin(operation string) chance.Delay {
	s.called = true
	if latency := cmp.Or(s.spec.Operations[operation].Latency, s.spec.Latency); latency != nil {
		return *latency
	}
	return chance.Delay{}
}

// admit takes a token from the service's bucket and from the operation's. If
// either is empty it takes none, and returns the time until both have one.
func (s *Service) admit(operation string) (retryAfter time.Duration) {
	now := time.Now()
	var taken []*rate.Reservation
	for _, name := range slices.Compact([]string{"", operation}) {
		if bucket := s.buckets[name]; bucket != nil {
			token := bucket.ReserveN(now, 1)
			taken = append(taken, token)
			retryAfter = max(retryAfter, token.DelayFrom(now))
		}
	}
	if retryAfter > 0 {
		for _, token := range taken {
			token.CancelAt(now)
		}
	}
	return retryAfter
}

// serve answers a request. An error names what is not modelled.
func (s *Service) serve(r *http.Request) (*http.Response, error) {
	w := httptest.NewRecorder()
	switch reply := s.canned(r); {
	case reply != nil:
		for name, value := range reply.Headers {
			w.Header().Set(name, value)
		}
		w.WriteHeader(reply.Status)
		w.Body.Write(reply.Body)
	case s.model == nil:
		return nil, fmt.Errorf("%s %s of service %q, which has no model in System.Services and no matching entry under `replies`", r.Method, r.URL.Path, s.name)
	default:
		if s.model.ServeHTTP(w, r); w.Code == http.StatusNotImplemented {
			return nil, fmt.Errorf("%s %s of service %q: %s", r.Method, r.URL.Path, s.name, strings.TrimSpace(w.Body.String()))
		}
	}
	return w.Result(), nil
}

// refuse answers a request with an error.
func (s *Service) refuse(r *http.Request, status int, retryAfter time.Duration) *http.Response {
	w := httptest.NewRecorder()
	if s.model != nil {
		s.model.WriteError(w, r, status, retryAfter)
		return w.Result()
	}
	if retryAfter > 0 {
		w.Header().Set("Retry-After", strconv.FormatInt(int64((retryAfter-1)/time.Second)+1, 10))
	}
	http.Error(w, http.StatusText(status), status)
	return w.Result()
}

func (s *Service) canned(r *http.Request) *scenario.Reply {
	for i, reply := range s.spec.Replies {
		matches, _ := path.Match(reply.Path, r.URL.Path) // the loader has checked the pattern
		if (reply.Path == "" || matches) && (reply.Method == "" || strings.EqualFold(reply.Method, r.Method)) {
			return &s.spec.Replies[i]
		}
	}
	return nil
}

// operations returns those that the service is known to have without a call.
func (s *Service) operations() (known []string, complete bool) {
	lister, complete := s.model.(interface{ Operations() []string })
	if complete {
		known = slices.Clone(lister.Operations())
	}
	for _, reply := range s.spec.Replies {
		if name := cmp.Or(reply.Operation, reply.Method); name != "" {
			known = append(known, name)
		}
	}
	return known, complete
}
