// Package patched is the simulator's side of the patched build, whose edits to
// the standard library are in package overlay. In the plain build it does nothing.
package patched
