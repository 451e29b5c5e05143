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
	crashAfter   faultKind = "crash after a call"
	crashBefore  faultKind = "crash before a call"
	lostReply    faultKind = "lost reply"
	serverError  faultKind = "error 500"
	outage       faultKind = "outage"
	conflict     faultKind = "conflict 409"
	throttled    faultKind = "throttled 429"
	slowCall     faultKind = "slow call"
	staleCache   faultKind = "stale cache"
	droppedWatch faultKind = "dropped watch"
	restart      faultKind = "restart"
)

var faultKinds = []faultKind{crashAfter, crashBefore, lostReply, serverError, outage, conflict, throttled, slowCall, staleCache, droppedWatch, restart}

var statuses = map[faultKind]int{
	serverError: http.StatusInternalServerError,
	conflict:    http.StatusConflict,
	throttled:   http.StatusTooManyRequests,
}

// target is a set of calls that a fault can choose, and count through.
type target struct {
	// service is empty for the API server, and operation is then the verb.
	service, operation       string
	group, kind, subresource string
}

func (t target) writes() bool {
	return t.service != "" || t.operation != "get" && t.operation != "list" && t.operation != "watch"
}

// faultKinds gives what can happen to such a call, the likeliest to show a bug first.
func (t target) faultKinds() []faultKind {
	switch {
	case !t.writes():
		return []faultKind{serverError, slowCall}
	case t.service == "" && (t.operation == "update" || t.operation == "patch"):
		return []faultKind{crashAfter, serverError, lostReply, conflict, slowCall, throttled}
	}
	return []faultKind{crashAfter, lostReply, serverError, slowCall, throttled}
}

// qualifiedKind names the group too, as a bare kind may fit two.
func (t target) qualifiedKind() string {
	if t.group == "" {
		return t.kind + ".core"
	}
	return t.kind + "." + t.group
}

func (t target) String() string {
	if t.service != "" {
		return strings.TrimSpace(t.service + " " + t.operation)
	}
	return t.operation + " " + strings.TrimSuffix(t.kind+"/"+t.subresource, "/")
}

// fault is one injected step. It leaves nothing to chance, so that taking
// another away changes no more than it must.
type fault struct {
	kind   faultKind
	target target
	// A fault on calls spares skip of them, and hits the next times.
	skip, times int
	// The others begin at a time; a stale cache and an outage last for span.
	at, span time.Duration
	// delay is the time down, the latency or the lag.
	delay time.Duration
}

// step gives the fault as a timeline step. No call after end is hit.
func (f fault) step(end time.Duration) *yamldoc.Node {
	at, t := mapping("at", clock(f.at)), f.target
	switch f.kind {
	case restart:
		return with(at, "restart", mapping("down", clock(f.delay)))
	case droppedWatch:
		return with(at, "fault", mapping("kind", t.qualifiedKind(), "dropWatch", "true", "times", "1"))
	case staleCache:
		return with(at, "fault", mapping("kind", t.qualifiedKind(), "watchLag", clock(f.delay), "for", clock(min(f.span, end-f.at))))
	}
	n := with(mapping("verb", t.operation, "kind", t.qualifiedKind()), "subresource", text(t.subresource))
	if t.service != "" {
		if n = with(mapping(), "service", literal(t.service)); t.operation != "" {
			n = with(n, "operation", literal(t.operation))
		}
	}
	var effect *yamldoc.Node
	switch f.kind {
	case outage:
		return with(at, "fault", with(with(n, "error", plain("500")), "for", plain(clock(min(f.span, end-f.at)))))
	case crashAfter:
		effect = mapping("crash", "after", "down", clock(f.delay))
	case crashBefore:
		effect = mapping("crash", "before", "down", clock(f.delay))
	case lostReply:
		effect = mapping("lostReply", "true")
	case slowCall:
		effect = mapping("latency", clock(f.delay))
	default:
		effect = mapping("error", strconv.Itoa(statuses[f.kind]))
	}
	n.Entries = append(n.Entries, effect.Entries...)
	if f.skip > 0 {
		n = with(n, "skip", plain(strconv.Itoa(f.skip)))
	}
	return with(at, "fault", with(with(n, "times", plain(strconv.Itoa(f.times))), "for", plain(clock(end))))
}

func (f fault) String() string {
	switch f.kind {
	case restart:
		return fmt.Sprintf("crash at %s, down for %s", trace.Clock(f.at), trace.Clock(f.delay))
	case outage:
		return fmt.Sprintf("error 500 on every call of %s, from %s for %s", f.target, trace.Clock(f.at), trace.Clock(f.span))
	case droppedWatch:
		return fmt.Sprintf("the watch of %s drops at %s", f.target.kind, trace.Clock(f.at))
	case staleCache:
		return fmt.Sprintf("the cache of %s is %s behind, from %s for %s", f.target.kind, trace.Clock(f.delay), trace.Clock(f.at), trace.Clock(f.span))
	}
	calls := fmt.Sprintf("call %d of %s", f.skip+1, f.target)
	if f.times > 1 {
		calls = fmt.Sprintf("calls %d to %d of %s", f.skip+1, f.skip+f.times, f.target)
	}
	switch f.kind {
	case crashAfter, crashBefore:
		return fmt.Sprintf("%s %s, down for %s", strings.TrimSuffix(string(f.kind), " a call"), calls, trace.Clock(f.delay))
	case slowCall:
		return fmt.Sprintf("a delay of %s on %s", trace.Clock(f.delay), calls)
	}
	return fmt.Sprintf("%s on %s", f.kind, calls)
}

// clock writes a duration exactly, where trace.Clock rounds.
func clock(d time.Duration) string {
	s := d.String()
	if strings.HasSuffix(s, "m0s") {
		s = strings.TrimSuffix(s, "0s")
	}
	if strings.HasSuffix(s, "h0m") {
		s = strings.TrimSuffix(s, "0m")
	}
	return s
}
