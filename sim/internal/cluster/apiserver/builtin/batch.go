package builtin

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/robfig/cron/v3"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	utilvalidation "k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/utils/ptr"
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

func prepareJob(job, old *batchv1.Job, _ Cluster) error {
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

func validateJob(f *fieldErrors, job, old *batchv1.Job) {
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
	validateJobSpec(f, specPath, spec)
	if old == nil && indexed(spec) && ptr.Deref(spec.Completions, 0) > 0 {
		last := fmt.Sprint(job.Name, "-", *spec.Completions-1)
		f.invalidIf(len(utilvalidation.IsDNS1123Label(last)) > 0, field.NewPath("metadata", "name"), job.Name, "will not able to create pod with invalid DNS label: "+last)
	}
	if f.require(spec.Selector != nil, specPath.Child("selector")) {
		f.selector(specPath.Child("selector"), spec.Selector)
	}
	validateSelectsTemplate(f, spec.Selector, &spec.Template)
	if old != nil {
		validateJobUpdate(f, spec, old)
	}
}

func validateJobSpec(f *fieldErrors, p *field.Path, spec *batchv1.JobSpec) {
	nonNegative(f, p.Child("parallelism"), spec.Parallelism)
	nonNegative(f, p.Child("completions"), spec.Completions)
	nonNegative(f, p.Child("activeDeadlineSeconds"), spec.ActiveDeadlineSeconds)
	nonNegative(f, p.Child("backoffLimit"), spec.BackoffLimit)
	nonNegative(f, p.Child("ttlSecondsAfterFinished"), spec.TTLSecondsAfterFinished)
	if mode := spec.CompletionMode; mode != nil {
		oneOf(f, p.Child("completionMode"), *mode, batchv1.NonIndexedCompletion, batchv1.IndexedCompletion)
		f.require(*mode != batchv1.IndexedCompletion || spec.Completions != nil, p.Child("completions"), "when completion mode is Indexed")
	}
	validateJobIndexing(f, p, spec)
	validateJobPolicies(f, p, spec)
	validateTemplate(f, p.Child("template"), &spec.Template, nil)
	restart, policy := p.Child("template", "spec", "restartPolicy"), spec.Template.Spec.RestartPolicy
	f.require(policy != corev1.RestartPolicyAlways, restart, `valid values: "OnFailure", "Never"`)
	f.invalidIf(spec.PodFailurePolicy != nil && policy == corev1.RestartPolicyOnFailure, restart, policy, `only "Never" is supported when podFailurePolicy is specified`)
}

func validateJobUpdate(f *fieldErrors, spec *batchv1.JobSpec, old *batchv1.Job) {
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

func validateJobStatus(f *fieldErrors, job, _ *batchv1.Job) {
	nonNegative(f, statusPath.Child("active"), &job.Status.Active)
	nonNegative(f, statusPath.Child("succeeded"), &job.Status.Succeeded)
	nonNegative(f, statusPath.Child("failed"), &job.Status.Failed)
}

// validateJobProgress checks how a Job has come to its status.
func validateJobProgress(f *fieldErrors, job, old *batchv1.Job) {
	f.add(jobStatusErrors(job.Spec, job.Status)...)
	validateJobCounts(f, job)
	f.require(old.Status.StartTime == nil || job.Status.StartTime.Equal(old.Status.StartTime) || *job.Spec.Suspend || jobIs(old.Status, batchv1.JobSuspended),
		statusPath.Child("startTime"), "startTime cannot be removed for unsuspended job")
	is, was := job.Status, old.Status
	for _, end := range []batchv1.JobConditionType{batchv1.JobComplete, batchv1.JobFailed, batchv1.JobFailureTarget} {
		f.invalidIf(jobIs(was, end) && !jobIs(is, end), statusPath.Child("conditions"), field.OmitValueType{}, fmt.Sprintf("cannot disable the terminal %s=True condition", end))
	}
	f.invalidIf(is.Failed < was.Failed, statusPath.Child("failed"), is.Failed, "cannot decrease the failed counter")
	f.invalidIf(is.Succeeded < was.Succeeded && *job.Spec.CompletionMode != batchv1.IndexedCompletion, statusPath.Child("succeeded"), is.Succeeded, "cannot decrease the succeeded counter")
	if was.CompletionTime != nil {
		f.immutable(statusPath.Child("completionTime"), is.CompletionTime, was.CompletionTime)
	}
}

func jobIs(status batchv1.JobStatus, which batchv1.JobConditionType) bool {
	return slices.ContainsFunc(status.Conditions, func(c batchv1.JobCondition) bool { return c.Type == which && c.Status == corev1.ConditionTrue })
}

func jobStatusErrors(spec batchv1.JobSpec, status batchv1.JobStatus) field.ErrorList {
	var f fieldErrors
	complete, failed := jobIs(status, batchv1.JobComplete), jobIs(status, batchv1.JobFailed)
	conditions := func(wrong bool, message string) {
		f.invalidIf(wrong, statusPath.Child("conditions"), field.OmitValueType{}, message)
	}
	conditions(complete && failed, "cannot set Complete=True and Failed=true conditions")
	conditions(complete && !jobIs(status, batchv1.JobSuccessCriteriaMet), "cannot set Complete=True condition without the SuccessCriteriaMet=true condition")
	conditions(failed && !jobIs(status, batchv1.JobFailureTarget), "cannot set Failed=True condition without the FailureTarget=true condition")
	f.require(!complete || status.CompletionTime != nil, statusPath.Child("completionTime"), "completionTime is required for Complete jobs")
	f.invalidIf(!complete && status.CompletionTime != nil, statusPath.Child("completionTime"), status.CompletionTime, "cannot set completionTime when there is no Complete=True condition")
	if complete || failed {
		f.invalidIf(status.Active > 0, statusPath.Child("active"), status.Active, "active>0 is invalid for finished job")
		f.require(status.StartTime != nil || *spec.Suspend, statusPath.Child("startTime"), "startTime is required for finished job")
	}
	return f.ErrorList
}

// maxCronJobName leaves room in a label for the suffix of its Jobs' names.
const maxCronJobName = 52

func defaultCronJob(c *batchv1.CronJob) {
	fill(&c.Spec.ConcurrencyPolicy, batchv1.AllowConcurrent)
	fillPtr(&c.Spec.Suspend, false)
	fillPtr(&c.Spec.SuccessfulJobsHistoryLimit, 3)
	fillPtr(&c.Spec.FailedJobsHistoryLimit, 1)
	defaultJobTemplate(&c.Spec.JobTemplate.Spec)
}

func validateCronJob(f *fieldErrors, c, old *batchv1.CronJob) {
	spec, schedule := &c.Spec, specPath.Child("schedule")
	if strings.Contains(spec.Schedule, "TZ") {
		f.invalid(schedule, spec.Schedule, "cannot use TZ or CRON_TZ in schedule, use timeZone field instead")
	} else if f.require(spec.Schedule != "", schedule) {
		if _, err := cron.ParseStandard(spec.Schedule); err != nil {
			f.invalid(schedule, spec.Schedule, err.Error())
		}
	}
	nonNegative(f, specPath.Child("startingDeadlineSeconds"), spec.StartingDeadlineSeconds)
	if zone := spec.TimeZone; zone != nil {
		_, err := time.LoadLocation(*zone)
		f.invalidIf(err != nil || *zone == "" || strings.EqualFold(*zone, "Local"), specPath.Child("timeZone"), *zone, "unknown time zone "+*zone)
	}
	oneOf(f, specPath.Child("concurrencyPolicy"), spec.ConcurrencyPolicy, batchv1.AllowConcurrent, batchv1.ForbidConcurrent, batchv1.ReplaceConcurrent)
	job := specPath.Child("jobTemplate", "spec")
	validateJobSpec(f, job, &spec.JobTemplate.Spec)
	f.invalidIf(spec.JobTemplate.Spec.Selector != nil, job.Child("selector"), spec.JobTemplate.Spec.Selector, "`selector` will be auto-generated")
	f.invalidIf(ptr.Deref(spec.JobTemplate.Spec.ManualSelector, false), job.Child("manualSelector"), true, `supported values: "nil", "false"`)
	nonNegative(f, specPath.Child("successfulJobsHistoryLimit"), spec.SuccessfulJobsHistoryLimit)
	nonNegative(f, specPath.Child("failedJobsHistoryLimit"), spec.FailedJobsHistoryLimit)
	f.invalidIf(old == nil && len(c.Name) > maxCronJobName, field.NewPath("metadata", "name"), c.Name, "must be no more than 52 characters")
}
