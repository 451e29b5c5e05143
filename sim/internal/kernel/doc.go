// Package kernel owns the time, the order and the chance of a run. It is a
// discrete-event simulator, and it knows nothing of Kubernetes.
//
// # The problem
//
// A textbook simulator keeps a queue of things to do, sorted by time. It takes the
// first, sets the clock to its time, and does it. Such a simulator repeats exactly,
// because only one thing ever happens at once.
//
// A controller is not written that way. It has dozens of goroutines that sleep, set
// timers and wait for replies, and it must run unmodified. Go's testing/synctest
// solves half of the problem. Inside its bubble the clock stands still while any
// goroutine can run, and jumps to the next timer once all of them are blocked. That
// makes time virtual, but it does not make a run repeat. Two workers that wake at the
// same moment still race to the API server, and the loser gets the conflict.
//
// The kernel solves the other half. The controller's goroutines may race as they
// like, but nothing that they do reaches the simulated world except through one queue.
//
// # Tasks
//
// A task is a function with a time. All state of the simulator, such as the stored
// objects, the faults and the measures, belongs to tasks, and the [Kernel] runs one task
// at a time. That is what a comment means when it says that a method "is for
// tasks": it needs no lock, and no other goroutine may call it.
//
// A task schedules another with [Kernel.At] or [Kernel.After]. Any other goroutine hands
// work over with [Kernel.Post], and usually blocks until that task wakes it.
// [Kernel.Run] repeats these steps:
//
//  1. It waits until every other goroutine in the bubble is blocked.
//  2. It returns if someone has called [Kernel.Stop].
//  3. It calls Settle, which does work that must come before any task. If there was
//     such work, it begins again.
//  4. It sorts what has been posted, and queues that for the present moment.
//  5. It runs the earliest task if that is due. Otherwise it sleeps until then, which
//     lets the clock jump. A timer of the controller's may come first, and a post
//     then ends the sleep.
//
// # Why a run repeats
//
// Whatever a task wakes has finished reacting before the next task begins, because of
// step 1. So the set of posts that the kernel finds does not depend on how fast
// any goroutine was.
//
// The order in which those posts arrived does depend on that, so the kernel ignores it.
// Each post has a key that says who asks for what. Posts are sorted by a hash of the
// seed, the moment and the key. Another seed gives another order, which is how seeds
// find races. Two posts with the same key keep the order of their arrival, so a key
// must tell apart any two posts whose order matters.
//
// Tasks for the same moment run in the order in which they were scheduled. Only tasks
// schedule tasks, so that order repeats too.
//
// There is no shared random generator, whose every draw would shift all later ones.
// A part derives a key from the kernel's Seed and from the purpose of the draw, as
// package chance describes.
//
// # An example
//
// Two workers wake from their back-off at 10s, and each updates the same object, which takes 4ms.
//
//	10s      Both goroutines run, in any order. Each posts its call and blocks.
//	10s      All is still. The kernel sorts the two posts, and the seed puts b first.
//	10s      The task for b schedules its arrival, and then the task for a does.
//	10.002s  The update of b arrives and is stored. Then that of a meets a conflict.
//	10.004s  A task wakes worker b, which runs until it blocks again.
//	10.004s  Only then does the next task wake worker a.
//
// # Tasks that must wait
//
// A task takes no virtual time. If the clock moves while one runs, the run stops with
// [ErrTaskBlocked]. Yet the API server must be able to call a user's webhook, which may
// sleep or make calls of its own. For that, each task runs on a coroutine.
// [Kernel.Await] starts the blocking code on a goroutine and suspends the task, and
// other tasks run until a post resumes it. Anything may have changed by then. [Serial]
// keeps jobs in order where they must not overlap in that way.
//
// # The event stream
//
// Every part tells the [Stream] what has happened. The stream numbers each event, adds it
// to a hash, writes it to the trace if there is one, and shows it to the judge. Two runs
// are the same if their hashes are. Logs, samples and other events that only describe
// the run are not hashed, so asking for a trace does not change the hash.
//
// # Runs that would never end
//
// A loop that makes events without taking virtual time is stopped by the stream, which
// limits the events in one millisecond and in the whole run. A goroutine that computes
// for ever, or that waits for a mutex or a real socket, does not count as blocked, so
// step 1 would never finish. A watchdog outside the bubble notices on the real clock
// that the loop has stopped turning, and ends the run with the stacks that show why.
//
// [InRealTime] runs the same loop with no bubble, for a run against a real API server. It
// still runs one task at a time, but such a run does not repeat.
//
// # Files
//
//	kernel.go    the loop, and scheduling, posting and stopping
//	queue.go     the heap of tasks
//	await.go     the coroutines behind Await
//	bubble.go    the start and the end of a run, in virtual or in real time
//	stream.go    the event stream and its limits
//	watchdog.go  the diagnosis of a clock that stands still
//
// The transcripts in testdata/order.txt show the rules of order, case by case. Package
// kerneltest gives the tests of other parts a kernel to run on.
package kernel
