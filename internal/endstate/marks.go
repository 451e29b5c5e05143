package endstate

import (
	"strconv"

	"github.com/ctrlsim/ctrlsim/internal/trace"
)

// maxMarks bounds the marks of one run.
const maxMarks = 20_000

// marks notes the ways that a controller goes, without the names of objects: which call
// follows which, in a reconcile or across two, and which write of an object follows which.
type marks struct {
	all map[uint64]bool
	// calls has each reconcile's last call, and writes each object's last change.
	calls  map[int64]string
	writes map[trace.Ref]string
	// latest is the reconcile that made the last call.
	latest int64
	// written sums up the leaves of the change at hand.
	written uint64
}

func newMarks() marks {
	return marks{all: map[uint64]bool{}, calls: map[int64]string{}, writes: map[trace.Ref]string{}}
}

func (m *marks) add(parts ...string) {
	if len(m.all) < maxMarks {
		m.all[hash(parts...)] = true
	}
}

// wrote takes a value that the change at hand sets. Only words and truth values tell one state from another.
func (m *marks) wrote(l leaf) {
	if !stateWord.MatchString(l.value) {
		l.value = ""
	}
	m.written += hash(withoutIdentifiers(string(l.path)), l.value)
}

func (m *marks) observe(e *trace.Event, request trace.Ref) {
	switch {
	case e.Change != nil:
		write := e.Actor + e.Change.Op
		if e.ByManager() {
			write = e.Program() + e.Controller + e.Change.Op + strconv.FormatUint(m.written, 36)
			m.add(kindKey(e.Object), m.writes[e.Object], write)
		}
		if m.writes[e.Object], m.written = write, 0; e.Change.New == nil {
			delete(m.writes, e.Object)
		}
	case e.Call != nil && e.Reconcile != 0:
		c := e.Call
		call := c.Service + c.Operation + kindKey(e.Object) + c.Subresource + PathPattern(c.Path, request) + strconv.Itoa(c.Status)
		// That a fault has struck is no news. What the controller does next may be.
		if c.Fault == "" || c.Fault == "latency" {
			m.add(e.Controller, m.calls[e.Reconcile], call)
		}
		if other, running := m.calls[m.latest]; running && m.latest != e.Reconcile && c.Fault == "" {
			m.add(other, "meanwhile", call)
		}
		m.calls[e.Reconcile], m.latest = call, e.Reconcile
	case e.Type == trace.TypeReconcileEnd:
		delete(m.calls, e.Reconcile)
	}
}
