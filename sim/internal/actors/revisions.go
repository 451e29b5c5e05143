package actors

import (
	"encoding/json"
	"fmt"
	"hash/fnv"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/rand"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"

	"github.com/ctrlsim/ctrlsim/sim/internal/catalog"
)

// templateHash has the form of a real cluster's hash, but not its value.
func templateHash(template *corev1.PodTemplateSpec) string {
	hash := fnv.New32a()
	utilruntime.Must(json.NewEncoder(hash).Encode(template))
	return rand.SafeEncodeString(fmt.Sprint(hash.Sum32()))
}

// revisionData is what a ControllerRevision holds: a patch that restores a template.
type revisionData struct {
	Spec struct {
		Template struct {
			Patch string `json:"$patch"`
			corev1.PodTemplateSpec
		} `json:"template"`
	} `json:"spec"`
}

// recordRevision makes sure that a ControllerRevision holds the template, and
// returns its name. It is numbered by its owner's generation.
func (a *actor) recordRevision(kind *catalog.Kind, owner metav1.Object, template *corev1.PodTemplateSpec) (string, error) {
	hash := templateHash(template)
	n := name{owner.GetNamespace(), owner.GetName() + "-" + hash}
	if a.get(idOf(revisionKind, n)) != nil || owner.GetDeletionTimestamp() != nil {
		return n.name, nil
	}
	var data revisionData
	data.Spec.Template.Patch, data.Spec.Template.PodTemplateSpec = "replace", *template
	raw, err := json.Marshal(data)
	if err != nil {
		return "", err
	}
	return n.name, a.create(revisionKind, &appsv1.ControllerRevision{
		ObjectMeta: metav1.ObjectMeta{
			Namespace: n.namespace, Name: n.name, OwnerReferences: controlledBy(kind, owner),
			Labels: merged(template.Labels, map[string]string{"controller.kubernetes.io/hash": hash}),
		},
		Data:     runtime.RawExtension{Raw: raw},
		Revision: owner.GetGeneration(),
	})
}

// revisionTemplate returns the template that a ControllerRevision holds, or nil.
func (a *actor) revisionTemplate(n name) *corev1.PodTemplateSpec {
	var data revisionData
	if revision := fetch[appsv1.ControllerRevision](a.world, revisionKind, n); revision == nil || json.Unmarshal(revision.Data.Raw, &data) != nil {
		return nil
	}
	return &data.Spec.Template.PodTemplateSpec
}
