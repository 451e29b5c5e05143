package builtin

import (
	"slices"
	"strconv"
	"strings"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/validate/content"
	utilvalidation "k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/utils/ptr"
)

// mostIndexes limits what an indexed Job must keep track of.
const mostIndexes = 100_000

func indexed(spec *batchv1.JobSpec) bool {
	return ptr.Deref(spec.CompletionMode, "") == batchv1.IndexedCompletion
}

func validateJobIndexing(f *fieldErrors, p *field.Path, spec *batchv1.JobSpec) {
	const needsIndexes = "requires indexed completion mode"
	perIndex, failed := p.Child("backoffLimitPerIndex"), p.Child("maxFailedIndexes")
	nonNegative(f, perIndex, spec.BackoffLimitPerIndex)
	nonNegative(f, failed, spec.MaxFailedIndexes)
	f.require(spec.MaxFailedIndexes == nil || spec.BackoffLimitPerIndex != nil, perIndex, "when maxFailedIndexes is specified")
	if !indexed(spec) {
		f.invalidIf(spec.BackoffLimitPerIndex != nil, perIndex, spec.BackoffLimitPerIndex, needsIndexes)
		f.invalidIf(spec.MaxFailedIndexes != nil, failed, spec.MaxFailedIndexes, needsIndexes)
		f.invalidIf(spec.SuccessPolicy != nil, p.Child("successPolicy"), spec.SuccessPolicy, needsIndexes)
		return
	}
	completions := ptr.Deref(spec.Completions, 0)
	f.invalidIf(ptr.Deref(spec.Parallelism, 0) > mostIndexes, p.Child("parallelism"), spec.Parallelism, "must be less than or equal to 100000 when completion mode is Indexed")
	f.invalidIf(ptr.Deref(spec.MaxFailedIndexes, 0) > min(completions, mostIndexes), failed, spec.MaxFailedIndexes, "must be less than or equal to completions, and to 100000")
	f.require(completions <= mostIndexes || spec.BackoffLimitPerIndex == nil || spec.MaxFailedIndexes != nil, failed, "must be specified when completions is above 100000")
	if spec.SuccessPolicy == nil {
		return
	}
	p = p.Child("successPolicy", "rules")
	f.require(len(spec.SuccessPolicy.Rules) > 0, p, "at least one rules must be specified when the successPolicy is specified")
	f.atMost(p, len(spec.SuccessPolicy.Rules), 20)
	for i, rule := range spec.SuccessPolicy.Rules {
		f.require(rule.SucceededCount != nil || rule.SucceededIndexes != nil, p.Index(i), "at least one of succeededCount or succeededIndexes must be specified")
		most := completions
		if rule.SucceededIndexes != nil {
			most = validateIndexes(f, p.Index(i).Child("succeededIndexes"), *rule.SucceededIndexes, completions)
		}
		between(f, p.Index(i).Child("succeededCount"), rule.SucceededCount, 0, most)
	}
}

// validateIndexes checks a list such as 1,3-5, and returns how many it names.
func validateIndexes(f *fieldErrors, p *field.Path, list string, completions int32) (count int32) {
	if list == "" {
		return 0
	}
	before := int64(-1)
	for interval := range strings.SplitSeq(list, ",") {
		from, to, ranged := strings.Cut(interval, "-")
		if !ranged {
			to = from
		}
		first, badFirst := strconv.ParseInt(from, 10, 32)
		last, badLast := strconv.ParseInt(to, 10, 32)
		if badFirst != nil || badLast != nil || first <= before || ranged && last <= first || last >= int64(completions) {
			f.invalid(p, list, "must be indexes below completions, in increasing order")
			break
		}
		before, count = last, count+int32(last-first+1)
	}
	return count
}

