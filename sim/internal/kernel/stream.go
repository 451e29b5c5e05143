package kernel

import (
	"fmt"
	"io"
	"time"

	"github.com/ctrlsim/ctrlsim/internal/trace"
)

const (
	// maxEvents ends a run that would take hours. 100,000 objects need about two million.
	maxEvents = 20_000_000
	// maxBurst bounds the events within one virtual millisecond, beyond
	// burstPerObject for each object that has been created. Only a loop that
	// takes no virtual time comes near it.
	maxBurst       = 50_000
	burstPerObject = 100
)

// Stream numbers, hashes and passes on the events of a run. It is for tasks.
type Stream struct {
	// Judge sees each event that is emitted. Its error stops the run.
	Judge func(*trace.Event) error
	// Observe, if set, sees each event but logs.
	Observe func(*trace.Event)
	// Logs takes the log lines since the last call. It is asked only for a written trace.
	Logs func() []*trace.Event
	// Culprit shows what the controller is doing, when a run is stopped at a limit.
	Culprit func() string

	kernel *Kernel
	seq    int64
	hash   *trace.Hash
	writer *trace.Writer
	ended  bool

	burstBegan time.Duration
	burst      int
	// objects counts creations, but of the present burst only those of the timeline's steps.
	objects, burstObjects int
	inReaction            bool
}

// NewStream returns a stream that writes its trace to w, which may be nil.
func NewStream(k *Kernel, w io.Writer) *Stream {
	s := &Stream{kernel: k, hash: trace.NewHash()}
	if w != nil {
		s.writer = trace.NewWriter(w)
	}
	return s
}

// Emit is for what has just happened.
func (s *Stream) Emit(e *trace.Event) {
	e.At = s.kernel.Now()
	if !s.ended {
		s.Record(e)
		s.kernel.StopOn(s.Judge(e))
	}
	s.enforceLimits(e)
}

// Record passes an event to everyone but the judge.
func (s *Stream) Record(e *trace.Event) {
	s.writeLogs()
	if e.Type.Hashed() {
		s.seq++
		s.hash.Add(e)
	}
	if e.Seq = s.seq; s.writer != nil {
		s.writer.Write(e)
	}
	if s.Observe != nil {
		s.Observe(e)
	}
}

// Traced returns the stream if it writes a trace, and else nil.
func (s *Stream) Traced() *Stream {
	if s.writer == nil {
		return nil
	}
	return s
}

// Note adds an event that is not hashed to the trace alone, which must be one that is written.
func (s *Stream) Note(e *trace.Event) {
	if !s.ended {
		s.writeLogs()
		e.Seq, e.At = s.seq, s.kernel.Now()
		s.writer.Write(e)
	}
}

// Seq returns the number of the latest event.
func (s *Stream) Seq() int64 { return s.seq }

// End closes the trace, and returns its hash. Later events count only toward the limits.
func (s *Stream) End() string {
	s.Record(&trace.Event{Type: trace.TypeEnd, At: s.kernel.Now()})
	s.ended = true
	return s.hash.String()
}

// Flush writes what is left of the trace.
func (s *Stream) Flush() error {
	if s.writer == nil {
		return nil
	}
	s.writeLogs()
	if err := s.writer.Flush(); err != nil {
		return fmt.Errorf("writing the trace: %w", err)
	}
	return nil
}

func (s *Stream) writeLogs() {
	if s.writer != nil && !s.ended {
		for _, line := range s.Logs() {
			line.Seq = s.seq
			s.writer.Write(line)
		}
	}
}

func (s *Stream) enforceLimits(e *trace.Event) {
	if e.At-s.burstBegan >= time.Millisecond {
		s.burstBegan, s.burst, s.objects, s.burstObjects = e.At, 0, s.objects+s.burstObjects, 0
	}
	switch {
	case e.Type == trace.TypeStep:
		s.inReaction = e.ByReaction()
	case e.Change == nil || e.Change.Old != nil:
	case e.Actor == trace.ScenarioActor && !s.inReaction:
		s.objects++
	default:
		s.burstObjects++
	}
	s.burst++
	switch limit := maxBurst + burstPerObject*s.objects; {
	case s.burst == limit:
		s.kernel.Stop(fmt.Errorf("the run spins: %d events within one virtual millisecond, the last being: %s%s", limit, e.Describe(), s.Culprit()))
	case s.seq == maxEvents:
		s.kernel.Stop(fmt.Errorf("the run passed the limit of %d events, the last being: %s; shorten it, or look for a hot loop with --until%s",
			maxEvents, e.Describe(), s.Culprit()))
	}
}
