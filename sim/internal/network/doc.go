// Package network owns how the processes of a run reach the cluster and the world
// outside: which host answers to a name, who is still alive to call, how long a call
// takes, and what the faults do to it. It knows nothing of what a request means.
//
// # The way of a call
//
// One life of a process is a [Peer]. The API server and each service are a [Host], which
// turns a request into an [Exchange] and has the peer send it. [Peer.Send] blocks the
// caller's goroutine while the call takes three steps, each a task of the kernel:
//
//  1. The call departs. Its latency is drawn, and latency faults add to it.
//  2. After half of that time it arrives. A fault may refuse it or crash its caller.
//     Otherwise the host serves it, and a fault may then lose the reply or crash the
//     caller. The call goes into the trace here.
//  3. After the other half, the caller's goroutine wakes.
//
// An update that is sent at 0s and takes 10ms is therefore stored at 5ms. Its watch event
// can reach a cache before the reply comes. A caller that gives up at 4ms has changed
// nothing, and one that gives up at 6ms has changed the object without knowing it.
//
// Each latency is drawn from what the call is and how many like it came before. One more
// request leaves the latencies of all others as they were, so two versions of a
// controller can be compared seed by seed.
//
// # Faults
//
// A [FaultSpec] is a fault as the scenario states it, and a [Fault] is one that a step has
// armed. A run fails if one of its faults never fired, since it has then not tested what
// it claims. A fault must therefore count a call only where it has had its effect. If a
// write is refused with a conflict, for example, it has no reply worth losing, and a
// lostReply fault waits for the next write. Latencies add up, but a call ends in only
// one way: the fault that was armed first decides it.
//
// # Killing a peer
//
// Go cannot end a goroutine from outside, so the goroutines of a killed manager live on.
// [Peer.Kill] ends their contexts and makes sure that nothing they try has an effect. Their
// calls fail with [ErrKilled], and their tasks are dropped. This holds even for a client
// that a package-level variable shares with the next manager, because a goroutine is
// known by the peer from which it descends.
//
// # Files
//
//	network.go           hosts and their names
//	peer.go, owner.go    peers, and whose goroutine is calling
//	call.go              the three steps of a call
//	faults.go            the armed faults, and which calls they match
//	faults_call.go       what they do at each step
//	faults_read.go       a fault's keys in a scenario
//	faults_effects.go    the table of effects
//	faults_overtaken.go  the effect that makes two writes swap places
//	outage.go            the effect that also strikes discovery and open watches
//	socket.go            TCP connections, which carry real bytes between programs
//
// The transcripts in testdata show calls and faults, case by case.
package network
