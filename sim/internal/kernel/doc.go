// Package kernel owns the time, the order and the chance of a run. It is a
// discrete-event simulator that knows nothing of Kubernetes.
//
// A run lives in a testing/synctest bubble, where the clock jumps to the next timer
// once every goroutine is blocked. That makes time virtual, but not the run
// repeatable: goroutines that wake together still race. So all of the simulator's
// state belongs to tasks, which the [Kernel] runs one at a time. Between two tasks
// it waits until every other goroutine is blocked, so whatever a task wakes has
// finished reacting before the next begins.
//
// A task schedules another with At or After. Any other goroutine, such as one of the
// controller's, hands work over with Post. Those that post between the same two
// tasks did so in no fixed order, and are ordered by the seed and a key that says
// what they ask. A task must not block; Await suspends it while a goroutine does.
//
// What happens is told to the [Stream], which numbers and hashes the events, writes
// the trace, and stops a run that has run away.
package kernel
