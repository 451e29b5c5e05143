// Package trace owns the event stream of a run: what an event holds, and how
// the stream is hashed, written and read back.
package trace

import (
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/runtime/schema"
)

// Type says what happened, and so which fields of an Event are set.
type Type string

// The event types.
const (
	TypeRun            Type = "run"             // first event: Run
	TypeEnd            Type = "end"             // last event
	TypeManagerStart   Type = "manager-start"   // Actor
	TypeManagerStop    Type = "manager-stop"    // Actor; Message is "crash", "graceful" or the manager's error
	TypeStep           Type = "step"            // a timeline step or reaction ran: Name ("timeline[2]"), Message
	TypeFault          Type = "fault"           // a fault was armed: Name, Message; Delay is its `for`, or zero
	TypeChange         Type = "change"          // an object was stored or removed: Actor, Object, Change
	TypeCall           Type = "call"            // a call of the manager was answered: Actor, Call; Object for the API
	TypeEnqueue        Type = "enqueue"         // Actor, Controller, Object, Cause, Delay; Trigger for a watch
	TypeReconcileStart Type = "reconcile-start" // Actor, Controller, Object, Reconcile
	TypeReconcileEnd   Type = "reconcile-end"   // the same, and Outcome
	TypeLog            Type = "log"             // Message, Level; not part of the hash
	TypeSample         Type = "sample"          // a measure took a new value: Name, Value; not part of the hash
	TypeCheck          Type = "check"           // `converged` flipped or an invariant broke: Name, Value (1 holds, 0 not); not part of the hash
	TypeRead           Type = "read"            // a System's reconcile read from its cache: Object, Read, Version; not part of the hash
	TypeWatch          Type = "watch"           // a process's watch has caught up with a change: Actor, Object, Watch; not part of the hash
)

// Cause says why a request was put on a work queue.
type Cause string

// The causes of an enqueue.
const (
	CauseWatch        Cause = "watch"         // a watch event, or a cache's first list
	CauseResync       Cause = "resync"        // the cache's periodic resync
	CauseRequeueAfter Cause = "requeue-after" // Result.RequeueAfter
	CauseBackoff      Cause = "backoff"       // an error or Result.Requeue; Delay is the rate limiter's
	CauseSource       Cause = "source"        // any other source, such as a channel
	CauseProbe        Cause = "probe"         // the extra reconcile that looks for a lost wake-up
)

// Event is one thing that happened in a run.
type Event struct {
	// Seq numbers the hashed events from 1. The others repeat the number of
	// the event before them.
	Seq int64 `json:"seq"`
	// At is the virtual time since the scenario's start.
	At   time.Duration `json:"atNanos"`
	Type Type          `json:"type"`
	// Actor is who did it: "manager-0" and up for the replicas of the
	// controller, "NAME/0" and up for the processes of a program, "scenario", or one
	// of the cluster's own actors.
	Actor string `json:"actor,omitempty"`
	// Controller and Reconcile name the reconcile that this event belongs to.
	// Calls, changes and logs have them when their context leads back to one.
	// Reconciles are numbered from 1.
	Controller string `json:"controller,omitempty"`
	Reconcile  int64  `json:"reconcile,omitempty"`
	// Object is what the event is about. A work queue's request has no kind.
	Object Ref `json:"object,omitzero"`

	Run     *Run       `json:"run,omitempty"`
	Change  *Change    `json:"change,omitempty"`
	Call    *Call      `json:"call,omitempty"`
	Outcome *Outcome   `json:"outcome,omitempty"`
	Read    *CacheRead `json:"read,omitempty"`
	Watch   *Watch     `json:"watch,omitempty"`

	// Version is a resourceVersion: the one that a written change stored, that a read
	// found, or that the Trigger had. It is not part of the hash.
	Version string `json:"version,omitempty"`

	Cause   Cause         `json:"cause,omitempty"`
	Trigger Ref           `json:"trigger,omitzero"`
	Delay   time.Duration `json:"delayNanos,omitempty"`

	Name    string  `json:"name,omitempty"`
	Value   float64 `json:"value,omitempty"`
	Level   string  `json:"level,omitempty"`
	Message string  `json:"message,omitempty"`
}

// ManagerActor is the prefix of the Actor of each replica of the controller.
const ManagerActor = "manager-"

// ScenarioActor is the Actor of what the scenario's steps and reactions do.
const ScenarioActor = "scenario"

// ByReaction reports whether a reaction, and not the timeline, made a step or armed a fault.
func (e *Event) ByReaction() bool { return strings.HasPrefix(e.Name, "reactions[") }

// ByManager reports whether the controller under test caused the event.
func (e *Event) ByManager() bool {
	return strings.HasPrefix(e.Actor, ManagerActor) || e.Program() != ""
}

// Program names the program that caused the event, or is empty.
func (e *Event) Program() string { return ProgramOf(e.Actor) }

// ProgramOf names the program of which an actor is a process, or is empty.
func ProgramOf(actor string) string {
	return actor[:max(0, strings.IndexByte(actor, '/'))]
}

