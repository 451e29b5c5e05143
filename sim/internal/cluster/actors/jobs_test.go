package actors_test

import (
	"strings"
	"testing"
	"time"
)

const (
	failing = "ctrlsim.dev/exit-code: '1'"
	ending  = `{.status.succeeded}/{.status.failed} {.status.conditions[?(@.status=="True")].reason}`
)

func job(spec, annotations string) string {
	return "spec: {template: {metadata: {annotations: {" + annotations + "}}, spec: {restartPolicy: Never, " + container + "}}, " + spec + "}"
}

func TestHowAJobEnds(t *testing.T) {
	const (
		complete = " CompletionsReached CompletionsReached"
		exceeded = " BackoffLimitExceeded BackoffLimitExceeded"
	)
	// A pod takes 12 s, and a failed one is replaced after 10 s, then 20 s.
	for name, test := range map[string]struct {
		body string
		at   time.Duration
		want string
	}{
		"one pod":       {job("", ""), 12 * time.Second, "1/" + complete},
		"three rounds":  {job("completions: 5, parallelism: 2", ""), 36 * time.Second, "5/" + complete},
		"work queue":    {job("parallelism: 3", ""), 12 * time.Second, "3/" + complete},
		"backoff limit": {job("backoffLimit: 2", failing), 66 * time.Second, "/3" + exceeded},
		"restarts":      {strings.Replace(job("backoffLimit: 1", failing), "Never", "OnFailure", 1), 13 * time.Second, "/1" + exceeded},
		"deadline":      {job("activeDeadlineSeconds: 5", ""), 6 * time.Second, "/1 DeadlineExceeded DeadlineExceeded"},
	} {
		t.Run(name, func(t *testing.T) {
			simulate(t, nil, func(c *cluster) {
				end := condition("Complete", "status") + condition("Failed", "status")
				c.create("Job j", test.body)
				c.wait(test.at)
				c.expect("Job j", end, "")
				c.wait(time.Second)
				c.expect("Job j", end+" "+ending, "True "+test.want)
				c.settle()
			})
		})
	}
}

func TestAnIndexedJobRepeatsOnlyWhatWasLost(t *testing.T) {
	simulate(t, nil, func(c *cluster) {
		c.create("Job j", job("completionMode: Indexed, completions: 5, parallelism: 5", ""))
		c.wait(5 * time.Second)
		c.remove("Pod "+c.names("Pod")[3], "")
		c.wait(8 * time.Second)
		c.expect("Job j", "{.status.completedIndexes}", "0-2,4")
		c.settle()
		c.expect("Job j", "{.status['completedIndexes','succeeded','failed']}", "0-4 5 1")
	})
}

func TestSuspendingAJobIsNoFailure(t *testing.T) {
	simulate(t, nil, func(c *cluster) {
		c.create("Job j", job("backoffLimit: 0, ttlSecondsAfterFinished: 60", ""))
		c.wait(5 * time.Second)
		c.patch("Job j", "spec: {suspend: true}")
		c.settle()
		c.expectNames("Pod")
		c.expect("Job j", ending, "/ JobSuspended")
		c.patch("Job j", "spec: {suspend: false}")
		c.wait(70 * time.Second)
		c.expect("Job j", ending, "1/ CompletionsReached CompletionsReached")
		c.wait(5 * time.Second)
		c.expectNames("Job")
		c.expectNames("Pod")
	})
}

func TestAJobThatIsSomeoneElsesIsLeftAlone(t *testing.T) {
	simulate(t, nil, func(c *cluster) {
		c.create("Job managed", job("managedBy: example.com/queue", ""))
		c.create("Job given", job("", ""))
		c.setStatus("Job given", "conditions: [{type: Complete, status: 'True'}]")
		c.settle()
		c.expectNames("Pod")
	})
}

func TestCronJobs(t *testing.T) {
	// The bubble's clock starts at minute 15778080, at midnight in UTC.
	for name, test := range map[string]struct {
		spec, annotations string
		want              []string
	}{
		"history":   {"schedule: '*/10 * * * *', successfulJobsHistoryLimit: 2", "", []string{"c-15778100", "c-15778110"}},
		"forbid":    {"schedule: '*/10 * * * *', concurrencyPolicy: Forbid", "ctrlsim.dev/run: never", []string{"c-15778090"}},
		"replace":   {"schedule: '*/10 * * * *', concurrencyPolicy: Replace", "ctrlsim.dev/run: never", []string{"c-15778110"}},
		"time zone": {"schedule: '5 9 * * *', timeZone: Asia/Tokyo", "", []string{"c-15778085"}},
		"suspended": {"schedule: '* * * * *', suspend: true", "", nil},
		"never":     {"schedule: '0 0 30 2 *'", "", nil},
	} {
		t.Run(name, func(t *testing.T) {
			simulate(t, nil, func(c *cluster) {
				c.create("CronJob c", "spec: {"+test.spec+", jobTemplate: {"+job("", test.annotations)+"}}")
				c.wait(35 * time.Minute)
				c.expectNames("Job", test.want...)
			})
		})
	}
}

func TestAJobThatHasRunMayNotBeMoved(t *testing.T) {
	simulate(t, nil, func(c *cluster) {
		const began = "{.status.startTime}"
		c.create("Job j", job("", ""))
		c.wait(5 * time.Second)
		first := c.read("Job j", began)[0]
		c.patch("Job j", "spec: {suspend: true}")
		c.settle()
		c.expect("Job j", began, first)
		if c.try("patch", "Job j", "", "spec: {template: {spec: {nodeSelector: {disk: ssd}}}}") == nil {
			t.Error("its nodeSelector could be changed")
		}
		c.patch("Job j", "spec: {suspend: false}")
		c.wait(time.Second)
		if again := c.read("Job j", began)[0]; again <= first {
			t.Errorf("it began at %s, and again at %q", first, again)
		}
	})
}
