// Package cri is where the kubelet meets the programs, as the Container Runtime
// Interface is where a real one meets containerd. The kubelet decides when a container
// starts and stops, and what it is given; the runtime has the process. Everything here
// is for the kernel's tasks, and no callback is called before the method that causes it returns.
package cri

import "time"

// Runtime runs the containers whose image is one of the scenario's programs.
type Runtime interface {
	// Runs reports whether an image is a program.
	Runs(image string) bool
	// NewFolder makes an empty folder that lasts until the end of the run.
	NewFolder() (string, error)
	// Start begins a new process.
	Start(Container) Running
	// Release says that a container will not be started again, and kills it if it runs.
	Release(ID)
}

// ID names a container of a pod.
type ID struct{ Namespace, Pod, Name string }

// Container is what a process is given.
type Container struct {
	ID
	Image string
	// Command and Args are the container's own, with their variables expanded.
	Command, Args []string
	// Env has NAME=value entries.
	Env               []string
	Dir, Hostname, IP string
	Mounts            []Mount
	// NodeDNS says that it asks its node's name server, which knows no name of the cluster.
	NodeDNS bool
	// ReadOnlyRoot says that it may write only in its mounts.
	ReadOnlyRoot bool
	// Task says that the container is meant to end: it is an init container, or its pod does not restart it.
	Task bool
	// Log takes what it prints.
	Log *Log
	// Ended is called once, however the process ends.
	Ended func(Ending)
}

// Mount puts a real file or folder at a path of the container.
type Mount struct {
	Path, Source string
	ReadOnly     bool
}

// Ending is how a process ended.
type Ending struct {
	Code int32
	// Message is the last of what it printed.
	Message string
	// Down is set if the scenario stopped it. It is the time until the next start,
	// in the place of the kubelet's back-off.
	Down *time.Duration
}

// Running is a container's process. Once that has ended, the methods do nothing.
type Running interface {
	// Terminate sends SIGTERM. A failure, such as "it failed its liveness probe", counts against the program.
	Terminate(failure string)
	// Kill ends it at once, with exit code 137.
	Kill()
	// FilesChanged says that the kubelet has changed files in its mounts.
	FilesChanged()
}
