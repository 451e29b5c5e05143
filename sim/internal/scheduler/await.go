package scheduler

import (
	"fmt"
	"iter"
	"runtime/debug"
)

// Await lets a task wait for code that may block, such as a user's webhook. That
// code runs on a goroutine of its own, and other tasks run until it returns. The
// key is as for Post.
func (s *Scheduler) Await(key string, blocking func()) {
	waiting := s.workers.current
	go func() {
		defer s.Post(key, func() { s.workers.resume(waiting) })
		blocking()
	}()
	if !waiting.yield(false) {
		panic(abandoned{})
	}
}

// Close ends the tasks that are still waiting.
func (s *Scheduler) Close() {
	for _, w := range s.workers.all {
		w.stop()
	}
}

// abandoned unwinds a task that was waiting when the scheduler closed.
type abandoned struct{}

// workers runs each task on a coroutine, so that it can be suspended in Await.
type workers struct {
	all, idle []*worker
	current   *worker
	// fail takes a task's panic.
	fail func(error)
}

type worker struct {
	task func()
	// yield's argument, and next's result, say whether the task has finished.
	yield func(bool) bool
	next  func() (bool, bool)
	stop  func()
}

func (p *workers) run(task func()) {
	var w *worker
	if last := len(p.idle) - 1; last >= 0 {
		w, p.idle = p.idle[last], p.idle[:last]
	} else {
		w = p.add()
	}
	w.task = task
	p.resume(w)
}

func (p *workers) resume(w *worker) {
	outer := p.current
	p.current = w
	if finished, _ := w.next(); finished {
		w.task = nil
		p.idle = append(p.idle, w)
	}
	p.current = outer
}

func (p *workers) add() *worker {
	w := &worker{}
	w.next, w.stop = iter.Pull(func(yield func(bool) bool) {
		defer func() {
			if value := recover(); value != nil && value != (abandoned{}) {
				p.fail(fmt.Errorf("panic: %v\n\n%s", value, debug.Stack()))
			}
		}()
		w.yield = yield
		for more := true; more; more = yield(true) {
			w.task()
		}
	})
	p.all = append(p.all, w)
	return w
}
