package builtin

import (
	"cmp"
	"fmt"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/fields"
)

// selectableField is a key that field selectors may ask for.
type selectableField struct {
	key string
	// path is where the value stands, if not at key; fallback is tried if that is empty.
	path, fallback string
	// unset is the value of an absent field.
	unset string
}

var (
	podFields = []selectableField{
		{key: "spec.nodeName"}, {key: "spec.restartPolicy"}, {key: "spec.schedulerName"}, {key: "spec.serviceAccountName"},
		{key: "spec.hostNetwork", unset: "false"}, {key: "status.phase"}, {key: "status.podIP"}, {key: "status.nominatedNodeName"},
	}
	coreEventFields = append(referenceFields("involvedObject"),
		selectableField{key: "reason"}, selectableField{key: "type"}, selectableField{key: "reportingComponent"},
		selectableField{key: "source", path: "source.component", fallback: "reportingComponent"})
	eventFields = append(referenceFields("regarding"),
		selectableField{key: "reason"}, selectableField{key: "type"}, selectableField{key: "reportingController"})
	namespaceFields      = []selectableField{{key: "status.phase"}}
	nodeFields           = []selectableField{{key: "spec.unschedulable", unset: "false"}}
	secretFields         = []selectableField{{key: "type"}}
	serviceFields        = []selectableField{{key: "spec.clusterIP"}, {key: "spec.type"}}
	replicaFields        = []selectableField{{key: "status.replicas", unset: "0"}}
	jobFields            = []selectableField{{key: "status.successful", path: "status.succeeded", unset: "0"}}
	signingRequestFields = []selectableField{{key: "spec.signerName"}}
)

func referenceFields(under string) []selectableField {
	var all []selectableField
	for _, name := range []string{"kind", "namespace", "name", "uid", "apiVersion", "resourceVersion", "fieldPath"} {
		all = append(all, selectableField{key: under + "." + name})
	}
	return all
}

func selectable(all []selectableField) part {
	return func(r *Rules) {
		r.Fields = func(obj map[string]any) fields.Set {
			set := make(fields.Set, len(all))
			for _, f := range all {
				set[f.key] = cmp.Or(textAt(obj, cmp.Or(f.path, f.key)), textAt(obj, f.fallback), f.unset)
			}
			return set
		}
	}
}

func textAt(obj map[string]any, path string) string {
	value, _, _ := unstructured.NestedFieldNoCopy(obj, strings.Split(path, ".")...)
	if value == nil {
		return ""
	}
	return fmt.Sprint(value)
}
