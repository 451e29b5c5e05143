package replica

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/go-logr/logr"
	"github.com/go-logr/logr/funcr"

	"github.com/ctrlsim/ctrlsim/internal/trace"
)

// verbosity keeps V(1), which is the debug level of kubebuilder's projects.
const verbosity = 1

// Logs collects the controller's log lines, and its reads from the cache, on virtual time.
// A nil *Logs drops them.
type Logs struct {
	Now func() time.Duration

	mutex sync.Mutex
	lines []*trace.Event
}

// Take returns the lines since the last call. Those of goroutines that ran side
// by side are sorted, and those of one reconcile keep their order.
func (l *Logs) Take() []*trace.Event {
	if l == nil {
		return nil
	}
	l.mutex.Lock()
	lines := l.lines
	l.lines = nil
	l.mutex.Unlock()
	slices.SortStableFunc(lines, func(a, b *trace.Event) int {
		order := cmp.Or(cmp.Compare(a.At, b.At), cmp.Compare(a.Reconcile, b.Reconcile))
		if order == 0 && a.Reconcile == 0 {
			return cmp.Or(strings.Compare(a.Actor, b.Actor), strings.Compare(a.Message, b.Message))
		}
		return order
	})
	return lines
}

// Global returns the logger for code that logs through a package-level one.
func (l *Logs) Global() logr.Logger { return l.logger(nil) }

func (l *Logs) logger(r *Replica) logr.Logger {
	if l == nil {
		// Not logr.Discard, which the manager takes for no logger at all.
		return logr.New(silent{})
	}
	return logr.New(&sink{logs: l, replica: r, Formatter: funcr.NewFormatter(funcr.Options{
		Verbosity:          verbosity,
		RenderBuiltinsHook: func([]any) []any { return nil },
		RenderValuesHook:   withoutEventFields,
	})})
}

// attach makes the context's logger say which reconcile it belongs to.
func (l *Logs) attach(ctx context.Context, call *call) context.Context {
	if l == nil {
		return ctx
	}
	logger := logr.FromContextOrDiscard(ctx)
	own, ok := logger.GetSink().(*sink)
	if !ok {
		return ctx
	}
	attached := *own
	attached.call = call
	return logr.NewContext(ctx, logger.WithSink(&attached))
}

type sink struct {
	funcr.Formatter
	logs    *Logs
	replica *Replica
	call    *call
}

func (s *sink) WithName(name string) logr.LogSink {
	named := *s
	named.AddName(name)
	return &named
}

func (s *sink) WithValues(values ...any) logr.LogSink {
	extended := *s
	extended.AddValues(values)
	return &extended
}

func (s *sink) Info(level int, message string, values ...any) {
	// This one names its source by address.
	if message != "Starting EventSource" {
		s.write([]string{"info", "debug"}[min(level, 1)], message, values)
	}
}

func (s *sink) Error(err error, message string, values ...any) {
	if err != nil {
		message += ": " + err.Error()
	}
	// The reconcile's end has its error, and a panic's stack without addresses.
	if !strings.HasPrefix(message, "Reconciler error") && !strings.HasPrefix(message, "Observed a panic") {
		s.write("error", message, values)
	}
}

func (s *sink) write(level, message string, values []any) {
	line := &trace.Event{Type: trace.TypeLog, At: s.logs.Now(), Level: level}
	if s.replica != nil {
		if s.replica.Dead() {
			return
		}
		line.Actor = s.replica.Actor
	}
	if s.call != nil {
		line.Controller, line.Reconcile, line.Object = s.call.Controller, s.call.ID, s.call.object
	}
	_, pairs := s.FormatInfo(0, "", values)
	line.Message = strings.TrimSpace(message + " " + pairs)
	s.logs.mutex.Lock()
	defer s.logs.mutex.Unlock()
	s.logs.lines = append(s.logs.lines, line)
}

// withoutEventFields drops what controller-runtime adds to each line, and the event says already.
func withoutEventFields(values []any) []any {
	var kept []any
	for pair := range slices.Chunk(values, 2) {
		switch pair[0] {
		case "reconcileID", "controllerGroup", "controllerKind":
		default:
			kept = append(kept, pair...)
		}
	}
	return kept
}

type silent struct{}

func (silent) Init(logr.RuntimeInfo)            {}
func (silent) Enabled(int) bool                 { return false }
func (silent) Info(int, string, ...any)         {}
func (silent) Error(error, string, ...any)      {}
func (s silent) WithValues(...any) logr.LogSink { return s }
func (s silent) WithName(string) logr.LogSink   { return s }
