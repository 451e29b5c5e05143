// Package apiserver is the simulated Kubernetes API server, with its storage.
//
// A real kube-apiserver needs etcd, sockets and seconds to start, and it runs on the real
// clock. A fake client is quick, but it leaves out most of what trips controllers up, such as
// defaulting, validation, admission and the rules of field ownership. This server aims to give the
// real one's answers, down to the wording of an error, as a plain function call.
//
// It starts no goroutine, and knows nothing of scenarios, latency or faults. [Server.Serve]
// answers a [Request] on the caller's goroutine, and the same requests at the same times give the
// same bytes. Package cluster puts it on the network, and delays its watch events.
//
// # The way of a request
//
// Serve makes a pipeline for each request, which authenticates and authorizes it, and picks the
// handler of its verb. The handler leads it through the stages of a real server, in their order.
// Each stage is a type that holds the request's attributes, and only what it needs of the server:
//
//	authorize  authorizer  RBAC, by the roles in the store
//	decode     decoder     the options, and the body or the patched object
//	admit      admitter    plugins and webhooks: mutating before validation, validating after it
//	validate   validator   what only the server may set, and then the kind's rules
//	store      storer      the stored version, under a new resourceVersion
//	notify     notifier    the watches, and then Options.OnChange
//
// # An example
//
// A controller patches the replicas of a Deployment, for which there is a validating webhook.
//
//  1. The authorizer finds a role that lets the controller patch Deployments.
//  2. The handler reads the stored Deployment. The decoder applies the patch to it, which
//     gives a new object, and fills in the defaults.
//  3. The object's managedFields are brought up to date, so the controller now owns
//     spec.replicas. Mutating admission comes next.
//  4. The validator keeps the stored status, raises the generation and checks the kind's rules.
//  5. The admitter calls the webhook. The server serves other requests while it waits, and one of
//     those happens to write the Deployment's status.
//  6. The storer sees that the stored Deployment is no longer the one of step 2. It gives errRaced,
//     and the handler begins again at that step. The patch names no resourceVersion, so it fits the
//     newer object. An update would now be refused with a conflict.
//  7. This time the object is stored. Each watch that selects it gets an event, the cluster is told,
//     and only then does Serve return.
//
// # What always holds
//
// One request is served at a time. The server's lock is let go only while a webhook or an aggregated
// API has the request, because those may call the server themselves. A write is stored only if the
// object that it began from is still the stored one, so no write is lost. No webhook runs between
// storing a change and announcing it: conversions for the watches are done beforehand. Every watch
// therefore sees changes in the order of their resourceVersions.
//
// The whole store has one revision, which rises with each change and becomes the resourceVersion of
// the changed object. A write that changes nothing stores nothing and wakes no watch, as on a real
// server. Many controllers come to rest only because of that. Each kind keeps its recent changes, so
// that a watch can resume and a list can be read in pages. Whoever asks for an older revision gets 410 Gone.
//
// The store holds each state of an object as an entry, whose object is never modified. So its
// encodings are made once and shared by all who read it, and a new state can share the unchanged
// parts of the one before. The price is that nobody may modify an [Object] that the server hands out.
//
// Nothing is left to chance. UIDs and generated names are drawn from Options.Key by what they are
// for, so one more object does not change the UIDs of the others. Where Kubernetes' libraries list
// errors in the order of a Go map, the server sorts them.
//
// What the server cannot model, it refuses by name in Response.Unmodelled, and that stops the run. An
// ordinary error would not do, because a controller could take it for the cluster's answer and pass.
//
// # Kinds
//
// A resourceType is a kind in all its versions, and a kindVersion is one of them. Its model hides
// whether the objects are Go types or custom resources. Custom resources are pruned, defaulted and
// validated by their schema, with the libraries that the real server uses. The real rules of the
// built-in kinds cannot be imported, so package builtin states them again.
//
// # How it is kept true
//
// Package conformance sends the same requests to this server and to a real kube-apiserver, and compares
// the answers, the stored objects and the watch events. A change of behaviour here needs a case there.
//
// Some of Kubernetes' libraries are too slow for runs with millions of writes, above all the field
// manager. For the usual request the server has a short cut, and for any other it falls back on
// the library. A short cut must give the library's result, and its tests compare the two.
//
// # Files
//
//	server.go, request.go       the Server, and what goes in and comes out
//	pipeline.go, call.go        the pipeline, and the choice of a handler
//	read.go                     get, list and watch
//	write.go, delete.go         create, update, patch, apply and delete
//	actions.go, scale.go        what is not stored as it is sent, such as an eviction or a scale
//	authenticate.go             who is asking
//	authorize.go                whether they may; package rbac has the rules
//	decode*.go, encode.go       bodies, options and patches
//	fieldmanager*.go, types.go  managedFields
//	admit*.go, webhook*.go      admission, with packages policy and quota
//	validate.go                 the validate stage
//	commit.go, notify.go        the last two stages
//	store.go, entry.go          the objects and their history
//	kind.go, model_*.go         kinds and their two models
//	convert.go                  objects in another version
//	definition*.go              CustomResourceDefinitions
//	custom_*.go                 their schemas, compiled and applied
//	discovery.go                what is served
//	aggregation.go, connect.go  requests that go on to another server or to a pod
package apiserver
