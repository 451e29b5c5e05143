package actors

import (
	"cmp"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/ctrlsim/ctrlsim/sim/internal/cri"
)

// pullErrorShown is how long a failed pull shows as ErrImagePull, before a sync finds it in back-off.
const pullErrorShown = 5 * time.Second

// failedPull is the tries to pull one image, none of which has succeeded.
type failedPull struct {
	image, message string
	tries          int
	at             time.Time
	// annotated says that `start: never` is why. Only its first try is shown.
	annotated bool
}

// pull reports whether the container's image is on the node, and otherwise has it wait.
func (c *container) pull(script script) bool {
	s, image := c.sandbox, c.spec.Image
	if c.failed != nil && c.failed.image != image {
		c.failed = nil
	}
	if c.pulled == image {
		return true
	}
	if f := c.failed; f == nil || f.annotated && script.start != never || !f.annotated && s.past(f.at, cri.Backoff(f.tries+1)) {
		if c.tryPull(script); c.failed == nil {
			return true
		}
	}
	f := c.failed
	if c.waiting.Reason == "ErrImagePull" && s.past(f.at, pullErrorShown) {
		c.waiting = &corev1.ContainerStateWaiting{Reason: "ImagePullBackOff", Message: fmt.Sprintf("Back-off pulling image %q: ErrImagePull: %s", image, f.message)}
		c.record(corev1.EventTypeNormal, "BackOff", "Back-off pulling image %q", image)
		c.record(corev1.EventTypeWarning, "Failed", "Error: ImagePullBackOff")
	}
	if !f.annotated {
		s.past(f.at, cri.Backoff(f.tries+1))
	}
	return false
}

func (c *container) tryPull(script script) {
	image, rules, why := c.spec.Image, c.sandbox.kubelet.rules, ""
	if script.start == never {
		why = "not found"
	} else if rules != nil {
		if failure := rules.Pull(c.forRules()); failure != nil {
			why = cmp.Or(failure.Error, "not found")
		}
	}
	local := c.spec.ImagePullPolicy == corev1.PullNever
	if !local {
		c.record(corev1.EventTypeNormal, "Pulling", "Pulling image %q", image)
	}
	if why == "" {
		c.pulled, c.failed = image, nil
		c.record(corev1.EventTypeNormal, "Pulled", "Successfully pulled image %q", image)
		return
	}
	f := cmp.Or(c.failed, &failedPull{image: image})
	c.failed, f.message, f.tries, f.at, f.annotated = f, fmt.Sprintf("failed to pull and unpack image %q: %s", image, why), f.tries+1, time.Now(), script.start == never
	if c.waiting = (&corev1.ContainerStateWaiting{Reason: "ErrImagePull", Message: f.message}); local {
		c.waiting = &corev1.ContainerStateWaiting{Reason: "ErrImageNeverPull", Message: fmt.Sprintf("Container image %q is not present with pull policy of Never", image)}
		c.record(corev1.EventTypeWarning, c.waiting.Reason, "%s", c.waiting.Message)
	} else {
		c.record(corev1.EventTypeWarning, "Failed", "Failed to pull image %q: %s", image, f.message)
	}
	c.record(corev1.EventTypeWarning, "Failed", "Error: %s", c.waiting.Reason)
}
