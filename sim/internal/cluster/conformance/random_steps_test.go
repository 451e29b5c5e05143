//go:build envtest

package conformance

import (
	"strings"

	jsonpatch "gopkg.in/evanphx/json-patch.v4"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	"sigs.k8s.io/yaml"
)

// randomKind is a kind with pieces from which to make objects and patches, some of them wrong.
type randomKind struct {
	path, base   string
	pieces       []string
	subresources []string
}

var randomKinds = []randomKind{
	{configMaps, configMapKind, []string{
		"data: {a: one}", "data: {a: two, b: one}", "data: {a: null}", "data: {}", "binaryData: {c: AAEC}", "data: {'a b': c}", "other: 1",
	}, nil},
	{widgets, widgetKind, []string{
		"spec: {size: 1}", "spec: {size: 2, color: blue}", "spec: {size: 500}", "spec: {limit: 1}", "spec: {serial: a}", "spec: {serial: b}",
		"spec: {tags: {a: b}}", "spec: {tags: {c: d}, pinned: {a: b}}", "spec: {zones: [a, b]}", "spec: {zones: [b, c], args: [a]}",
		"spec: {parts: [{name: a}]}", "spec: {parts: [{name: b, weight: 3}, {name: a, weight: 2}]}", "spec: {extra: {a: {b: [1]}}}",
		"spec: {other: 1}", "spec: {color: null, note: null}", "status: {phase: Up, seen: 1}", "status: {seen: 2, size: 1}", "status: {phase: Left}",
	}, []string{"/status", "/status", "/scale"}},
	{notes, noteKind, []string{"text: a", "text: b", "spec: {a: [1, {b: 2}]}", "spec: {a: null, b: {c: 1.5}}", "status: {a: 1}"}, []string{"/status"}},
	{deployments, strings.TrimSuffix(strings.TrimPrefix(strings.Replace(aDeployment, "metadata: {name: a}, ", "", 1), "{"), "}"), []string{
		"spec: {replicas: 2}", "spec: {replicas: -1}", "spec: {paused: true}", "spec: {selector: {matchLabels: {app: b}}}",
		"spec: {template: {spec: {containers: [{name: c, image: j, ports: [{containerPort: 80}]}]}}}",
		"spec: {template: {spec: {containers: [{name: d, image: 'i:1', env: [{name: A, value: b}]}]}}}",
		"status: {replicas: 1}", "status: {conditions: [{type: Available, status: 'True'}]}",
	}, []string{"/status", "/status", "/scale"}},
	{leases, "apiVersion: coordination.k8s.io/v1, kind: Lease", []string{
		"spec: {holderIdentity: a}", "spec: {holderIdentity: b, leaseDurationSeconds: 15}", "spec: {leaseDurationSeconds: 0}",
	}, nil},
}

var metadataPieces = []string{
	"labels: {tier: web}", "labels: {tier: db, b: c}", "labels: {tier: null}", "annotations: {a: b}", "finalizers: [x.io/a]", "finalizers: [x.io/b, x.io/a]",
	"finalizers: []", "finalizers: []", "ownerReferences: [{apiVersion: v1, kind: Pod, name: p, uid: u}]", "labels: {'a b': c}",
}

// change returns a merge patch in JSON.
func (w *walk) change(k randomKind) string {
	return merged("{"+pick(w, k.pieces...)+"}", "{metadata: {"+w.rarely(2, metadataPieces...)+"}}")
}

// merged combines YAML or JSON objects, the later over the earlier, and keeps their nulls.
func merged(objects ...string) string {
	sum := []byte("{}")
	for _, object := range objects {
		data, err := yaml.YAMLToJSON([]byte(object))
		utilruntime.Must(err)
		sum, err = jsonpatch.MergeMergePatches(sum, data)
		utilruntime.Must(err)
	}
	return string(sum)
}

func (w *walk) step(k randomKind, name string) {
	object := k.path + "/" + name
	known := w.recalled(object)
	fresh := func() string { return merged("{"+k.base+", metadata: {name: "+name+"}}", w.change(k)) }
	query := "?fieldManager=" + pick(w, "m", "other", "third") + w.rarely(8, "&dryRun=All", "&fieldValidation=Strict", "&fieldValidation=Ignore")
	selector := pick(w, "", "labelSelector=tier", "labelSelector=tier!=web", "fieldSelector=metadata.name="+name)
	target := object
	if len(k.subresources) > 0 {
		target += w.rarely(3, k.subresources...)
	}
	switch roll := w.dice.IntN(100); {
	case strings.HasSuffix(target, "/scale") && roll < 70:
		w.send("patch", object, "MERGE", target+query, "{spec: {replicas: "+pick(w, "1", "3", "-1")+"}}")
	case roll < 14 || known == nil && roll < 50:
		w.send("create", object, "POST", k.path+query, merged(fresh(), "{metadata: {"+w.rarely(10, "resourceVersion: '1'", "namespace: other")+"}}"))
	case roll < 28:
		w.send("update", object, "PUT", target+query, merged(known.String(), w.change(k)))
	case roll < 31:
		w.send("update", object, "PUT", target+query, fresh())
	case roll < 45:
		w.send("patch", object, "MERGE", target+query, merged(w.change(k), "{metadata: {"+w.rarely(5, "resourceVersion: "+known.rv())+"}}"))
	case roll < 49:
		w.send("patch", object, "STRATEGIC", target+query, w.change(k))
	case roll < 53:
		w.send("patch", object, "JSONPATCH", target+query, pick(w,
			"[{op: remove, path: /metadata/finalizers}]", "[{op: add, path: /metadata/labels/b, value: d}]", "[{op: test, path: /metadata/name, value: a}]"))
	case roll < 70:
		w.send("apply", object, "APPLY", target+query+w.rarely(3, "&force=true"), fresh())
	case roll < 80:
		options := w.rarely(2, "{propagationPolicy: Orphan}", "{propagationPolicy: Foreground}", "{propagationPolicy: Background}", "{dryRun: [All]}", "{orphanDependents: false}")
		if known != nil && options == "" {
			options = w.rarely(3, "{preconditions: {uid: "+known.uid()+"}}", "{preconditions: {resourceVersion: "+known.rv()+"}}")
		}
		w.send("delete", object, "DELETE", object, options)
	case roll < 82:
		w.send("deletecollection", object, "DELETE", k.path+"?"+selector, "")
	case roll < 87:
		w.send("get", object, "GET", target, "")
	case roll < 92:
		w.send("list", object, "GET", k.path+"?"+selector+w.rarely(3, "&limit=1"), "")
	case roll < 94 && known != nil:
		w.watch(k.path + "?watch=1&resourceVersion=" + known.rv() + "&" + selector)
		w.steps = append(w.steps, step{"watch", object, "  watch " + selector, 200})
	case roll < 96:
		w.send("get", object, "GET", target, "", as("nobody"))
	case roll < 98:
		w.send("list", object, "GET", k.path, "", header("Authorization", "Bearer made-up"))
	default:
		w.send("create", object, "POST", object, fresh())
	}
}
