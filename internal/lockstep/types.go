package lockstep

import (
	"time"

	"github.com/ctrlsim/ctrlsim/internal/lockstep/wire"
)

type (
	// Message is one thing that the program or the simulator tells the other.
	Message = wire.Message
	// Kind says what a Message means.
	Kind = wire.Kind
	// Event is what a hook saw of a controller.
	Event = wire.Event
	// Mount shows a real file or folder to the program.
	Mount = wire.Mount
	// Controller is a controller, or a work queue of plain client-go.
	Controller = wire.Controller
	// Stack is where a reconcile waits.
	Stack = wire.Stack
	// Series is one Prometheus series.
	Series = wire.Series
)

// The kinds of Message, which the package comment explains.
const (
	Request      = wire.Request
	Cancel       = wire.Cancel
	Response     = wire.Response
	Lookup       = wire.Lookup
	Resolved     = wire.Resolved
	Dial         = wire.Dial
	Connected    = wire.Connected
	Listen       = wire.Listen
	Accept       = wire.Accept
	Data         = wire.Data
	Close        = wire.Close
	Signal       = wire.Signal
	FilesChanged = wire.FilesChanged
	Probe        = wire.Probe
	Observed     = wire.Observed
)

// The types of an Event.
const (
	EventEnqueue        = wire.EventEnqueue
	EventReconcileStart = wire.EventReconcileStart
	EventReconcileEnd   = wire.EventReconcileEnd
	EventPanic          = wire.EventPanic
)

// Spec is the world in which a program starts.
type Spec struct {
	// Binary is a file that package gobuild made.
	Binary string
	// Args starts with the name that the program sees. Env is its whole environment.
	Args, Env []string
	// Dir is its working folder, as it sees it.
	Dir          string
	Hostname, IP string
	Now          time.Time
	Seed         uint64
	// Root is a private folder, which takes every write outside Mounts. The
	// caller makes and removes it.
	Root   string
	Mounts []Mount
	// HostFiles lets reads fall through to the machine's files. Without it the
	// program sees Root, Mounts and what any image has.
	HostFiles bool
	// Direct has the patterns (path.Match), of a host or a host and port, to
	// which net/http sends Request messages and opens no connection.
	Direct []string
	// CoverDir takes the counters of a binary that was built with Cover.
	CoverDir string
	// Progress is called now and then while the process computes.
	Progress func()
}

// Turn is what a program did until every goroutine was blocked.
type Turn struct {
	Messages []Message
	// Next is the time of its next timer, or zero.
	Next time.Time
	// Output is its standard output and error since the last turn.
	Output []byte
	// Exit is set if it has ended.
	Exit *Exit
}

// Exit is how a program ended.
type Exit struct {
	// Code is the exit code, or 128 plus the number of the signal that ended it.
	Code int
	// Panic is the value of the panic, or the fatal error, and Frames its stack.
	Panic  string
	Frames []string
}
