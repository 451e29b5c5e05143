package builtin

import (
	"strings"
	"time"
	_ "time/tzdata" // a time zone must be known, or not, on every machine alike

	"github.com/robfig/cron/v3"
	batchv1 "k8s.io/api/batch/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"
)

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
	f.jobSpec(job, &spec.JobTemplate.Spec)
	f.invalidIf(spec.JobTemplate.Spec.Selector != nil, job.Child("selector"), spec.JobTemplate.Spec.Selector, "`selector` will be auto-generated")
	nonNegative(f, specPath.Child("successfulJobsHistoryLimit"), spec.SuccessfulJobsHistoryLimit)
	nonNegative(f, specPath.Child("failedJobsHistoryLimit"), spec.FailedJobsHistoryLimit)
	f.invalidIf(old == nil && len(c.Name) > maxCronJobName, field.NewPath("metadata", "name"), c.Name, "must be no more than 52 characters")
}
