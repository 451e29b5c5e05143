package builtin

import (
	"fmt"
	"math"
	"slices"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"
)

func defaultJob(job *batchv1.Job) {
	spec := &job.Spec
	if spec.Parallelism == nil {
		fillPtr(&spec.Completions, 1)
	}
	fillPtr(&spec.Parallelism, 1)
	if spec.BackoffLimitPerIndex != nil {
		fillPtr(&spec.BackoffLimit, math.MaxInt32)
	}
	fillPtr(&spec.BackoffLimit, 6)
	fillPtr(&spec.CompletionMode, batchv1.NonIndexedCompletion)
	fillPtr(&spec.Suspend, false)
	fillPtr(&spec.ManualSelector, false)
	if spec.PodFailurePolicy != nil {
		fillPtr(&spec.PodReplacementPolicy, batchv1.Failed)
	}
	fillPtr(&spec.PodReplacementPolicy, batchv1.TerminatingOrFailed)
	if len(job.Labels) == 0 {
		// One map on purpose: the labels generated for the template show on the Job too.
		job.Labels = spec.Template.Labels
	}
	defaultJobTemplate(spec)
}

// defaultJobTemplate adds the defaults that a CronJob's template gets too.
func defaultJobTemplate(spec *batchv1.JobSpec) {
	defaultPodSpec(&spec.Template.Spec)
	if spec.PodFailurePolicy != nil {
		for _, rule := range spec.PodFailurePolicy.Rules {
			for i := range rule.OnPodConditions {
				fill(&rule.OnPodConditions[i].Status, corev1.ConditionTrue)
			}
		}
	}
}

// generatedJobLabels returns the labels that tie a Job's pods to it.
func generatedJobLabels(job *batchv1.Job) map[string]string {
	return map[string]string{
		batchv1.ControllerUidLabel: string(job.UID), "controller-uid": string(job.UID),
		batchv1.JobNameLabel: job.Name, "job-name": job.Name,
	}
}

func prepareJob(job, old *batchv1.Job, _ World) error {
	spec := &job.Spec
	if old != nil || *spec.ManualSelector {
		return nil
	}
	for key, value := range generatedJobLabels(job) {
		if !metav1.HasLabel(spec.Template.ObjectMeta, key) {
			metav1.SetMetaDataLabel(&spec.Template.ObjectMeta, key, value)
		}
	}
	fillPtr(&spec.Selector, metav1.LabelSelector{})
	if _, has := spec.Selector.MatchLabels[batchv1.ControllerUidLabel]; !has {
		metav1.AddLabelToSelector(spec.Selector, batchv1.ControllerUidLabel, string(job.UID))
	}
	return nil
}

func validateJob(f *faults, job, old *batchv1.Job) {
	spec := &job.Spec
	if old == nil && !*spec.ManualSelector {
		generated := generatedJobLabels(job)
		for _, key := range []string{"controller-uid", "job-name", batchv1.ControllerUidLabel, batchv1.JobNameLabel} {
			f.invalidIf(spec.Template.Labels[key] != generated[key], specPath.Child("template", "metadata", "labels").Key(key),
				spec.Template.Labels, fmt.Sprintf("must be '%s'", generated[key]))
		}
		f.invalidIf(slices.ContainsFunc(sortedKeys(spec.Selector.MatchLabels), func(key string) bool { return spec.Selector.MatchLabels[key] != generated[key] }),
			specPath.Child("selector"), spec.Selector, "`selector` not auto-generated")
	}
	f.jobSpec(specPath, spec)
	if f.require(spec.Selector != nil, specPath.Child("selector")) {
		f.selector(specPath.Child("selector"), spec.Selector)
	}
	f.selects(spec.Selector, &spec.Template)
	if old != nil {
		f.jobUpdate(spec, old)
	}
}

func (f *faults) jobSpec(p *field.Path, spec *batchv1.JobSpec) {
	nonNegative(f, p.Child("parallelism"), spec.Parallelism)
	nonNegative(f, p.Child("completions"), spec.Completions)
	nonNegative(f, p.Child("activeDeadlineSeconds"), spec.ActiveDeadlineSeconds)
	nonNegative(f, p.Child("backoffLimit"), spec.BackoffLimit)
	nonNegative(f, p.Child("ttlSecondsAfterFinished"), spec.TTLSecondsAfterFinished)
	if mode := spec.CompletionMode; mode != nil {
		oneOf(f, p.Child("completionMode"), *mode, batchv1.NonIndexedCompletion, batchv1.IndexedCompletion)
		f.require(*mode != batchv1.IndexedCompletion || spec.Completions != nil, p.Child("completions"), "when completion mode is Indexed")
	}
	f.template(p.Child("template"), &spec.Template, nil)
	restart, policy := p.Child("template", "spec", "restartPolicy"), spec.Template.Spec.RestartPolicy
	f.require(policy != corev1.RestartPolicyAlways, restart, `valid values: "OnFailure", "Never"`)
	f.invalidIf(spec.PodFailurePolicy != nil && policy == corev1.RestartPolicyOnFailure, restart, policy, `only "Never" is supported when podFailurePolicy is specified`)
}

func (f *faults) jobUpdate(spec *batchv1.JobSpec, old *batchv1.Job) {
	was := &old.Spec
	if *spec.CompletionMode != batchv1.IndexedCompletion {
		f.immutable(specPath.Child("completions"), spec.Completions, was.Completions)
	} else if !same(spec.Completions, was.Completions) {
		f.invalidIf(!same(spec.Completions, spec.Parallelism), specPath.Child("completions"), spec.Completions, "can only be modified in tandem with spec.parallelism")
	}
	f.immutable(specPath.Child("selector"), spec.Selector, was.Selector)
	template := was.Template.DeepCopy()
	if *was.Suspend && old.Status.StartTime == nil {
		// A Job that has never run may still be told where to.
		is := &spec.Template
		template.Labels, template.Annotations = is.Labels, is.Annotations
		template.Spec.NodeSelector, template.Spec.Affinity = is.Spec.NodeSelector, is.Spec.Affinity
		template.Spec.Tolerations, template.Spec.SchedulingGates = is.Spec.Tolerations, is.Spec.SchedulingGates
	}
	f.immutable(specPath.Child("template"), &spec.Template, template)
	f.immutable(specPath.Child("completionMode"), spec.CompletionMode, was.CompletionMode)
	f.immutable(specPath.Child("podFailurePolicy"), spec.PodFailurePolicy, was.PodFailurePolicy)
	f.immutable(specPath.Child("backoffLimitPerIndex"), spec.BackoffLimitPerIndex, was.BackoffLimitPerIndex)
	f.immutable(specPath.Child("managedBy"), spec.ManagedBy, was.ManagedBy)
	f.immutable(specPath.Child("successPolicy"), spec.SuccessPolicy, was.SuccessPolicy)
}

// validateJobStatus leaves out the real server's rules on the order of a Job's
// conditions, so that a scenario can end a Job with one short patch.
func validateJobStatus(f *faults, job, _ *batchv1.Job) {
	nonNegative(f, statusPath.Child("active"), &job.Status.Active)
	nonNegative(f, statusPath.Child("succeeded"), &job.Status.Succeeded)
	nonNegative(f, statusPath.Child("failed"), &job.Status.Failed)
}
