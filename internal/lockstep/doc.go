// Package lockstep runs a program, which package gobuild has built, as a process
// that takes turns with the simulator. Only the simulator moves time.
//
// # Turns
//
// Start runs the program until all its goroutines are blocked. Each Step then
// gives it the time and some messages, and again waits until all are blocked.
// The Turn that comes back has what it said meanwhile, in order, and the time of
// its next timer. The simulator steps it at that time, or sooner if it has
// something to deliver. So the process is idle between steps, and what it does
// follows from its Spec and its steps alone.
//
// Under the hood a step is one frame each way over a pair of pipes (package
// wire). At the other end is package bridge, which is linked into the program.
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
// Callers may be inside a testing/synctest bubble. Nothing here starts a
// goroutine or uses the clock of package time, and every wait is a system call,
// so no virtual time passes in a call.
package lockstep
