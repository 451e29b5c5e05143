package engine

import (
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
	"github.com/ctrlsim/ctrlsim/sim/internal/apiserver"
	"github.com/ctrlsim/ctrlsim/sim/internal/catalog"
	"github.com/ctrlsim/ctrlsim/sim/internal/scenario"
)

// write is a request of the scenario's own. It takes no time and meets no fault.
type write struct {
	pos               input.Pos
	kind              *catalog.Kind
	ref               trace.Ref
	verb, subresource string
	body              []byte
	// tolerate is a status that is no failure.
	tolerate int
}

func (r *run) write(w write) (apiserver.Object, error) {
	request := &apiserver.Request{
		User: apiserver.Admin, Verb: w.verb, Resource: w.kind.GroupVersion().WithResource(w.kind.Resource),
		Namespace: w.ref.Namespace, Name: w.ref.Name, Subresource: w.subresource, Body: w.body, Query: url.Values{},
		Header: http.Header{"Content-Type": {runtime.ContentTypeJSON}, "Accept": {runtime.ContentTypeJSON}, "User-Agent": {scenarioActor}},
	}
	switch w.verb {
	case "create":
		request.Name = ""
	case "patch":
		request.Header.Set("Content-Type", string(types.MergePatchType))
	}
	request.Path = request.URLPath()
	// Steps of one moment may be many, and take no turns of the scheduler.
	r.scheduler.Progress.Add(1)
	response := r.serve(writer{actor: scenarioActor}, request)
	switch {
	case response.Err == nil || response.Status == w.tolerate || response.Unmodelled != "":
		return response.Object, nil
	// What the server cannot take in any state of the cluster is a mistake in the file.
	case (response.Status == http.StatusUnprocessableEntity || response.Status == http.StatusBadRequest ||
		response.Status == http.StatusRequestEntityTooLarge) && !strings.Contains(response.Err.Error(), "admission webhook"):
		return nil, w.pos.Errorf("the API server refuses to %s %s: %w", w.verb, w.ref, response.Err)
	}
	return nil, &noEffect{expected: fmt.Sprintf("the API server accepts the %s of %s", w.verb, w.ref), seen: response.Err.Error()}
}

// writeEach sends a write to each object that a patch or delete chooses.
func (r *run) writeEach(target scenario.Objects, w write) error {
	w.kind = target.Kind
	chosen := trace.Ref{Kind: target.Kind.Kind, Namespace: target.Namespace, Name: target.Name}
	words := strings.TrimSpace(chosen.String() + " " + target.Selector.String())
	r.announce("%s %s", w.verb, words)

	var candidates []apiserver.Object
	if resource := target.Kind.GroupResource(); target.Name != "" && (target.Namespace != "" || !target.Kind.Namespaced) {
		candidates = append(candidates, r.cluster.Get(resource, target.Namespace, target.Name))
	} else {
		candidates = r.cluster.List(resource, target.Namespace)
	}
	matched := false
	for _, object := range candidates {
		w.ref = refOf(target.Kind, object)
		if object == nil || target.Name != "" && target.Name != w.ref.Name ||
			!target.Selector.Matches(labels.Set((&unstructured.Unstructured{Object: object}).GetLabels())) {
			continue
		}
		matched = true
		if _, err := r.write(w); err != nil {
			return err
		}
	}
	if !matched {
		return &noEffect{expected: "the " + w.verb + " has a target", seen: "nothing matches " + words}
	}
	return nil
}