// Ref names an object.
type Ref struct {
	// Cluster names one of a scenario's further `clusters`. It is empty for the main one.
	Cluster   string `json:"cluster,omitempty"`
	Group     string `json:"group,omitempty"`
	Kind      string `json:"kind,omitempty"`
	Namespace string `json:"namespace,omitempty"`
	Name      string `json:"name,omitempty"`
}

// GroupKind returns the object's group and kind.
func (r Ref) GroupKind() schema.GroupKind { return schema.GroupKind{Group: r.Group, Kind: r.Kind} }

// String gives "Kind namespace/name in cluster edge", without the parts that are empty.
func (r Ref) String() string {
	name := r.Name
	if r.Namespace != "" {
		name = r.Namespace + "/" + name
	}
	return strings.TrimSpace(strings.TrimSpace(r.Kind+" "+name) + InCluster(r.Cluster))
}

// InCluster gives the words that follow something of a further cluster, and none for the main one.
func InCluster(name string) string {
	if name == "" {
		return ""
	}
	return " in cluster " + name
}

// Run opens a trace and says which run it is of.
type Run struct {
	APIVersion  string            `json:"apiVersion"`
	Scenario    string            `json:"scenario"`
	Description string            `json:"description,omitempty"`
	Variant     string            `json:"variant"`
	Seed        int64             `json:"seed"`
	Set         map[string]string `json:"set,omitempty"`
	Start       time.Time         `json:"start"`
	Duration    time.Duration     `json:"durationNanos"`
	// Partial says that --until stops the run at Duration.
	Partial bool `json:"partial,omitempty"`
	// Caches says that the trace has versions, and events of the types read and watch.
	Caches bool `json:"caches,omitempty"`
}

// Change is one write that reached the store.
type Change struct {
	// Op is "created", "updated" or "deleted".
	Op          string `json:"op"`
	Subresource string `json:"subresource,omitempty"`
	// Old is nil for a creation and New for a deletion. Both are shared with
	// the store and must not be modified. A written trace has Diff instead.
	Old map[string]any `json:"-"`
	New map[string]any `json:"-"`
	// Diff is the JSON merge patch from Old to New, without managedFields and
	// with Secret values hidden. Only a written trace has it.
	Diff map[string]any `json:"diff,omitempty"`
}

// Call is one attempt on the API server or on a service. Its event stands at
// the moment when the other side decided the answer.
type Call struct {
	// Service is empty for the API server.
	Service string `json:"service,omitempty"`
	// Operation is the service's operation, or the API verb: get, list, watch,
	// create, update, patch, delete or deletecollection.
	Operation   string `json:"operation"`
	Resource    string `json:"resource,omitempty"`
	Subresource string `json:"subresource,omitempty"`
	Path        string `json:"path,omitempty"`
	// Command is the pattern of the reply that a command in a pod got.
	Command string `json:"command,omitempty"`
	DryRun  bool   `json:"dryRun,omitempty"`
	// Status is the HTTP status, or 0 if the caller gave up before it arrived.
	Status int `json:"status"`
	// Error is the API server's message when Status is 400 or more.
	Error string `json:"error,omitempty"`
	// Fault names the effects of the faults that hit this call, such as "lostReply".
	Fault string `json:"fault,omitempty"`
	// Began and Ends bound the time for which the caller waited.
	Began time.Duration `json:"beganNanos"`
	Ends  time.Duration `json:"endsNanos"`
	// Throttled is how long the client's own rate limiter held the call before Began.
	Throttled time.Duration `json:"throttledNanos,omitempty"`
}

// Writes reports whether the call asks the API server to change something.
func (c *Call) Writes() bool {
	return c.Service == "" && !c.DryRun && c.Operation != "get" && c.Operation != "list" && c.Operation != "watch" &&
		c.Subresource != "exec" && c.Subresource != "proxy"
}

// CacheRead is a get or a list that a cache answered. A list's Object has no name.
type CacheRead struct {
	Selectors
	// Found is the number of objects that it gave.
	Found int `json:"found"`
	// Error is set if it failed, for another reason than that there is no such object.
	Error string `json:"error,omitempty"`
}

// Watch says how far a watch has come. The event's Object has the kind that is
// watched, and its namespace and name if the watch is narrowed to them.
type Watch struct {
	Selectors
	// Through is the Seq up to which the watch has brought its process every change.
	Through int64 `json:"through,omitempty"`
	// Closed says that the process has given the watch up.
	Closed bool `json:"closed,omitempty"`
}

// Selectors narrow a list or a watch. They are written as in a request.
type Selectors struct {
	Labels string `json:"labels,omitempty"`
	Fields string `json:"fields,omitempty"`
}

// Outcome is how a reconcile ended.
type Outcome struct {
	Error        string        `json:"error,omitempty"`
	Terminal     bool          `json:"terminal,omitempty"`
	Requeue      bool          `json:"requeue,omitempty"`
	RequeueAfter time.Duration `json:"requeueAfterNanos,omitempty"`
	// Panic is the stack, if the reconciler panicked; Error then has the value.
	Panic string `json:"panic,omitempty"`
}
