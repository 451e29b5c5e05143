package explore

import (
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/ctrlsim/ctrlsim/internal/trace"
	"github.com/ctrlsim/ctrlsim/internal/yamldoc"
)

// faultKind is a kind of fault, by its name in the report.
type faultKind string

const (
	crashAfter    faultKind = "crash after a call"
	crashBefore   faultKind = "crash before a call"
	restart       faultKind = "restart"
	lostReply     faultKind = "lost reply"
	serverError   faultKind = "error 500"
	outage        faultKind = "outage"
	conflict      faultKind = "conflict 409"
	throttled     faultKind = "throttled 429"
	slowCall      faultKind = "slow call"
	slowWrites    faultKind = "slow writes"
	overtaken     faultKind = "overtaken write"
	staleCache    faultKind = "stale cache"
	droppedWatch  faultKind = "dropped watch"
	heldCall      faultKind = "held call"
	heldEvents    faultKind = "held watch events"
	unevenCalls   faultKind = "uneven calls"
	unevenWatches faultKind = "uneven watches"
)

var statuses = map[faultKind]int{
	serverError: http.StatusInternalServerError,
	conflict:    http.StatusConflict,
	throttled:   http.StatusTooManyRequests,
}

// unevenness is how many times its median the slowest in a hundred of the uneven calls or events takes.
const unevenness = 50

// fault is one injected step. Only the uneven ones leave anything to chance, so
// that taking another away changes no more than it must.
type fault struct {
	kind   faultKind
	target target
	// A fault on single calls spares skip of them, and hits the next times.
	skip, times int
	// at is when it strikes. The other faults begin then, and last for span.
	at, span time.Duration
	// delay is the time down, the latency or the lag.
	delay time.Duration
	// rival words the call that a slow one is meant to land after.
	rival string
}

// step gives the fault as a timeline step. No call after end is hit.
func (f fault) step(end time.Duration) *yamldoc.Node {
	n, at := f.target.keys(), f.at
	if f.kind == restart {
		return with(mapping("at", clock(at)), "restart", with(n, "down", plain(clock(f.delay))))
	}
	n.Entries = append(n.Entries, f.effect().Entries...)
	if f.skip > 0 {
		n = with(n, "skip", plain(strconv.Itoa(f.skip)))
	}
	if f.times > 0 {
		n, at = with(with(n, "times", plain(strconv.Itoa(f.times))), "for", plain(clock(end))), 0
	} else if f.span > 0 {
		n = with(n, "for", plain(clock(min(f.span, end-at))))
	}
	return with(mapping("at", clock(at)), "fault", n)
}

func (f fault) effect() *yamldoc.Node {
	uneven := mapping("median", clock(f.delay), "p99", clock(unevenness*f.delay))
	switch f.kind {
	case crashAfter:
		return mapping("crash", "after", "down", clock(f.delay))
	case crashBefore:
		return mapping("crash", "before", "down", clock(f.delay))
	case lostReply:
		return mapping("lostReply", "true")
	case slowCall, slowWrites, heldCall:
		return mapping("latency", clock(f.delay))
	case overtaken:
		return mapping("overtaken", clock(f.delay))
	case staleCache, heldEvents:
		return mapping("watchLag", clock(f.delay))
	case droppedWatch:
		return mapping("dropWatch", "true", "times", "1")
	case unevenCalls:
		return with(nil, "latency", uneven)
	case unevenWatches:
		return with(nil, "watchLag", uneven)
	case outage:
		return mapping("error", "500")
	default:
		return mapping("error", strconv.Itoa(statuses[f.kind]))
	}
}

func (f fault) String() string {
	t, delay := f.target, trace.Clock(f.delay)
	window := fmt.Sprintf("from %s for %s", trace.Clock(f.at), trace.Clock(f.span))
	watched := target{program: t.program, cluster: t.cluster, kind: t.kind}
	calls := fmt.Sprintf("call %d of %s", f.skip+1, t)
	if f.times > 1 {
		calls = fmt.Sprintf("calls %d to %d of %s", f.skip+1, f.skip+f.times, t)
	}
	switch f.kind {
	case restart:
		return fmt.Sprintf("%s at %s, down for %s", strings.TrimSuffix("crash of "+t.program, " of "), trace.Clock(f.at), delay)
	case outage:
		return fmt.Sprintf("error 500 on every call of %s, %s", t, window)
	case slowWrites:
		return fmt.Sprintf("a delay of %s on every %s, %s", delay, t, window)
	case droppedWatch:
		return fmt.Sprintf("the watch of %s drops at %s", watched, trace.Clock(f.at))
	case staleCache, heldEvents:
		return fmt.Sprintf("the cache of %s is %s behind, %s", watched, delay, window)
	case unevenCalls:
		return fmt.Sprintf("API calls%s take uneven times of about %s, %s", trace.InCluster(t.cluster), delay, window)
	case unevenWatches:
		return fmt.Sprintf("watch events%s come unevenly, about %s late, %s", trace.InCluster(t.cluster), delay, window)
	case crashAfter, crashBefore:
		return fmt.Sprintf("%s %s, down for %s", strings.TrimSuffix(string(f.kind), " a call"), calls, delay)
	case overtaken:
		return calls + " lands just after the next write of that object"
	case slowCall, heldCall:
		return strings.TrimSuffix(fmt.Sprintf("a delay of %s on %s, to land after %s", delay, calls, f.rival), ", to land after ")
	default:
		return fmt.Sprintf("%s on %s", f.kind, calls)
	}
}

// clock writes a duration exactly, where trace.Clock rounds.
func clock(d time.Duration) string {
	s := strings.Replace(d.String(), "µ", "u", 1)
	if strings.HasSuffix(s, "m0s") {
		s = strings.TrimSuffix(s, "0s")
	}
	if strings.HasSuffix(s, "h0m") {
		s = strings.TrimSuffix(s, "0m")
	}
	return s
}
