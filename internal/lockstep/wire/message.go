// Package wire has the messages of package lockstep, and their encoding. Its
// source is also compiled into each program's bridge, so it imports only the
// standard library.
package wire

import "time"

// Kind says what a Message means, and so which of its fields are set.
type Kind uint8

// The kinds. Package lockstep explains them.
const (
	Request Kind = iota + 1
	Cancel
	Response
	Lookup
	Resolved
	Dial
	Connected
	Listen
	Accept
	Data
	Close
	Signal
	FilesChanged
	Probe
	Observed

	// The rest pass between a Process and its bridge, and no further.

	Setup   // to: Body is Settings, as a gob
	Ask     // to: Method is the question, and Addresses its arguments
	Answer  // from: Body is the answer, as a gob, or Error says why there is none
	Refused // from: Error says why the run cannot go on, and Addresses has the frames
	Ending  // from: Method is one of the ways to end
	Quit    // to: save the coverage counters, and exit
)

var kindNames = [...]string{"", "Request", "Cancel", "Response", "Lookup", "Resolved", "Dial", "Connected", "Listen", "Accept",
	"Data", "Close", "Signal", "FilesChanged", "Probe", "Observed", "Setup", "Ask", "Answer", "Refused", "Ending", "Quit"}

func (k Kind) String() string {
	if k == 0 || int(k) >= len(kindNames) {
		return "Unknown"
	}
	return kindNames[k]
}

// Message is one thing that the program or the simulator tells the other.
type Message struct {
	Kind Kind
	// ID names a request, connection, listener or look-up. The program numbers
	// its own from 1, and the simulator numbers accepted connections from -1 down.
	ID int64
	// Reconcile is the reconcile whose goroutine, or a descendant of it, did
	// this while the reconcile ran, or 0. The program numbers reconciles from 1.
	Reconcile int64

	Method, URL string
	Header      map[string][]string
	Status      int
	Body        []byte
	// More says that Data and Close follow a Response.
	More bool

	Address   string
	Addresses []string
	Listener  int64

	Error string
	// Timeout makes Error a net.Error that is a timeout.
	Timeout bool

	Signal int
	Event  *Event
}

// The types of an Event.
const (
	EventEnqueue        = "enqueue"
	EventReconcileStart = "reconcile-start"
	EventReconcileEnd   = "reconcile-end"
	EventPanic          = "panic" // recovered outside a reconcile, as in a webhook
)

// Event is what a hook saw of a controller.
type Event struct {
	Type       string
	Controller string
	Reconcile  int64
	// Namespace and Name are those of the request.
	Namespace, Name string

	// Cause has one of trace.Cause's values, for an enqueue.
	Cause string
	Delay time.Duration
	// The trigger is the object of the watch event behind an enqueue. If it has
	// no TypeMeta, the kind is its Go type's name and the group may be empty.
	TriggerKind, TriggerGroup, TriggerNamespace, TriggerName, TriggerVersion string

	// The rest say how a reconcile ended, as trace.Outcome does.
	Error             string
	Terminal, Requeue bool
	RequeueAfter      time.Duration
	Panic             string
}
