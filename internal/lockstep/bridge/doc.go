// Package bridge is the program's end of package lockstep. Package gobuild
// compiles it against the patched standard library, as "ctrlsim/bridge", and
// links it into the program; nothing imports it.
//
// It stands where the kernel would. Every system call of the program arrives
// here, and is answered from the virtual network, given the real name of a
// file, passed on, or refused. The hooks in controller-runtime and client-go
// call it by go:linkname.
//
// It has no locks: only the goroutine whose turn it is runs, and a turn ends
// only where the goroutine blocks.
package bridge
