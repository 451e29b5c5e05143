package sandbox

import (
	"slices"
	"sync"
	"sync/atomic"

	"github.com/go-logr/logr"
	"k8s.io/client-go/features"
	"k8s.io/klog/v2"
	ctrllog "sigs.k8s.io/controller-runtime/pkg/log"
)

var (
	// controller-runtime's root logger can be set only once, so it is given one
	// that looks up the present run.
	setRootLogger = sync.OnceFunc(func() { ctrllog.SetLogger(logr.New(forwarder{})) })
	present       atomic.Pointer[Sandbox]
)

// LogTo sends what is logged through klog or controller-runtime's root logger to logger.
func (s *Sandbox) LogTo(logger logr.Logger) { s.logger.Store(&logger) }

func (s *Sandbox) takeLoggers() {
	setRootLogger()
	present.Store(s)
	s.undo = append(s.undo, klog.CaptureState().Restore, func() { present.Store(nil) })
	klog.SetLoggerWithOptions(logr.New(forwarder{}), klog.ContextualLogger(true))
	// The first look at client-go's feature gates logs them, which would set a process's first trace apart.
	features.FeatureGates().Enabled(features.WatchListClient)
}

// forwarder keeps the values of a logger that may have been made before the run.
type forwarder struct{ values []any }

func (forwarder) target() logr.Logger {
	if s := present.Load(); s != nil {
		if logger := s.logger.Load(); logger != nil {
			return *logger
		}
	}
	return logr.Discard()
}

func (forwarder) Init(logr.RuntimeInfo) {}

func (f forwarder) Enabled(level int) bool { return f.target().V(level).Enabled() }

func (f forwarder) Info(level int, message string, values ...any) {
	f.target().V(level).WithValues(f.values...).Info(message, values...)
}

func (f forwarder) Error(err error, message string, values ...any) {
	f.target().WithValues(f.values...).Error(err, message, values...)
}

func (f forwarder) WithValues(values ...any) logr.LogSink {
	return forwarder{slices.Concat(f.values, values)}
}

func (f forwarder) WithName(string) logr.LogSink { return f }
