// Package judge owns the verdict on a run. It changes nothing in the run, and it
// knows the run by its event stream: what was stored, called and reconciled. Beside that
// it reads only what [Sources] offers, such as the state of a service's model. The same
// events therefore give the same verdict, and a test needs no cluster to get one.
//
// # Measures, conditions and findings
//
// A measure is a number that follows the run, such as the count of ready Pods. Package
// measure keeps each one up to date from the changes, and never scans the store.
//
// A condition is a CEL expression over measures that is followed through the run. There
// are four uses for one. An invariant fails at the first moment at which it is false.
// The condition `converged` must become true and stay true. The `when` of a step makes that
// step due, and the timeline collects it from [Judge.Due]. The two sides of a
// within(D, P, Q) set a deadline and meet it.
//
// An expectation is judged once, at the end, and may ask about the past of a measure, such
// as its peak. A measure keeps its history only if some expectation asks for it.
//
// A finding is a problem that no check asked about, such as a hot loop or two controllers
// that fight over a field. The detectors in package detect look for those.
//
// # The life of a Judge
//
// [New] compiles every expression, so that a mistake in one is found before the run.
// [Judge.Observe] then takes each event. Checks count from [Judge.Begin], when the steps at 0s
// are in, because a cluster that is half set up need not keep any invariant. [Judge.End]
// closes the measures when the scenario's time is up. The engine adds what only it can
// see with [Judge.Fail] and [Judge.Report], and [Judge.Finish] gives the [Verdict].
//
// # No moment is missed
//
// A judge that looked once a second would miss a breach that lasts a millisecond. This
// one gives the answer that judging at every nanosecond would give, at a small part of
// the cost. That works because only two things can change a condition.
//
// The first is a change in one of its measures. Each measure has a version that rises with
// each change, and after an event the judge evaluates just the conditions whose measures
// have a new version. A breach is seen even if the next event mends it in the same instant.
//
// The second is time, if the condition reads `now` or a wait that is still growing. Along
// with its answer, package expr then says for how long the answer must stay the same, and
// the judge sets an alarm for that moment. Before it takes an event, it goes through
// every alarm that lies before the event. [Judge.NextWake] asks the engine for a call at the
// next alarm, but only so that a waiting step runs on time. No check depends on that call.
//
// # An example
//
//	measures:
//	  start: {wait: {kind: Pod, until: has(self.status.phase)}}
//	invariants:
//	  prompt: start <= duration('5m')
//
// A Pod is created at 10m. The measure changes, so the invariant is evaluated. It holds,
// and will hold for five minutes more, so an alarm is set for one nanosecond after 15m.
// The next event is at 20m, and gives the Pod its phase. The judge first goes back to
// the alarm, where the invariant is false. It records the failure at that time, with
// the Pod as it was then, and only afterwards shows the event to the measures.
//
// # What must not pass
//
// The worst thing that the judge can do is to pass a run that has tested nothing. Several
// rules exist only to prevent that:
//
//   - A mistyped namespace, label key or operation would make a measure count zero. Each
//     such name must occur in the run, unless it is marked as optional.
//   - A figure that cannot be seen in a program would read as zero, so a check on it is refused.
//   - A condition that flaps may happen to be true at the end. If it has turned false twice with no
//     step to cause that, it must hold for more than twice as long as it did before.
//   - A deadline that was never set, or is still open at the end, has no value. A check
//     that needs a value which does not exist fails.
//   - An error in an expression is never read as false. It stops the run.
//   - A step whose `when` never held fails the run, unless it is optional.
//   - A variant that lists checks under `fails` passes only if exactly those fail. That is
//     how a scenario shows that it can catch a flawed design.
//
// # The story of a failure
//
// A failed [Check] says which part of its expression failed, which objects are behind the
// measures in that part, which fields decided it, and who wrote those fields. The judge does
// not keep the whole stream for this. It keeps the last few hundred events, and a ledger
// with the last writes to a bounded number of objects. The story is put together at the
// moment of the failure, and has no influence on whether a check passes.
//
// # Files
//
//	judge.go      the Judge, and the way of an event through it
//	condition.go  versions and alarms
//	invariant.go  invariants
//	converged.go  convergence and recovery
//	flips.go      the rule for a condition that flaps
//	within.go     deadlines
//	expect.go     expectations
//	trigger.go    the steps and reactions that are due
//	names.go      names that match nothing
//	verdict.go    the Verdict
//	story.go      the values and events of a failure
//	suspects.go   its parts and objects, with subject.go and ledger.go
//
// The transcripts in testdata show verdicts and stories, case by case.
package judge
