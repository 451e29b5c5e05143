// Package lockstep runs a program, which package gobuild has built, as a process
// that takes turns with the simulator. Only the simulator moves time.
//
// # The problem
//
// A controller that is linked into the simulator shares its testing/synctest bubble, and so its
// virtual clock. An operator's own binary cannot do that. It has its own main function, its own
// versions of libraries and its own global variables, and a crash must really end it. So it needs
// a process of its own. But a bubble does not reach across processes, and the simulator may move
// the clock only when it knows that nobody has anything left to do at the present moment.
//
// The answer is to give the program a bubble of its own, whose clock never moves by itself. The
// program says when it has come to rest and when it next wants to run, and the simulator tells
// it what time it is. The two never work at the same time.
//
// The program's source is not changed for this. It is compiled against a patched standard library
// (package overlay), and package bridge is linked into it. The bridge starts main in the bubble,
// stands in for the operating system, and is the other end of the protocol that is described here.
//
// # Turns
//
// [Start] runs the program until all its goroutines are blocked. Each [Process.Step] then
// gives it the time and some messages. The bridge runs the timers that are due, in their order, and
// delivers the messages. Then it waits until all goroutines are blocked again. The [Turn] that comes
// back has what the program said meanwhile, in order, and the time of its next timer. The simulator
// steps it at that time, or sooner if it has something to deliver. Package process/program does that
// from a task of the kernel.
//
// A step is one frame each way over a pair of pipes, which package wire encodes.
//
// # An example
//
// A program reads an object, which takes the simulated network 4ms, and then sleeps for a minute.
// Its request has a timeout of 30s.
//
//	time      the simulator gives  the program answers
//	0s        Start                Request 1; the next timer is at 30s
//	4ms       Response 1           nothing; the next timer is at 1m0.004s
//	1m0.004s  only the time        whatever it does after its sleep
//
// Between those steps the process waits on its pipe and costs nothing. Had a fault held the
// response back, the second step would have come at 30s with no message. The timeout would
// have fired, and the program would have answered with Cancel 1.
//
// # Why a run repeats
//
// What a program does follows from its [Spec] and its steps alone, for these reasons:
//
//   - Its clock is the one that the steps give it, and never goes back. Computing takes no time.
//   - A turn ends only when every goroutine is blocked, so no work spills over into the next one,
//     however slow the machine is.
//   - Its goroutines run one at a time. Each runs until it blocks, in the order in which they became
//     ready. The patched runtime draws the order of maps, the choices of select and all random
//     numbers from Spec.Seed.
//   - Each of its system calls comes to the bridge, which answers it from the messages and the
//     program's own files, passes it on if it is harmless, or refuses it.
//   - Between two steps the simulator may ask a question, such as [Process.Gather] for the metrics.
//     That moves no clock and uses up none of the program's draws, so looking does not change the run.
//
// docs/programs.md lists the few things that can still differ between two runs.
//
// # Messages
//
// The program numbers its requests, look-ups, connections and listeners from 1,
// in one series. The simulator numbers the connections that it brings from -1
// down. Either side ignores a message for an ID that it has finished with.
//
// HTTP to a host in Spec.Direct needs no connection:
//
//	Request   from  ID, Method, URL (absolute), Header, Body
//	Response  to    ID, Status, Header, Body; with More, Data and Close follow.
//	                Status 0 is a failed round trip: Error, and perhaps Timeout.
//	Cancel    from  ID: it has given up, or closed the body before its end
//
// Everything else is TCP, its own loopback included:
//
//	Lookup     from  ID, Address (a name)
//	Resolved   to    ID, and Addresses or Error
//	Dial       from  ID, Address ("host:port", where the host may be a name)
//	Connected  to    ID, and Address (the peer's "ip:port") or Error
//	Listen     from  ID, Address ("ip:port"; 0.0.0.0 is every address); no answer
//	Accept     to    ID (new), Listener, Address (the peer's "ip:port")
//	Data       both  ID, Body. A write never waits.
//	Close      both  ID: that side will write no more, or gives up a Dial or a
//	                 Listen. With Error it is a reset, which ends both directions,
//	                 and which the program sends if Data comes after it has closed.
//
// An Error that ends in the usual words for a failure, such as "connection
// refused", "connection reset by peer" or "no such host", is that failure to
// errors.Is and errors.As in the program.
//
// The rest stand alone:
//
//	Signal        to    Signal. Without a handler it has its usual effect.
//	FilesChanged  to    files under Spec.Mounts have changed, and watchers may look
//	Probe         to    enqueue each request that was ever reconciled, unless it
//	                    is being reconciled or has a timer running
//	Observed      from  Event: an enqueue, a reconcile's start or end, or a panic
//
// # Endings
//
// A program that exits, panics or dies of a signal has a last Turn, with Exit.
// An error is different: the run cannot go on, because the program did something
// that is not modelled, or spins, blocks for real or eats memory. It names the
// cause, with the stack. Either way the process is gone, and it also ends when
// the simulator's does.
//
// A turn that never ends would hang the run, so a watchdog looks at the process from
// outside. It counts processor time and the time in which no thread wants to run, but not
// the wait for a processor, so a busy machine does not set it off.
//
// Callers may be inside a testing/synctest bubble. Nothing here starts a
// goroutine or uses the clock of package time, and every wait is a system call,
// so no virtual time passes in a call.
//
// # Files
//
//	types.go           Spec, Turn and the messages
//	process.go         Start, Step and Kill
//	questions.go       what can be asked between two steps
//	child_linux.go     the process and its pipes
//	core_linux.go      keeping a run and its programs on one core
//	watchdog_linux.go  the limits of a turn
//	source.go          the source of bridge and wire, for package gobuild
//	bridge/loop.go     the program's side of a turn, and the place to start reading there
package lockstep
