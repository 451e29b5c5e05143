package sim

import (
	"io"
	"time"

	"github.com/ctrlsim/ctrlsim/internal/input"
	"github.com/ctrlsim/ctrlsim/internal/runopts"
)

// ErrBadInput matches, by errors.Is, an error in a scenario, an option or a
// System's files. Any other error of Run means that the simulator could not finish.
var ErrBadInput = input.ErrBad

// Option selects or records a run.
type Option func(*runopts.Options)

// WithSeed sets the seed. The default is 1.
func WithSeed(seed int64) Option { return func(o *runopts.Options) { o.Seed = seed } }

// WithVariant chooses the variant. The default is "default".
func WithVariant(name string) Option { return func(o *runopts.Options) { o.Variant = name } }

// WithParam overrides a param, as --set does. The value is YAML: "300", "90s", "true".
func WithParam(name, value string) Option {
	return func(o *runopts.Options) {
		if o.Set == nil {
			o.Set = map[string]string{}
		}
		o.Set[name] = value
	}
}

// WithTrace writes the run's events and the controller's logs to w, as JSON Lines.
func WithTrace(w io.Writer) Option { return func(o *runopts.Options) { o.Trace = w } }

// WithUntil stops the run at a virtual time, as --until does. Only the invariants
// are then judged, and the Result is Partial.
func WithUntil(at time.Duration) Option { return func(o *runopts.Options) { o.Until = &at } }

// WithDump writes the cluster's objects at the end of the run to w, as YAML documents.
func WithDump(w io.Writer) Option { return func(o *runopts.Options) { o.Dump = w } }

// WithEnvtest runs on a real kube-apiserver and etcd, in real time, as --backend
// envtest does. They are taken from KUBEBUILDER_ASSETS or the PATH.
func WithEnvtest() Option { return func(o *runopts.Options) { o.Backend = runopts.Envtest } }

// WithCoverage builds a scenario's programs with -cover, and has each of their
// processes add its counters to a folder, for `go tool covdata`.
func WithCoverage(folder string) Option { return func(o *runopts.Options) { o.Cover = folder } }
