// Package kubectl owns the scenario's own writes to the cluster. It applies, patches
// and deletes as kubectl does for an administrator, at no cost in time and past all faults.
package kubectl

import (
	"cmp"
	"fmt"
	"net/http"
	"net/url"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"

	"github.com/ctrlsim/ctrlsim/internal/input"
	"github.com/ctrlsim/ctrlsim/internal/trace"
	"github.com/ctrlsim/ctrlsim/sim/internal/catalog"
	"github.com/ctrlsim/ctrlsim/sim/internal/cluster"
	"github.com/ctrlsim/ctrlsim/sim/internal/cluster/apiserver"
	"github.com/ctrlsim/ctrlsim/sim/internal/kernel"
	"github.com/ctrlsim/ctrlsim/sim/internal/scenario"
)

// Client writes to one cluster. Its methods are for tasks.
type Client struct {
	changes     *int
	kernel      *kernel.Kernel
	cluster     *cluster.Cluster
	catalog     *catalog.Catalog
	lastApplied lastApplied
	// applies numbers them in the order of their first tries.
	applies int
}

// New returns a client that knows the kinds of a catalog, and counts the changes that it makes.
func New(k *kernel.Kernel, c *cluster.Cluster, kinds *catalog.Catalog, changes *int) *Client {
	return &Client{changes: changes, kernel: k, cluster: c, catalog: kinds, lastApplied: lastApplied{objects: map[trace.Ref]map[string]applied{}}}
}

// NoEffect is a write that the state of the cluster kept from doing what it was meant to.
type NoEffect struct{ Expected, Seen string }

func (e *NoEffect) Error() string { return e.Seen }

// write is one request.
type write struct {
	pos               input.Pos
	kind              *catalog.Kind
	ref               trace.Ref
	verb, subresource string
	body              []byte
	// patchType is that of a JSON merge patch if it is empty.
	patchType types.PatchType
	// tolerate is a status that is no failure.
	tolerate int
}

func (c *Client) write(w write) (apiserver.Object, error) {
	w.ref = c.cluster.Ref(w.ref)
	request := &apiserver.Request{
		User: apiserver.Admin, Verb: w.verb, Resource: w.kind.GroupVersion().WithResource(w.kind.Resource),
		Namespace: w.ref.Namespace, Name: w.ref.Name, Subresource: w.subresource, Body: w.body, Query: url.Values{}, ObjectOnly: true,
		Header: http.Header{"Content-Type": {runtime.ContentTypeJSON}, "Accept": {runtime.ContentTypeJSON}, "User-Agent": {trace.ScenarioActor}},
	}
	switch w.verb {
	case "create":
		request.Name = ""
	case "patch":
		request.Header.Set("Content-Type", string(cmp.Or(w.patchType, types.MergePatchType)))
	}
	request.Path = request.URLPath()
	// Steps of one moment may be many, and take no turns of the kernel.
	c.kernel.Progress.Add(1)
	response := c.cluster.Serve(cluster.Writer{Actor: trace.ScenarioActor, Changes: c.changes}, request)
	switch {
	case response.Err == nil || response.Status == w.tolerate || response.Unmodelled != "":
		return response.Object, nil
	// What the server cannot take in any state of the cluster is a mistake in the file.
	case (response.Status == http.StatusUnprocessableEntity || response.Status == http.StatusBadRequest ||
		response.Status == http.StatusRequestEntityTooLarge) && !strings.Contains(response.Err.Error(), "admission webhook"):
		return nil, w.pos.Errorf("the API server refuses to %s %s: %w", w.verb, w.ref, response.Err)
	}
	return nil, &NoEffect{Expected: fmt.Sprintf("the API server accepts the %s of %s", w.verb, w.ref), Seen: response.Err.Error()}
}

// Describe words a choice of objects.
func Describe(target scenario.Objects) string {
	chosen := trace.Ref{Kind: target.Kind.Kind, Namespace: target.Namespace, Name: target.Name}
	return strings.TrimSpace(chosen.String()+" "+target.Selector.String()) + trace.InCluster(target.Cluster)
}

// Each sends a patch or a delete to each chosen object.
func (c *Client) Each(pos input.Pos, target scenario.Objects, verb, subresource string, body []byte) error {
	w := write{pos: pos, kind: target.Kind, verb: verb, subresource: subresource, body: body}
	var candidates []types.NamespacedName
	if resource := target.Kind.GroupResource(); target.Name == "" || target.Namespace == "" && target.Kind.Namespaced {
		candidates = c.cluster.Select(resource, target.Namespace, target.Selector)
	} else if u := (&unstructured.Unstructured{Object: c.cluster.Get(resource, target.Namespace, target.Name)}); u.Object != nil && target.Selector.Matches(labels.Set(u.GetLabels())) {
		candidates = append(candidates, types.NamespacedName{Namespace: u.GetNamespace(), Name: u.GetName()})
	}
	matched := false
	for _, candidate := range candidates {
		if target.Name != "" && target.Name != candidate.Name {
			continue
		}
		w.ref = trace.Ref{Group: target.Kind.Group, Kind: target.Kind.Kind, Namespace: candidate.Namespace, Name: candidate.Name}
		matched = true
		if _, err := c.write(w); err != nil {
			return err
		}
	}
	if !matched {
		return &NoEffect{Expected: "the " + w.verb + " has a target", Seen: "nothing matches " + Describe(target)}
	}
	return nil
}
