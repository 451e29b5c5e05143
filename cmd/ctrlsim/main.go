// Command ctrlsim replays scenarios against the reference controller. Package
// app gives any other controller the same command line.
package main

import (
	"github.com/ctrlsim/ctrlsim/cmd/ctrlsim/app"
	"github.com/ctrlsim/ctrlsim/scenarios"
)

func main() { app.Main(scenarios.All()...) }
