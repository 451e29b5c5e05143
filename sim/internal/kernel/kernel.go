package kernel

import (
	"cmp"
	"errors"
	"fmt"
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

// Kernel runs tasks in the order of their times. Post, Now, Wake, Stop, StopOn and
// Unmodelled are for any goroutine; the other methods are for tasks alone.
type Kernel struct {
	// Seed is the root of all chance in the run.
	Seed chance.Key
	// Backend names the real cluster that the run is on, if it is on one.
	Backend string
	// Settle runs before each task, and again for as long as it reports that it
	// did something. It is for work that takes no time and comes before all else.
	Settle func() bool
	// Progress counts turns of the loop, and the pieces of a turn that can be long.
	Progress *atomic.Int64

	// abandoned says that nobody waits for the run any more.
	abandoned func() bool
	closers   []func()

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

// New returns a kernel whose time begins now. If virtual, it must be made and run
// in a synctest bubble. Otherwise it follows the real clock and orders only its own tasks.
func New(seed int64, virtual bool) *Kernel {
	k := &Kernel{
		Seed:      chance.Seed(seed),
		Settle:    func() bool { return false },
		Progress:  new(atomic.Int64),
		abandoned: func() bool { return false },
		start:     time.Now(),
		virtual:   virtual,
		wake:      make(chan struct{}, 1),
	}
	k.workers.fail = k.Stop
	return k
}

// Virtual reports whether the kernel runs in a bubble.
func (k *Kernel) Virtual() bool { return k.virtual }

// Now returns the time since the start.
func (k *Kernel) Now() time.Duration {
	if k.virtual {
		// A bubble's clock has no monotonic reading, without which Since is slow.
		return time.Duration(time.Now().UnixNano() - k.start.UnixNano())
	}
	return time.Since(k.start)
}

// After schedules a task. Tasks for one moment run in the order given.
func (k *Kernel) After(d time.Duration, run func()) { k.At(k.Now()+max(d, 0), run) }

// At schedules a task for a time since the start.
func (k *Kernel) At(at time.Duration, run func()) {
	if at < 0 {
		return // so far off that the sum overflowed
	}
	k.sequence++
	k.queue.add(task{at: at, sequence: k.sequence, run: run})
}

// Post hands a task over from any goroutine, and does not block. Goroutines that
// post between the same two tasks do so in no fixed order, so their tasks are
// ordered by seed and key. The key must say what the task is, and who asks.
func (k *Kernel) Post(key string, run func()) { k.post(post{key: key, run: run}) }

// PostLate is Post for a key that costs something. Most tasks come alone, and need none.
func (k *Kernel) PostLate(key func() string, run func()) { k.post(post{lateKey: key, run: run}) }

func (k *Kernel) post(p post) {
	k.mutex.Lock()
	k.inbox = append(k.inbox, p)
	k.mutex.Unlock()
	k.Wake()
}

// Wake makes the kernel call Settle soon.
func (k *Kernel) Wake() {
	select {
	case k.wake <- struct{}{}:
	default:
	}
}

// Stop ends Run before its next task. The first error is kept; it may be nil.
func (k *Kernel) Stop(err error) {
	k.mutex.Lock()
	k.stopped = true
	k.err = cmp.Or(k.err, err)
	k.mutex.Unlock()
	k.Wake()
}

// StopOn is Stop if there is an error.
func (k *Kernel) StopOn(err error) {
	if err != nil {
		k.Stop(err)
	}
}

// Unmodelled stops the run at something that it cannot simulate, and returns why.
func (k *Kernel) Unmodelled(what string) error {
	err := errors.New("not modelled: " + what)
	if k.Backend != "" {
		err = fmt.Errorf("the %s backend cannot do this: %s", k.Backend, what)
	}
	k.Stop(err)
	return err
}

// Run runs the tasks up to and including those at until, or until Stop. It may
// be called again.
func (k *Kernel) Run(until time.Duration) error {
	timer := time.NewTimer(longestSleep)
	timer.Stop()
	for {
		k.quiesce()
		if stopped, err := k.takeStop(); stopped {
			return err
		}
		if k.abandoned() {
			return errAbandoned
		}
		if k.Settle() {
			continue
		}
		k.readInbox()
		now, next := k.Now(), until
		if len(k.queue) > 0 && k.queue[0].at <= until {
			if next = k.queue[0].at; next <= now {
				k.workers.run(k.queue.take().run)
				if k.virtual && k.Now() != now {
					k.Stop(ErrTaskBlocked)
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
		case <-k.wake:
			timer.Stop()
		}
	}
}

func (k *Kernel) quiesce() {
	if k.virtual {
		synctest.Wait()
	}
	k.Progress.Add(1)
	select {
	case <-k.wake:
	default:
	}
}

func (k *Kernel) takeStop() (bool, error) {
	k.mutex.Lock()
	defer k.mutex.Unlock()
	stopped, err := k.stopped, k.err
	k.stopped, k.err = false, nil
	return stopped, err
}

func (k *Kernel) readInbox() {
	k.mutex.Lock()
	defer k.mutex.Unlock()
	posts := k.inbox
	if len(posts) == 0 {
		return
	}
	now := k.Now()
	if k.virtual && len(posts) > 1 {
		moment := k.Seed.With("order").Int(int64(now))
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
		k.At(now, p.run)
	}
	clear(posts)
	k.inbox = posts[:0]
}