func validateJobPolicies(f *fieldErrors, p *field.Path, spec *batchv1.JobSpec) {
	if by := spec.ManagedBy; by != nil {
		f.add(utilvalidation.IsDomainPrefixedPath(p.Child("managedBy"), *by)...)
		f.short(p.Child("managedBy"), *by, 63)
	}
	if spec.PodFailurePolicy == nil {
		oneOfIfGiven(f, p.Child("podReplacementPolicy"), spec.PodReplacementPolicy, batchv1.Failed, batchv1.TerminatingOrFailed)
		return
	}
	oneOfIfGiven(f, p.Child("podReplacementPolicy"), spec.PodReplacementPolicy, batchv1.Failed)
	p = p.Child("podFailurePolicy", "rules")
	f.atMost(p, len(spec.PodFailurePolicy.Rules), 20)
	for i, rule := range spec.PodFailurePolicy.Rules {
		at := p.Index(i)
		oneOf(f, at.Child("action"), rule.Action, "Count", "FailIndex", "FailJob", "Ignore")
		f.invalidIf(rule.Action == batchv1.PodFailurePolicyActionFailIndex && spec.BackoffLimitPerIndex == nil, at.Child("action"), rule.Action, "requires the backoffLimitPerIndex to be set")
		f.invalidIf((rule.OnExitCodes == nil) == (len(rule.OnPodConditions) == 0), at, field.OmitValueType{}, "specifying one of OnExitCodes and OnPodConditions is required")
		if rule.OnExitCodes != nil {
			validateExitCodes(f, at.Child("onExitCodes"), rule.OnExitCodes, &spec.Template.Spec)
		}
		for j, c := range rule.OnPodConditions {
			f.given(at.Child("onPodConditions").Index(j).Child("type"), new(string(c.Type)), content.IsLabelKey)
			oneOf(f, at.Child("onPodConditions").Index(j).Child("status"), c.Status, corev1.ConditionFalse, corev1.ConditionTrue, corev1.ConditionUnknown)
		}
	}
}

func validateExitCodes(f *fieldErrors, p *field.Path, on *batchv1.PodFailurePolicyOnExitCodesRequirement, pod *corev1.PodSpec) {
	oneOf(f, p.Child("operator"), on.Operator, batchv1.PodFailurePolicyOnExitCodesOpIn, batchv1.PodFailurePolicyOnExitCodesOpNotIn)
	f.invalidIf(on.ContainerName != nil && !slices.ContainsFunc(slices.Collect(containers(pod)), func(c *corev1.Container) bool { return c.Name == *on.ContainerName }),
		p.Child("containerName"), on.ContainerName, "must be one of the container or initContainer names in the pod template")
	p = p.Child("values")
	f.invalidIf(len(on.Values) == 0, p, on.Values, "at least one value is required")
	f.invalidIf(!slices.IsSorted(on.Values), p, on.Values, "must be ordered")
	seen := map[int32]bool{}
	for i, code := range on.Values {
		f.invalidIf(code == 0 && on.Operator == batchv1.PodFailurePolicyOnExitCodesOpIn, p.Index(i), code, "must not be 0 for the In operator")
		unique(f, p.Index(i), seen, code)
	}
}

func validateJobCounts(f *fieldErrors, job *batchv1.Job) {
	status, completions := &job.Status, ptr.Deref(job.Spec.Completions, 0)
	nonNegative(f, statusPath.Child("ready"), status.Ready)
	nonNegative(f, statusPath.Child("terminating"), status.Terminating)
	f.invalidIf(ptr.Deref(status.Ready, 0) > status.Active, statusPath.Child("ready"), status.Ready, "cannot set more ready pods than active")
	f.invalidIf(!indexed(&job.Spec) && status.CompletedIndexes != "", statusPath.Child("completedIndexes"), status.CompletedIndexes, "cannot set non-empty completedIndexes when non-indexed completion mode")
	validateIndexes(f, statusPath.Child("completedIndexes"), status.CompletedIndexes, completions)
	validateIndexes(f, statusPath.Child("failedIndexes"), ptr.Deref(status.FailedIndexes, ""), completions)
	if pods := status.UncountedTerminatedPods; pods != nil {
		seen := map[string]bool{}
		for _, uid := range slices.Concat(pods.Succeeded, pods.Failed) {
			f.invalidIf(uid == "", statusPath.Child("uncountedTerminatedPods"), uid, "must not be empty")
			unique(f, statusPath.Child("uncountedTerminatedPods"), seen, string(uid))
		}
	}
}
