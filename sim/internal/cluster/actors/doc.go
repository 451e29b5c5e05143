// Package actors owns the cluster's own controllers: small models of the garbage
// collector, the scheduler, the kubelet, the workload controllers and others. An API
// server alone only stores objects. The actors are why a Deployment gets Pods, and why
// those Pods become ready.
//
// # How an actor works
//
// An actor is built like a real controller, but has no goroutine and no watch.
// [Actors.Observe] is given each change to the store, in order, and keeps typed copies of
// the objects that actors follow. An actor reacts by putting a name into its queue. After a
// seeded delay, a task of the kernel syncs that name once for all the changes until then.
// The sync writes through the API server, so it meets validation and the user's webhooks
// as a real controller would. If it fails, it is tried again with back-off.
//
// Suppose that a controller creates a Deployment. The Deployment actor creates a
// ReplicaSet, and that change wakes the ReplicaSet actor, which creates the Pods. The scheduler
// binds each Pod to a node, and the kubelet reports it as running and then as ready. The
// counts travel back through the status of the ReplicaSet to that of the Deployment.
// Each of these is a write at a moment of its own, so the controller under test sees the
// states in between too.
//
// # What an actor must keep to
//
//   - It only reads while it observes, because the request that made the change is still
//     being served. It writes from a later task.
//   - It does not poll. It acts on a change, or on an alarm for a moment that it has worked
//     out, so a cluster that has nothing for it costs nothing.
//   - It takes no order from a Go map, and draws each delay by the object that it is for.
//   - It stops the run, by name, at anything that the real controller would act on and the
//     model would not. Ignoring such a field could let a broken controller pass.
//
// # Files
//
// Most files are one actor, or a part of one, under the name of what it looks after. The
// files that begin with sandbox are the kubelet's work for pods that run programs. These
// are what the actors share:
//
//	actors.go     the list of actors
//	settings.go   their names and default delays
//	informers.go  who hears of which changes
//	store.go      the typed copies and their indexes
//	queue.go      delays, alarms and retries
//	client.go     requests to the API server
//	pace.go       the rate limits of the real controllers' clients
//	omissions.go  objects that a real cluster makes and no actor does
//	real.go       what is left to do when Kubernetes' own controllers take over
package actors
