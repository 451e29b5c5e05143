// Package mutation shows that the bundled scenarios and the gate catch a broken
// reference controller. Run it with make test-mutation.
//
// The test binary is also a ctrlsim command, whose systems are the reference
// controller's with one mutant applied. A mutant wraps the manager that the
// controller is set up with, so there is one build, and the controller's own
// code knows nothing of it.
package mutation
