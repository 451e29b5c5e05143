package actors

import (
	"fmt"

	corev1 "k8s.io/api/core/v1"

	"github.com/ctrlsim/ctrlsim/sim/internal/catalog"
)

// rootCA is in every namespace of a real cluster, and every pod mounts it.
const rootCA = "kube-root-ca.crt"

// podInput is a ConfigMap or a Secret that a pod reads, or one key of it.
type podInput struct {
	kind      *catalog.Kind
	name, key string
	optional  *bool
}

// missingInput returns the first input that a pod cannot start without and
// does not have. The message is empty if there is none.
func (k *kubeletController) missingInput(pod *corev1.Pod, inputs []podInput) (id objectID, message string) {
	for _, in := range inputs {
		if in.optional != nil && *in.optional || in.kind == configMapKind && in.name == rootCA {
			continue
		}
		id = idOf(in.kind, name{pod.Namespace, in.name})
		obj := k.get(id)
		if obj == nil {
			return id, fmt.Sprintf("%s %q not found", in.kind.Singular, in.name)
		}
		data, _ := obj.Object["data"].(map[string]any)
		binary, _ := obj.Object["binaryData"].(map[string]any)
		if in.key != "" && data[in.key] == nil && binary[in.key] == nil {
			return id, fmt.Sprintf("couldn't find key %s in %s %s", in.key, in.kind.Kind, id.name)
		}
	}
	return id, ""
}

func mountedInputs(spec *corev1.PodSpec) []podInput {
	var inputs []podInput
	whole := func(kind *catalog.Kind, name string, optional *bool, items ...corev1.KeyToPath) {
		inputs = append(inputs, podInput{kind, name, "", optional})
		for _, item := range items {
			inputs = append(inputs, podInput{kind, name, item.Key, optional})
		}
	}
	for _, v := range spec.Volumes {
		switch {
		case v.ConfigMap != nil:
			whole(configMapKind, v.ConfigMap.Name, v.ConfigMap.Optional, v.ConfigMap.Items...)
		case v.Secret != nil:
			whole(secretKind, v.Secret.SecretName, v.Secret.Optional, v.Secret.Items...)
		case v.Projected != nil:
			for _, s := range v.Projected.Sources {
				if s.ConfigMap != nil {
					whole(configMapKind, s.ConfigMap.Name, s.ConfigMap.Optional, s.ConfigMap.Items...)
				} else if s.Secret != nil {
					whole(secretKind, s.Secret.Name, s.Secret.Optional, s.Secret.Items...)
				}
			}
		}
	}
	return inputs
}

func variableInputs(c *corev1.Container) []podInput {
	var inputs []podInput
	for _, from := range c.EnvFrom {
		if ref := from.ConfigMapRef; ref != nil {
			inputs = append(inputs, podInput{configMapKind, ref.Name, "", ref.Optional})
		} else if ref := from.SecretRef; ref != nil {
			inputs = append(inputs, podInput{secretKind, ref.Name, "", ref.Optional})
		}
	}
	for _, env := range c.Env {
		if env.ValueFrom == nil {
			continue
		}
		if ref := env.ValueFrom.ConfigMapKeyRef; ref != nil {
			inputs = append(inputs, podInput{configMapKind, ref.Name, ref.Key, ref.Optional})
		} else if ref := env.ValueFrom.SecretKeyRef; ref != nil {
			inputs = append(inputs, podInput{secretKind, ref.Name, ref.Key, ref.Optional})
		}
	}
	return inputs
}
