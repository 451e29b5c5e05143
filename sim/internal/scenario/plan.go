// Package scenario owns the scenario format: it reads a file, checks it against
// a system, and gives the Plan for one variant.
//
// It knows no verb, measure type or actor. The parts that own them describe each with
// a Key, whose Shape both checks files and yields the JSON Schema, and read its value
// with a Reader and the accessors in values.go. NewFormat takes them as a Vocabulary.
package scenario

import (
	"time"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/ctrlsim/ctrlsim/internal/input"
	"github.com/ctrlsim/ctrlsim/sim/internal/catalog"
	"github.com/ctrlsim/ctrlsim/sim/internal/chance"
)

// Plan is one variant of a scenario, with params filled in and defaults set.
type Plan struct {
	Name        string
	Description string
	Variant     string
	// Digest changes with what the variant means, files that it reads included,
	// and not with comments, layout, line endings or the description.
	Digest   string
	Start    time.Time
	Duration time.Duration
	// Params holds string, bool, int64, float64, time.Duration, nil, and lists and maps of them.
	// Where there are further clusters, it has `clusters` too.
	Params map[string]any
	// Catalog has the system's kinds and those of the CRDs that the timeline applies.
	Catalog *catalog.Catalog

	// FallbackCRDs are those of Input.FallbackCRDs whose kinds the scenario names.
	// Catalog has them too.
	FallbackCRDs []*apiextensionsv1.CustomResourceDefinition

	// Programs are sorted by name.
	Programs []Program
	Config   Settings
	Env      map[string]string
	Cluster  Cluster
	// Clusters are sorted by name.
	Clusters []FurtherCluster
	Services map[string]Service
	// Undeclared has the services that steps or measures name, but that have
	// neither a model nor an entry under `services`.
	Undeclared map[string]input.Pos
	// Mentions has the names that only the run can show to be right.
	Mentions []Mention

	Timeline  []Step
	Reactions []Reaction

	Measures   []Measure
	Converged  *Converged
	Invariants []Check
	Expect     []Check
	// Findings maps a finding's kind to "fail", "warn" or "allow". Of a kind that is
	// absent, those findings fail that mean a broken controller, unless there are Fails.
	Findings map[string]string
	// Fails names the checks that this variant must fail.
	Fails []string
	// Show names the measures for the table.
	Show []string

	// document is the scenario as it was written, merged over its base.
	document *Node
}

// Settings is a part of the file that the system reads: `config`, or a
// service's `settings`. It is never nil, though it may be empty.
type Settings interface {
	// Decode fills into by its JSON names and leaves what is not given as it
	// was. A time.Duration or metav1.Duration takes a duration. An unknown key
	// or a wrong type is bad input, with its line.
	Decode(into any) error
	// Given reports whether there is any key, and where the first one is.
	Given() (input.Pos, bool)
}

// Cluster is the `cluster` section.
type Cluster struct {
	Latency  chance.Delay
	WatchLag chance.Delay
	// Replicas is the number of the System's managers. It may be 0 beside programs.
	Replicas int
	// Deny takes verbs away from the manager.
	Deny                   []Deny
	EnforceOwnerReferences bool
	// RealControlPlane is where the scenario asks for it, or nil.
	RealControlPlane *input.Pos
	// Actors holds what the scenario says of the cluster's own actors, by name.
	Actors map[string]Actor
	// Supplied is what the actors leave to the scenario.
	Supplied []Supplied
	Pods     []*PodRule
}

// Deny is one entry of `cluster.rbac.deny`.
type Deny struct {
	Kind        *catalog.Kind
	Subresource string
	Verbs       []string
}

// Actor is one entry of `cluster.actors`.
type Actor struct {
	Pos input.Pos
	Off bool
	// Delays overrides the actor's named delays.
	Delays map[string]chance.Delay
}

// Service is one entry of `services`.
type Service struct {
	Pos input.Pos
	Behaviour
	Operations map[string]Behaviour
	Settings   Settings
	// Hosts are the names under which HTTP clients reach the service.
	Hosts []string
	// Replies answer for a service that has no model; the first match wins.
	Replies []Reply
	// ofPods marks PodService, whose Replies only name its operations.
	ofPods bool
}

// Behaviour is how a service, or one operation of it, treats calls. An
// operation's Latency replaces the service's; both rate limits apply.
type Behaviour struct {
	Pos       input.Pos
	Latency   *chance.Delay
	RateLimit *RateLimit
}

// RateLimit is a token bucket. A call that finds it empty is answered 429.
type RateLimit struct {
	PerSecond float64
	Burst     int
}

// Reply is a canned HTTP reply.
type Reply struct {
	// Method and Path choose the requests; empty matches all. Path is a path.Match pattern.
	Method, Path string
	// Operation names the call in measures and faults; by default it is the method.
	Operation string
	Status    int
	Headers   map[string]string
	Body      []byte
}

// Expr is CEL source that is yet to be compiled. The zero value is absent.
type Expr struct {
	Pos    input.Pos
	Source string
}

// Objects chooses objects. Empty parts match all; Selector is never nil.
type Objects struct {
	// Cluster is never a choice of all: empty, it is the main one.
	Cluster   string
	Kind      *catalog.Kind
	Namespace string
	Name      string
	Selector  labels.Selector
	Where     Expr
}

// Converged is the `converged` check.
type Converged struct {
	When Expr
	// IgnoreBlips is the longest stretch of false that does not count.
	IgnoreBlips time.Duration
	// RecoveryFrom, if given, is the time from which recovery is counted.
	RecoveryFrom *time.Duration
}

// Check is one entry of `invariants` or `expect`.
type Check struct {
	Name string
	Expr Expr
}
