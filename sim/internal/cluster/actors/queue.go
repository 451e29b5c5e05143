package actors

import "time"

// A failed sync is tried again as a real controller's is.
const (
	firstRetry = 5 * time.Millisecond
	lastRetry  = 1000 * time.Second
)

// queue runs an actor's sync for each object that needs one.
type queue[K identity[K]] struct {
	actor    *actor
	sync     func(K) error
	queued   map[K]bool
	alarms   map[K]time.Time
	failures map[K]int
	// batches counts, for each key, those of its last sync that are still being written.
	batches map[K]int
}

func newQueue[K identity[K]](a *actor, sync func(K) error) *queue[K] {
	return &queue[K]{actor: a, sync: sync, queued: map[K]bool{}, alarms: map[K]time.Time{}, failures: map[K]int{}, batches: map[K]int{}}
}

// add syncs each key after the actor's delay, once for all the changes until then.
func (q *queue[K]) add(keys ...K) {
	for _, key := range keys {
		if q.queued[key] {
			continue
		}
		q.queued[key] = true
		q.actor.cluster.After(q.actor.delays[delayReact].Draw(key.seed(q.actor.key).Int(time.Now().UnixNano())), func() {
			q.actor.inTurn(func() {
				delete(q.queued, key)
				q.run(key)
			})
		})
	}
}

// due says whether a moment has come, and otherwise syncs key no later than then.
func (q *queue[K]) due(key K, moment time.Time) bool {
	wait := time.Until(moment)
	if wait <= 0 {
		return true
	}
	// An earlier alarm will do: the sync that it starts asks again.
	if alarm, set := q.alarms[key]; !set || moment.Before(alarm) {
		q.alarms[key] = moment
		q.actor.cluster.After(wait, func() {
			if q.alarms[key].Equal(moment) {
				delete(q.alarms, key)
				q.actor.inTurn(func() { q.run(key) })
			}
		})
	}
	return false
}

func (q *queue[K]) run(key K) {
	if q.batches[key] > 0 {
		return
	}
	if q.sync(key) == nil {
		delete(q.failures, key)
		return
	}
	q.failures[key]++
	q.due(key, time.Now().Add(backoff(firstRetry, lastRetry, q.failures[key])))
}

// backoff is first for the first failure, and doubles up to most.
func backoff(first, most time.Duration, failures int) time.Duration {
	return min(first<<min(failures-1, 20), most)
}

// follow syncs each object of a store when it changes.
func follow[T object](q *queue[name], s *store[T]) {
	s.watch(func(_, current T) {
		var none T
		if current != none {
			q.add(nameOf(current))
		}
	})
}

// present gives a sync its object, and skips one that is gone.
func present[T object](s *store[T], sync func(T) error) func(name) error {
	return func(n name) error {
		if obj, ok := s.objects[n]; ok {
			return sync(obj)
		}
		return nil
	}
}
