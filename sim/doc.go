// Package sim runs unmodified controller-runtime reconcilers against a scenario,
// on a virtual clock and a simulated API server. An hour of a controller's life,
// with its outages, crashes and back-off, passes in a fraction of a second and
// repeats exactly.
//
// # A first run
//
// A [System] describes the controller. Its Setup does what the main function does
// once it has a manager:
//
//	system := sim.System{
//		Name: "widgets",
//		Setup: func(ctx context.Context, mgr manager.Manager, env *sim.Env) error {
//			return (&WidgetReconciler{Client: mgr.GetClient()}).SetupWithManager(mgr)
//		},
//	}
//
// A [Scenario] is a YAML file. It says what happens to the cluster and when, what
// to measure, and what must hold. This one kills the manager just after its
// first write, and expects the widget to become ready all the same:
//
//	apiVersion: ctrlsim.dev/v1alpha1
//	kind: Scenario
//	name: crash
//	duration: 1h
//	timeline:
//	  - {at: 0s, apply: {apiVersion: v1, kind: ConfigMap, metadata: {name: w}}}
//	  - {at: 0s, fault: {crash: after, times: 1}}
//	measures:
//	  ready: {count: {kind: ConfigMap, where: has(self.data)}}
//	converged: ready == 1
//
// [Load] reads the file, and [Run] plays it against the system and returns a [Result].
//
// # Results and errors
//
// A check that fails is part of the Result, with the objects and the writes that
// made it fail. An error means that there is no verdict. It matches [ErrBadInput]
// if the scenario, an option or the System's files are at fault. Any other error
// says that the simulator could not finish, for example because the controller
// asked for something that is not modelled. The simulator stops there and does
// not guess, because a guess could let a broken controller pass.
//
// # Time and chance
//
// The manager, its caches, its work queues and the reconcilers are the real ones.
// They see virtual time through package time: whenever all of them wait, the clock
// jumps to the next timer. A seed decides every latency, and the order of things
// that happen at the same moment. One scenario, variant and seed therefore give
// the same Result, provided that the controller's own code leaves nothing to
// chance. Another seed ([WithSeed]) tries another order.
//
// # The world outside the cluster
//
// A run reaches no real host. Setup gets an [Env], through which the controller's
// clients meet the latency, rate limits and faults that the scenario gives to a
// service. A fake behind one of your own interfaces calls [Env.Call]. A real SDK
// takes [Env.HTTPClient], and a [Service] that you write answers its requests.
//
// # Where to go next
//
// Most users do not call Run themselves. Package simtest makes a subtest of each
// scenario, and package cmd/ctrlsim/app gives a System the whole command line.
// Package bench compares and gates Results, and package reports writes them out.
// The folder docs of the repository has the tutorial and the scenario format.
package sim
