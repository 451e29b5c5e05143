package network

import (
	"net/http"
	"sync"
	"time"

	"github.com/ctrlsim/ctrlsim/sim/internal/scenario"
)

var outageEffect = &effect{
	key: scenario.NewKey("outage", scenario.ABool, "Answers every call with 503 and breaks all watches. This includes Leases, Events, discovery and health checks."),
	read: func(r *scenario.Reader, n, v *scenario.Node, b *behaviour) string {
		if scenario.Known(v) && !scenario.Flag(v) {
			return ""
		}
		if part := scenario.FirstOf(n, "verb", "kind", "namespace", "name", "subresource", "operation", "path", "times", "skip", "probability", "latency"); part != nil {
			r.Fail(part, "an outage strikes every call at once, so it cannot go with %s; use error: 503 for that", part.Text)
		}
		b.ending.Error, b.outage = http.StatusServiceUnavailable, true
		return "outage"
	},
}

// outages has the armed faults that are outages. Unlike the other faults, any goroutine may ask for them.
type outages struct {
	mutex sync.Mutex
	all   []*Fault
}

// Arm is Faults.Arm for a fault that starts now.
func (n *Network) Arm(spec *FaultSpec) *Fault {
	fault := n.Faults.Arm(spec, n.kernel.Seed, n.kernel.Now())
	if fault.outage && fault.Service == "" && fault.Probability > 0 {
		n.outages.mutex.Lock()
		defer n.outages.mutex.Unlock()
		n.outages.all = append(n.outages.all, fault)
	}
	return fault
}

// Disarm ends every fault.
func (n *Network) Disarm() {
	n.outages.mutex.Lock()
	defer n.outages.mutex.Unlock()
	n.Faults, n.outages.all = Faults{}, nil
}

// CutOff reports whether an outage strikes a request that is answered at once, and so is no Call.
func (p *Peer) CutOff(cluster string) bool {
	o, now := &p.network.outages, p.network.kernel.Now()
	o.mutex.Lock()
	defer o.mutex.Unlock()
	for _, fault := range o.all {
		if !p.Exempt && fault.Cluster == cluster && fault.MatchesActor(p.Actor) && !fault.over(now) {
			p.Post("outage", func() { fault.count(now); p.Disturbed = true })
			return true
		}
	}
	return false
}

func (a *Fault) over(now time.Duration) bool { return a.For > 0 && now >= a.ends }
