package cluster

import (
	"fmt"
	"io"
	"maps"

	"sigs.k8s.io/yaml"

	"github.com/ctrlsim/ctrlsim/internal/trace"
	"github.com/ctrlsim/ctrlsim/sim/internal/scenario"
)

// Dump writes the cluster's objects as kubectl shows them: without managedFields. Those of
// a further cluster bear its name, in a comment for people and in an annotation for programs.
func (c *Cluster) Dump(w io.Writer) error {
	separator := "---"
	if c.Name() != "" {
		separator += " # cluster: " + c.Name()
	}
	for _, kind := range c.Kinds() {
		if kind.Alias() || kind.Group == "apiextensions.k8s.io" {
			continue // the first repeats the core Events, and the second the system's own files
		}
		for _, object := range c.List(kind.GroupResource(), "") {
			if kind.Group == "" && kind.Kind == "Secret" {
				object = trace.HideSecret(object)
			}
			object = maps.Clone(object)
			metadata, _ := object["metadata"].(map[string]any)
			metadata = maps.Clone(metadata)
			delete(metadata, "managedFields")
			if object["metadata"] = metadata; c.Name() != "" {
				own, _ := metadata["annotations"].(map[string]any)
				annotations := map[string]any{}
				maps.Copy(annotations, own)
				metadata["annotations"], annotations[scenario.ClusterAnnotation] = annotations, c.Name()
			}
			c.config.Kernel.Progress.Add(1)
			text, err := yaml.Marshal(object)
			if err == nil {
				_, err = fmt.Fprintf(w, "%s\n%s", separator, text)
			}
			if err != nil {
				return fmt.Errorf("writing the dump: %w", err)
			}
		}
	}
	return nil
}
