package wire

// The descriptors that a process inherits, after the standard three.
const (
	// InFD brings frames to the bridge, and OutFD takes its own.
	InFD = 3 + iota
	OutFD
	// AlarmFD is watched from outside the bubble. A byte asks where the program
	// is stuck, and the end of the file says that the simulator is gone.
	AlarmFD
)

// Pace is the GOGC of a program while its heap is small.
const Pace = 400

// Settings is the part of a lockstep.Spec that the bridge needs.
type Settings struct {
	Env               []string
	Dir, Hostname, IP string
	Seed              uint64
	Root              string
	Mounts            []Mount
	HostFiles         bool
	Direct            []string
	CoverDir          string
}

// Mount shows the real file or folder Source to the program at Path.
type Mount struct {
	Path, Source string
	ReadOnly     bool
}

// The questions of an Ask.
const (
	AskControllers = "controllers" // []Controller
	AskStacks      = "stacks"      // map[int64]Stack
	AskGather      = "gather"      // []Series
	AskDescribed   = "described"   // map[string][]string
)

// The ways to end.
const (
	EndingExit  = "exit"
	EndingPanic = "panic"
)

// Controller is a controller, or a work queue of plain client-go.
type Controller struct {
	Name string
	// Started says that a worker has asked for work.
	Started bool
	// Optional marks a plain work queue, which a program may make and never use.
	Optional bool
}

// Stack is where a reconcile waits.
type Stack struct {
	// Frames are of the form "function (file.go:12)", innermost first.
	Frames   []string
	Sleeping bool
}

// Series is one Prometheus series.
type Series struct {
	Name   string
	Labels map[string]string
	Value  float64
	// Cumulative says that it is a counter, or the count or the sum of a histogram or a summary.
	Cumulative bool
}
