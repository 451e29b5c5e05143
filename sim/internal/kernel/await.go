package kernel

import (
	"fmt"
	"iter"
	"runtime/debug"
)

// Await lets a task wait for code that may block, such as a user's webhook. That
// code runs on a goroutine of its own, and other tasks run until it returns. The
// key is as for Post.
func (k *Kernel) Await(key string, blocking func()) {
	waiting := k.workers.current
	go func() {
		defer k.Post(key, func() { k.workers.resume(waiting) })
		blocking()
	}()
	if !waiting.yield(false) {
		panic(abandoned{})
	}
}

// OnClose has Close call f.
func (k *Kernel) OnClose(f func()) { k.closers = append(k.closers, f) }

// Close ends what is left of a run, and the tasks that are still waiting.
func (k *Kernel) Close() {
	for _, f := range k.closers {
		f()
	}
	for _, w := range k.workers.all {
		w.stop()
	}
}

// abandoned unwinds a task that was waiting when the kernel closed.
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

// Serial runs jobs one after another, although one may be suspended in Await when
// the task of the next begins.
type Serial struct {
	jobs []func()
	busy bool
}

// Do runs job now, or as soon as those before it have finished.
func (s *Serial) Do(job func()) {
	if s.jobs = append(s.jobs, job); s.busy {
		return
	}
	for s.busy = true; len(s.jobs) > 0; {
		job, s.jobs = s.jobs[0], s.jobs[1:]
		job()
	}
	s.busy = false
}
