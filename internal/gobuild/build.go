// Package gobuild builds a user's main package into a program that package
// lockstep can run.
package gobuild

import (
	"context"
	"errors"
	"io"
)

// Request names a main package, and says how to build it.
type Request struct {
	Dir, Package string
	Tags         []string
	LDFlags      string
	Cover        bool
	Progress     io.Writer
}

// Binary is a built program.
type Binary struct {
	Path  string
	Lacks []string
}

// Build builds the program.
func Build(ctx context.Context, r Request) (Binary, error) { return Binary{}, errors.ErrUnsupported }
