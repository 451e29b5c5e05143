package kernel

import (
	"container/heap"
	"time"
)

type task struct {
	at       time.Duration
	sequence int64
	run      func()
}

// taskQueue is a heap with the earliest task first.
type taskQueue []task

// add and take go around heap.Push and heap.Pop, which would put each task into an interface.
func (q *taskQueue) add(t task) {
	*q = append(*q, t)
	heap.Fix(q, len(*q)-1)
}

func (q *taskQueue) take() task {
	first, last := (*q)[0], len(*q)-1
	(*q)[0], (*q)[last] = (*q)[last], task{}
	if *q = (*q)[:last]; last > 0 {
		heap.Fix(q, 0)
	}
	return first
}

func (q taskQueue) Len() int      { return len(q) }
func (q taskQueue) Swap(i, j int) { q[i], q[j] = q[j], q[i] }
func (*taskQueue) Push(any)       { panic("use add") }
func (*taskQueue) Pop() any       { panic("use take") }

func (q taskQueue) Less(i, j int) bool {
	if q[i].at != q[j].at {
		return q[i].at < q[j].at
	}
	return q[i].sequence < q[j].sequence
}
