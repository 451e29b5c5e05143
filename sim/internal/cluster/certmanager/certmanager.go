// Package certmanager stands in for cert-manager where the real one is not among a
// scenario's programs: it issues and renews the Certificates of SelfSigned and CA issuers,
// and injects their authorities into webhook configurations and CRDs.
//
// It acts only on changes and timers. A sync reads through [Actor.read], which notes who
// read what, so that a change of an object, or its arrival, syncs its readers again.
package certmanager

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"github.com/ctrlsim/ctrlsim/sim/internal/chance"
	"github.com/ctrlsim/ctrlsim/sim/internal/cluster/actors"
	"github.com/ctrlsim/ctrlsim/sim/internal/cluster/apiserver"
)

var (
	certificates        = schema.GroupResource{Group: Group, Resource: "certificates"}
	certificateRequests = schema.GroupResource{Group: Group, Resource: "certificaterequests"}
	issuers             = schema.GroupResource{Group: Group, Resource: "issuers"}
	clusterIssuers      = schema.GroupResource{Group: Group, Resource: "clusterissuers"}
	secrets             = schema.GroupResource{Resource: "secrets"}
	ingresses           = schema.GroupResource{Group: "networking.k8s.io", Resource: "ingresses"}
	definitions         = schema.GroupResource{Group: "apiextensions.k8s.io", Resource: "customresourcedefinitions"}
	mutatingWebhooks    = schema.GroupResource{Group: "admissionregistration.k8s.io", Resource: "mutatingwebhookconfigurations"}
	validatingWebhooks  = schema.GroupResource{Group: "admissionregistration.k8s.io", Resource: "validatingwebhookconfigurations"}
)

// id names an object.
type id struct {
	resource        schema.GroupResource
	namespace, name string
}

func (i id) String() string {
	if i.namespace == "" {
		return i.resource.Resource + " " + i.name
	}
	return i.resource.Resource + " " + i.namespace + "/" + i.name
}

// Actor is the stand-in of one run. It is not safe for concurrent use.
type Actor struct {
	cluster actors.Cluster
	key     chance.Key
	delay   chance.Delay
	keys    keyMaker

	readers  map[id][]id
	queued   map[id]bool
	alarms   map[id]time.Time
	failures map[id]int
}

// New returns the stand-in for a cluster.
func New(cluster actors.Cluster, key chance.Key, settings actors.Settings) *Actor {
	delay, set := settings.Delays["delay"]
	if !set {
		delay = actors.Defaults()[actors.CertManager]["delay"]
	}
	a := &Actor{
		cluster: cluster, key: key, delay: delay, keys: newKeyMaker(key),
		readers: map[id][]id{}, queued: map[id]bool{}, alarms: map[id]time.Time{}, failures: map[id]int{},
	}
	// The CRDs of the start come as no change.
	for _, crd := range cluster.List(definitions, "") {
		a.notice(definitions, crd)
	}
	return a
}

// Observe takes every change to the store, in order. It only reads, and calls After.
func (a *Actor) Observe(change apiserver.Change) {
	resource, object := change.Kind.GroupResource(), change.New
	if object == nil {
		object = change.Old
	} else {
		a.notice(resource, object)
	}
	changed := idOf(resource, object)
	for _, reader := range a.readers[changed] {
		a.enqueue(reader)
	}
	delete(a.readers, changed)
}

// notice queues an object that asks something of cert-manager.
func (a *Actor) notice(resource schema.GroupResource, object apiserver.Object) {
	switch resource {
	case certificates, issuers, clusterIssuers, certificateRequests:
		a.enqueue(idOf(resource, object))
	case definitions, mutatingWebhooks, validatingWebhooks:
		if annotation(object, injectFrom)+annotation(object, injectFromSecret)+annotation(object, injectServerCA) != "" {
			a.enqueue(idOf(resource, object))
		}
	case ingresses:
		if annotation(object, Group+"/issuer")+annotation(object, Group+"/cluster-issuer") != "" {
			a.enqueue(idOf(resource, object))
		}
	}
}

func (a *Actor) enqueue(who id) {
	if a.queued[who] {
		return
	}
	a.queued[who] = true
	a.cluster.After(a.delay.Draw(a.key.With(who.String()).Int(time.Now().UnixNano())), func() {
		delete(a.queued, who)
		if a.sync(who) == nil {
			delete(a.failures, who)
			return
		}
		a.wake(who, time.Now().Add(min(time.Second<<min(a.failures[who], 9), 5*time.Minute)))
		a.failures[who]++
	})
}

// wake syncs an object no later than a moment, if that is still to come.
func (a *Actor) wake(who id, moment time.Time) {
	// An earlier alarm will do: the sync that it starts asks again.
	if alarm, set := a.alarms[who]; !moment.After(time.Now()) || set && !moment.Before(alarm) {
		return
	}
	a.alarms[who] = moment
	a.cluster.After(time.Until(moment), func() {
		if a.alarms[who].Equal(moment) {
			delete(a.alarms, who)
			a.enqueue(who)
		}
	})
}

func (a *Actor) sync(who id) error {
	object := a.cluster.Get(who.resource, who.namespace, who.name)
	if object == nil {
		return nil
	}
	switch who.resource {
	case certificates:
		return a.syncCertificate(who, object)
	case issuers, clusterIssuers:
		return a.syncIssuer(who, object)
	case certificateRequests:
		a.refuse(who, "a CertificateRequest")
	case ingresses:
		a.refuse(who, "a Certificate made from the annotations of an Ingress")
	default:
		return a.inject(who, object)
	}
	return nil
}

func (a *Actor) refuse(who id, what any) {
	a.cluster.Unmodelled(fmt.Sprintf("%s, in the stand-in for cert-manager: %v (`cluster.actors.%s: false` leaves this to the scenario)",
		who, what, actors.CertManager))
}

// read returns an object or nil, and syncs the reader when that changes.
func (a *Actor) read(reader, what id) apiserver.Object {
	if !slices.Contains(a.readers[what], reader) {
		a.readers[what] = append(a.readers[what], reader)
	}
	return a.cluster.Get(what.resource, what.namespace, what.name)
}

func (a *Actor) readSecret(reader id, namespace, name string) *corev1.Secret {
	object, secret := a.read(reader, id{secrets, namespace, name}), &corev1.Secret{}
	if object == nil || runtime.DefaultUnstructuredConverter.FromUnstructured(object, secret) != nil {
		return nil
	}
	return secret
}

// write sends an update, or with the verb "patch" a forced apply.
func (a *Actor) write(verb, manager string, what id, subresource string, object any) error {
	body, err := json.Marshal(object)
	if err != nil {
		return err
	}
	request := &apiserver.Request{
		Verb: verb, Resource: what.resource.WithVersion("v1"), Namespace: what.namespace, Name: what.name, Subresource: subresource,
		Query: url.Values{"fieldManager": {manager}}, Header: http.Header{"Content-Type": {runtime.ContentTypeJSON}}, Body: body,
	}
	if verb == "patch" {
		request.Query.Set("force", "true")
		request.Header.Set("Content-Type", string(types.ApplyYAMLPatchType))
	}
	return a.cluster.Serve(actors.CertManager, request).Err
}

func idOf(resource schema.GroupResource, object apiserver.Object) id {
	return id{resource, text(object, "metadata", "namespace"), text(object, "metadata", "name")}
}

func text(object apiserver.Object, path ...string) string {
	value, _, _ := unstructured.NestedString(object, path...)
	return value
}

func annotation(object apiserver.Object, name string) string {
	return text(object, "metadata", "annotations", name)
}
