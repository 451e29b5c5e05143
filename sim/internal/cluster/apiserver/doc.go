// Package apiserver is the simulated Kubernetes API server. It knows nothing of
// scenarios or of latency: a request is answered at once, on the caller's
// goroutine, and the same requests at the same times give the same bytes.
//
// Server.Serve makes a pipeline for each request (pipeline.go), which authenticates
// and authorizes it, and picks the handler of its verb. The handlers (read.go,
// write.go, delete.go, actions.go) lead it through the stages, each a type that
// holds the request's attributes, a call, and only what it needs of the server:
//
//	authorize  authorizer  authorize.go  RBAC, by the roles in the store
//	decode     decoder     decode*.go    options, and the body or the patched object
//	admit      admitter    admit*.go     plugins and webhooks: mutate before validation, admit after it
//	validate   validator   validate.go   what only the server sets, then the kind's rules
//	store      storer      commit.go     the stored version, under a new resourceVersion
//	notify     notifier    notify.go     watches, then Options.OnChange
//
// One request is served at a time, but others go on while it waits for a webhook.
// A write whose object has changed meanwhile (errRaced) begins again.
//
// A resourceType is a kind in all its versions, and a kindVersion is one of them.
// Its model hides whether objects are Go types, whose rules are in package builtin,
// or custom resources with a schema. The store holds each state of an object as an
// entry, which is never modified. What the server cannot model, it refuses by name,
// in Response.Unmodelled.
package apiserver
