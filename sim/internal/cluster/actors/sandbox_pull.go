package actors

import (
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
)

// pullErrorShown is how long a failed pull shows as ErrImagePull, before a sync finds it in back-off.
const pullErrorShown = 5 * time.Second

// failedPull is the tries to pull one image, none of which has succeeded.
type failedPull struct {
	image, message string
	at             time.Time
}

// pull reports whether the container's image is on the node, and otherwise has it wait.
func (c *container) pull(script script) bool {
	s, image := c.sandbox, c.spec.Image
	if c.pulled == image {
		return true
	}
	if script.start != never {
		c.pulled, c.failed = image, nil
		return true
	}
	if c.failed == nil || c.failed.image != image {
		c.failed = &failedPull{image: image, message: fmt.Sprintf("failed to pull and unpack image %q: not found", image), at: time.Now()}
	}
	c.waiting = &corev1.ContainerStateWaiting{Reason: "ErrImagePull", Message: c.failed.message}
	if s.past(c.failed.at, pullErrorShown) {
		c.waiting = &corev1.ContainerStateWaiting{Reason: "ImagePullBackOff", Message: fmt.Sprintf("Back-off pulling image %q: ErrImagePull: %s", image, c.failed.message)}
	}
	return false
}
