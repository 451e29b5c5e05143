package lockstep

import "embed"

// Source has the packages bridge and wire, which package gobuild compiles into each program.
//
//go:embed bridge/*.go wire/*.go
var Source embed.FS
