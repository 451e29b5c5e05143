// Package programs holds the tests of programs, which `make test-programs` runs.
package programs
