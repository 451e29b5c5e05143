package actors

import (
	"time"

	"github.com/ctrlsim/ctrlsim/sim/internal/chance"
)

// delayPace is the time between two writes of an actor that has used up its burst.
const delayPace = "pace"

// The default limits of the real controllers' clients.
const (
	controllerPace, controllerBurst = time.Second / 20, 30
	schedulerPace, schedulerBurst   = time.Second / 50, 100
	// leastBatch is how many writes a sync may always leave for later. More would keep it from seeing changes.
	leastBatch = 500
)

// addPaces gives a pace to the actors whose real counterparts run into theirs.
func addPaces(defaults map[string]map[string]chance.Delay) {
	for _, name := range []string{garbageCollector, budgets, volumes, nodes, deployments, replicaSets, statefulSets, daemonSets, jobs, cronJobs} {
		defaults[name][delayPace] = chance.Delay{Median: controllerPace}
	}
	defaults[scheduler][delayPace] = chance.Delay{Median: schedulerPace}
}

// limiter is an actor's token bucket. A sync begins only when there is a token, and
// may then run into debt, since no time passes in it.
type limiter struct {
	// full is when the bucket is full again.
	full    time.Time
	waiting []func()
}

// spend takes the token of one write.
func (a *actor) spend() {
	if now := time.Now(); a.limiter.full.Before(now) {
		a.limiter.full = now
	}
	a.limiter.full = a.limiter.full.Add(a.delays[delayPace].Median)
}

// untilToken is not positive if the actor may write now.
func (a *actor) untilToken() time.Duration {
	burst := time.Duration(controllerBurst)
	if a.name == scheduler {
		burst = schedulerBurst
	}
	return max(0, time.Until(a.limiter.full)) - (burst-1)*a.delays[delayPace].Median
}

func (a *actor) hasToken() bool { return len(a.limiter.waiting) == 0 && a.untilToken() <= 0 }

// inTurn does some work once there is a token, and after the work that already waits for one.
func (a *actor) inTurn(work func()) {
	if a.hasToken() {
		work()
	} else if a.limiter.waiting = append(a.limiter.waiting, work); len(a.limiter.waiting) == 1 {
		a.cluster.After(a.untilToken(), a.serveWaiting)
	}
}

func (a *actor) serveWaiting() {
	l := &a.limiter
	for len(l.waiting) > 0 && a.untilToken() <= 0 {
		l.waiting[0]() // while it is still listed, so that more work sets no second timer
		l.waiting[0], l.waiting = nil, l.waiting[1:]
	}
	if len(l.waiting) > 0 {
		a.cluster.After(a.untilToken(), a.serveWaiting)
	}
}

// batch makes n writes for the sync of a key. It makes them now for as long as there
// are tokens, and stops at an error. The rest follow at the actor's pace. The key is
// not synced meanwhile, as a real worker would be busy, and is synced afterwards.
func (q *queue[K]) batch(key K, n int, write func(i int) error) error {
	i := 0
	for ; i < n && (i == 0 || q.actor.untilToken() <= 0); i++ {
		if err := write(i); err != nil {
			return err
		}
	}
	if i == n {
		return nil
	}
	end := min(n, i+max(leastBatch, n/4))
	var next func()
	next = func() {
		// The sync that follows an error meets it again, and reports it.
		if err := write(i); err == nil && i+1 < end {
			i++
			q.actor.cluster.After(0, func() { q.actor.inTurn(next) })
			return
		}
		if q.batches[key]--; q.batches[key] == 0 {
			delete(q.batches, key)
			q.add(key)
		}
	}
	q.batches[key]++
	q.actor.inTurn(next)
	return nil
}
