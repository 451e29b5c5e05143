package engine

import (
	"fmt"
	"maps"

	"sigs.k8s.io/yaml"

	"github.com/ctrlsim/ctrlsim/internal/trace"
)

// dump writes the cluster's objects as kubectl shows them: without managedFields.
func (r *run) dump() error {
	if r.Options.Dump == nil {
		return nil
	}
	for _, kind := range r.cluster.Kinds() {
		if kind.Alias() || kind.Group == "apiextensions.k8s.io" {
			continue // the first repeats the core Events, and the second the system's own files
		}
		for _, object := range r.cluster.List(kind.GroupResource(), "") {
			if kind.Group == "" && kind.Kind == "Secret" {
				object = trace.HideSecret(object)
			}
			object = maps.Clone(object)
			metadata, _ := object["metadata"].(map[string]any)
			metadata = maps.Clone(metadata)
			delete(metadata, "managedFields")
			object["metadata"] = metadata
			r.scheduler.Progress.Add(1)
			text, err := yaml.Marshal(object)
			if err == nil {
				_, err = fmt.Fprintf(r.Options.Dump, "---\n%s", text)
			}
			if err != nil {
				return fmt.Errorf("writing the dump: %w", err)
			}
		}
	}
	return nil
}
