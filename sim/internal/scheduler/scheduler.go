// Package scheduler owns the order of a run. All of the simulator's state
// belongs to its tasks, which run one at a time. Between two tasks it waits until
// every other goroutine is blocked, so whatever a task wakes has finished
// reacting before the next task begins.
package scheduler

import (
	"cmp"
	"errors"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing/synctest"
	"time"

	"github.com/ctrlsim/ctrlsim/sim/internal/chance"
)

// longestSleep keeps Progress moving through idle time, so that a watchdog can
// tell it from a goroutine that keeps the clock from getting anywhere.
const longestSleep = 10 * time.Minute

// ErrTaskBlocked says that virtual time passed inside a task.
var ErrTaskBlocked = errors.New("a service's model, a measure or a metrics collector blocked, which they must not")

// Scheduler runs tasks in the order of their times. Post, Now, Wake and Stop
// are for any goroutine; the other methods are for tasks alone.
type Scheduler struct {
	// Settle runs before each task, and again for as long as it reports that it
	// did something. It is for work that takes no time and comes before all else.
	Settle func() bool
	// Progress counts turns of the loop, and the pieces of a turn that can be long.
	Progress *atomic.Int64

	key     chance.Key
	start   time.Time
	virtual bool

	queue    taskQueue
	sequence int64
	workers  workers

	mutex   sync.Mutex
	inbox   []post
	stopped bool
	err     error
	wake    chan struct{}
}

type post struct {
	// key is made from lateKey, if there is one, only when it is needed.
	key     string
	lateKey func() string
	order   chance.Key
	run     func()
}

// New returns a scheduler whose time begins now. If virtual, it must be made and
// run in a synctest bubble. Otherwise it follows the real clock and orders only
// its own tasks.
func New(key chance.Key, virtual bool) *Scheduler {
	s := &Scheduler{
		Settle:   func() bool { return false },
		Progress: new(atomic.Int64),
		key:      key,
		start:    time.Now(),
		virtual:  virtual,
		wake:     make(chan struct{}, 1),
	}
	s.workers.fail = s.Stop
	return s
}

// Virtual reports whether the scheduler runs in a bubble.
func (s *Scheduler) Virtual() bool { return s.virtual }

// Now returns the time since the start.
func (s *Scheduler) Now() time.Duration {
	if s.virtual {
		// A bubble's clock has no monotonic reading, without which Since is slow.
		return time.Duration(time.Now().UnixNano() - s.start.UnixNano())
	}
	return time.Since(s.start)
}

// After schedules a task. Tasks for one moment run in the order given.
func (s *Scheduler) After(d time.Duration, run func()) { s.At(s.Now()+max(d, 0), run) }

// At schedules a task for a time since the start.
func (s *Scheduler) At(at time.Duration, run func()) {
	if at < 0 {
		return // so far off that the sum overflowed
	}
	s.sequence++
	s.queue.add(task{at: at, sequence: s.sequence, run: run})
}

// Post hands a task over from any goroutine, and does not block. Goroutines that
// post between the same two tasks do so in no fixed order, so their tasks are
// ordered by seed and key. The key must say what the task is, and who asks.
func (s *Scheduler) Post(key string, run func()) { s.post(post{key: key, run: run}) }

// PostLate is Post for a key that costs something. Most tasks come alone, and need none.
func (s *Scheduler) PostLate(key func() string, run func()) { s.post(post{lateKey: key, run: run}) }

func (s *Scheduler) post(p post) {
	s.mutex.Lock()
	s.inbox = append(s.inbox, p)
	s.mutex.Unlock()
	s.Wake()
}

// Wake makes the scheduler call Settle soon.
func (s *Scheduler) Wake() {
	select {
	case s.wake <- struct{}{}:
	default:
	}
}

// Stop ends Run before its next task. The first error is kept; it may be nil.
func (s *Scheduler) Stop(err error) {
	s.mutex.Lock()
	s.stopped = true
	s.err = cmp.Or(s.err, err)
	s.mutex.Unlock()
	s.Wake()
}

// Run runs the tasks up to and including those at until, or until Stop. It may
// be called again.
func (s *Scheduler) Run(until time.Duration) error {
	timer := time.NewTimer(longestSleep)
	timer.Stop()
	for {
		s.quiesce()
		if stopped, err := s.takeStop(); stopped {
			return err
		}
		if s.Settle() {
			continue
		}
		s.readInbox()
		now, next := s.Now(), until
		if len(s.queue) > 0 && s.queue[0].at <= until {
			if next = s.queue[0].at; next <= now {
				s.workers.run(s.queue.take().run)
				if s.virtual && s.Now() != now {
					s.Stop(ErrTaskBlocked)
				}
				continue
			}
		}
		if now >= until {
			return nil
		}
		timer.Reset(min(next-now, longestSleep))
		select {
		case <-timer.C:
		case <-s.wake:
			timer.Stop()
		}
	}
}

func (s *Scheduler) quiesce() {
	if s.virtual {
		synctest.Wait()
	}
	s.Progress.Add(1)
	select {
	case <-s.wake:
	default:
	}
}

func (s *Scheduler) takeStop() (bool, error) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	stopped, err := s.stopped, s.err
	s.stopped, s.err = false, nil
	return stopped, err
}

func (s *Scheduler) readInbox() {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	posts := s.inbox
	if len(posts) == 0 {
		return
	}
	now := s.Now()
	if s.virtual && len(posts) > 1 {
		moment := s.key.Int(int64(now))
		for i := range posts {
			if posts[i].lateKey != nil {
				posts[i].key = posts[i].lateKey()
			}
			posts[i].order = moment.With(posts[i].key)
		}
		slices.SortStableFunc(posts, func(a, b post) int {
			return cmp.Or(cmp.Compare(a.order, b.order), strings.Compare(a.key, b.key))
		})
	}
	for _, p := range posts {
		s.At(now, p.run)
	}
	clear(posts)
	s.inbox = posts[:0]
}
