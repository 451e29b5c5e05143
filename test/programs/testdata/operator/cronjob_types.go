package main

import (
	"slices"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

var cronVersion = schema.GroupVersion{Group: "batch.example.com", Version: "v1"}

// CronJob is the kind of cronjobs.yaml.
type CronJob struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`
	Spec              struct {
		Schedule    string                  `json:"schedule"`
		Kept        int                     `json:"jobsHistoryLimit"`
		JobTemplate batchv1.JobTemplateSpec `json:"jobTemplate"`
	} `json:"spec"`
	Status struct {
		Active           []corev1.ObjectReference `json:"active,omitempty"`
		LastScheduleTime *metav1.Time             `json:"lastScheduleTime,omitempty"`
	} `json:"status"`
}

// CronJobList is its list.
type CronJobList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []CronJob `json:"items"`
}

func (c *CronJob) DeepCopyObject() runtime.Object {
	copied := *c
	c.ObjectMeta.DeepCopyInto(&copied.ObjectMeta)
	c.Spec.JobTemplate.DeepCopyInto(&copied.Spec.JobTemplate)
	copied.Status.Active, copied.Status.LastScheduleTime = slices.Clone(c.Status.Active), c.Status.LastScheduleTime.DeepCopy()
	return &copied
}

func (l *CronJobList) DeepCopyObject() runtime.Object {
	copied := &CronJobList{TypeMeta: l.TypeMeta, ListMeta: *l.ListMeta.DeepCopy()}
	for i := range l.Items {
		copied.Items = append(copied.Items, *l.Items[i].DeepCopyObject().(*CronJob))
	}
	return copied
}
