package endstate

import (
	"net/http"
	"strings"
	"time"

	"github.com/ctrlsim/ctrlsim/internal/trace"
)

// attempts tells which of the controller's effects it had reason to repeat. No controller
// can call a service and note that it has in one step, so a correct one does again what
// it did in a reconcile that failed or was cut off, or what it had not yet noted.
type attempts struct {
	// round counts the steps of the timeline that have begun.
	round   int
	running map[int64]*attempt
	// loose has what each process has lately done apart from any reconcile.
	loose map[string]*attempt
	// lives counts the starts of each process, and reconciles has those that have made one.
	lives      map[string]int
	reconciles map[string]bool
	// latest has the last of each effect for each request, and unnoted the calls since a request's last change.
	latest  map[effectKey]*effect
	unnoted map[request][]*effect
	// changed is the last change that a process made.
	changed *trace.Event
}

type request struct {
	controller string
	object     trace.Ref
}

type attempt struct {
	request request
	actor   string
	effects []*effect
	// last is the time of its last effect.
	last time.Duration
}

type effectKey struct {
	tally   *Tally
	request request
}

type effect struct {
	tally       *Tally
	attempt     *attempt
	round, life int
	// creates says that it made an object, which a conflict is no reason to make again.
	creates bool
	// again says that the same process had done the same in the same round.
	again, retried bool
}

func (x *effect) retry() {
	if !x.retried {
		x.retried = true
		x.tally.Retried++
	}
}

// looseReach is how long work apart from a reconcile is taken to be unfinished.
const looseReach = 500 * time.Millisecond

func newAttempts() attempts {
	return attempts{
		running: map[int64]*attempt{}, loose: map[string]*attempt{}, lives: map[string]int{}, reconciles: map[string]bool{},
		latest: map[effectKey]*effect{}, unnoted: map[request][]*effect{},
	}
}

func (a *attempts) requestOf(e *trace.Event) request { return orZero(a.running[e.Reconcile]).request }

func (a *attempts) of(e *trace.Event) *attempt {
	if running := a.running[e.Reconcile]; running != nil {
		return running
	}
	if loose := a.loose[e.Actor]; loose == nil || e.At-loose.last > looseReach {
		a.loose[e.Actor] = &attempt{actor: e.Actor, last: e.At}
	}
	return a.loose[e.Actor]
}

// count adds what an event tells of to a tally. It reports whether the controller did it as a matter of routine.
func (a *attempts) count(e *trace.Event, tally *Tally) (routine bool) {
	if tally.Total++; !e.ByManager() {
		return false
	}
	earlier, now := a.addRound(e, tally)
	in := a.of(e)
	now.again, now.creates = earlier.round == now.round && earlier.life == now.life, e.Change != nil && e.Change.Old == nil
	if in.effects, in.last = append(in.effects, now), e.At; e.Call != nil {
		a.unnoted[in.request] = append(a.unnoted[in.request], now)
	}
	return now.again && !earlier.retried && e.Reconcile != 0 && earlier.attempt != in || e.Reconcile == 0 && a.reconciles[e.Program()]
}

// addRound counts an effect once for its request and the present step.
func (a *attempts) addRound(e *trace.Event, tally *Tally) (earlier effect, now *effect) {
	key := effectKey{tally, a.requestOf(e)}
	earlier, now = orZero(a.latest[key]), &effect{tally: tally, round: 1 + a.round, life: a.lives[e.Program()], attempt: a.of(e)}
	if a.latest[key] = now; earlier.round != now.round {
		tally.Rounds++
	}
	return earlier, now
}

func (a *attempts) observe(e *trace.Event) {
	switch {
	case e.Type == trace.TypeManagerStart:
		a.lives[e.Program()]++
	case e.Type == trace.TypeManagerStop:
		a.stop(e)
	case e.Type == trace.TypeReconcileStart:
		a.running[e.Reconcile], a.reconciles[e.Program()] = &attempt{request: request{e.Controller, e.Object}, actor: e.Actor}, true
	case e.Type == trace.TypeReconcileEnd:
		if e.Outcome != nil && e.Outcome.Error != "" {
			a.of(e).retry(func(x *effect) bool { return !x.creates })
		}
		delete(a.running, e.Reconcile)
	case e.Change != nil && e.ByManager():
		a.changed = e
		a.noted(a.requestOf(e))
	case e.Call != nil:
		a.answered(e)
	}
}

func (at *attempt) retry(chosen func(*effect) bool) {
	for _, x := range at.effects {
		if chosen(x) {
			x.retry()
		}
	}
}

func every(*effect) bool { return true }

func (a *attempts) stop(e *trace.Event) {
	a.of(&trace.Event{Actor: e.Actor, At: e.At}).retry(every)
	for id, running := range a.running {
		if running.actor == e.Actor {
			running.retry(every)
			delete(a.running, id)
		}
	}
}

func (a *attempts) answered(e *trace.Event) {
	switch call := e.Call; {
	case call.Status == 0 || strings.ReplaceAll(call.Fault, "latency", "") != "":
		a.of(e).retry(every)
	case !succeeded(call) && (call.Writes() || call.Status != http.StatusNotFound):
		a.of(e).retry(func(x *effect) bool { return !x.creates })
	case call.Writes() && (a.changed == nil || a.changed.Object != e.Object || a.changed.At != e.At):
		// It noted what was noted already, so it had acted on a cache that was behind.
		a.of(e).retry(func(x *effect) bool { return x.again && !x.creates })
	}
}

// noted takes a request's calls for one, where only the last was followed by a write.
func (a *attempts) noted(r request) {
	last := map[*Tally]*effect{}
	for _, x := range a.unnoted[r] {
		if earlier := last[x.tally]; earlier != nil && earlier.attempt != x.attempt && earlier.round == x.round {
			earlier.retry()
		}
		last[x.tally] = x
	}
	delete(a.unnoted, r)
}
