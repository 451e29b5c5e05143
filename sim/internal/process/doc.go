// Package process owns the life of the controller under test: its start, its exit,
// its killing, and the back-off before it runs again.
//
// # Processes and slots
//
// A [Process] is one life of the controller, and has two implementations. Package replica
// runs a sim.System inside the simulator's own process, and package program runs a binary
// in a process of its own. The code here does not ask which it has.
//
// A [Supervisor] looks after the processes of the System, or of one program. It has a slot
// for each replica, which is like a Pod: it keeps its name, such as manager-0, while one
// process follows another in it. Each life joins the network as a new peer, so what is
// left of a killed process cannot act for its successor.
//
// Outside the cluster, the supervisor starts the next process itself. Suppose that a
// manager exits with an error at 1m, and again at 2m. The first exit is reported as a
// finding, and a new manager starts at once. After the second it waits 10s, and after each
// further exit twice as long, as a kubelet would. Ten minutes of running wipe the count.
// A crash that the scenario asks for is not counted, and lasts as long as the scenario says.
//
// In a pod, the simulated kubelet decides when a container starts and stops. [Supervisors]
// is its container runtime (package cri), and tells it how each process ended.
//
// # Was anything tested?
//
// Invariants hold all too easily for a controller that is not running. So at the end of a
// run, [Supervisors.Idle] says whether the System and each program had a process at work,
// and whether any was in a crash loop. Its answer becomes the check manager-runs.
//
// A controller can also be up and stuck. [BlockedAt] picks the reconciles that had been in
// progress for suspiciously long at the end. They get some [Overtime], and one that still
// does not return fails the run.
//
// # Files
//
//	process.go      the Process interface, its errors, and blocked reconciles
//	supervisor.go   slots, restarts, exits and back-off
//	containers.go   a slot that the kubelet drives
//	supervisors.go  all the supervisors of a run
//
// The transcripts in testdata show these lives, case by case.
package process
