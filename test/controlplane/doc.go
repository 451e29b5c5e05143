// Package controlplane tests `controlPlane: real`, and holds the cluster's actors to it.
// It generates scenarios, runs each both ways, and compares what a controller could
// have seen. Its first run builds Kubernetes' two programs, which takes some minutes.
//
// The two schedulers score nodes differently, so every generated workload has exactly
// one node that it can go to at any time. Steps lie minutes apart, so that neither side
// is caught in the middle of something by the chance of a few milliseconds.
package controlplane
