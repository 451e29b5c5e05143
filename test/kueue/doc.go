// Package kueue runs the scenarios of examples/kueue, for `make test-kueue` and `make bench-kueue`.
package kueue
