// Package operand shapes the workloads that the health and autoscaler systems install.
package operand

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// NameLabel selects the pods of one Deployment, by that Deployment's name.
const NameLabel = "ctrlsim.dev/operand"

const digestAnnotation = "ctrlsim.dev/config-digest"

// Workload is one container that reads ConfigMaps, each mounted at /etc/config/<name>.
type Workload struct {
	Image      string
	Replicas   int32
	ConfigMaps []*corev1.ConfigMap
}

// Shape makes a Deployment run the workload, and roll when its ConfigMaps' data
// changes. Scheduling, and others' labels and annotations, are left alone.
//
// Whatever the server would default inside the fields that are replaced is
// spelled out, so that a Deployment in the right shape does not change.
func (w Workload) Shape(d *appsv1.Deployment) {
	if d.Spec.Selector == nil {
		d.Spec.Selector = &metav1.LabelSelector{MatchLabels: map[string]string{NameLabel: d.Name}}
	}
	d.Spec.Replicas = &w.Replicas
	d.Spec.Paused = false
	template := &d.Spec.Template
	metav1.SetMetaDataLabel(&template.ObjectMeta, NameLabel, d.Name)

	container := corev1.Container{
		Name: "operand", Image: w.Image, ImagePullPolicy: corev1.PullIfNotPresent,
		TerminationMessagePath: corev1.TerminationMessagePathDefault, TerminationMessagePolicy: corev1.TerminationMessageReadFile,
		SecurityContext: &corev1.SecurityContext{
			AllowPrivilegeEscalation: new(false), RunAsNonRoot: new(true),
			Capabilities:   &corev1.Capabilities{Drop: []corev1.Capability{"ALL"}},
			SeccompProfile: &corev1.SeccompProfile{Type: corev1.SeccompProfileTypeRuntimeDefault},
		},
	}
	template.Spec.Volumes = nil
	digest := sha256.New()
	for _, cm := range w.ConfigMaps {
		fmt.Fprintf(digest, "%q", cm.Data) // fmt sorts the keys.
		container.VolumeMounts = append(container.VolumeMounts, corev1.VolumeMount{Name: cm.Name, MountPath: "/etc/config/" + cm.Name, ReadOnly: true})
		template.Spec.Volumes = append(template.Spec.Volumes, corev1.Volume{Name: cm.Name, VolumeSource: corev1.VolumeSource{
			ConfigMap: &corev1.ConfigMapVolumeSource{
				LocalObjectReference: corev1.LocalObjectReference{Name: cm.Name},
				DefaultMode:          new(corev1.ConfigMapVolumeSourceDefaultMode),
			},
		}})
	}
	metav1.SetMetaDataAnnotation(&template.ObjectMeta, digestAnnotation, hex.EncodeToString(digest.Sum(nil)[:8]))
	template.Spec.InitContainers = nil
	template.Spec.Containers = []corev1.Container{container}
}
