// Package conformance holds the simulated API server to a real kube-apiserver.
// It has only tests, behind the build tag envtest: each sends the same requests
// to both, and compares the answers, the stored objects and the watch events.
package conformance
