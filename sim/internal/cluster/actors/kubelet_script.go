package actors

import (
	"fmt"
	"math"
	"strconv"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/ctrlsim/ctrlsim/internal/duration"
)

// A pod's annotation of this prefix and a kubelet delay's name replaces that delay for the pod.
const (
	annotationPrefix   = "ctrlsim.dev/"
	exitCodeAnnotation = annotationPrefix + "exit-code"
)

const never = time.Duration(math.MaxInt64)

// script is how one pod's containers behave.
type script struct {
	start, ready, run, stop time.Duration
	exitCode                int32
}

func (k *kubeletController) scriptOf(pod *corev1.Pod, restarts int32) (script, error) {
	var s script
	text, exits := pod.Annotations[exitCodeAnnotation]
	if exits {
		code, err := strconv.ParseUint(text, 10, 8)
		if err != nil {
			return s, fmt.Errorf("the annotation %s: %q of the pod %s: write a number from 0 to 255", exitCodeAnnotation, text, nameOf(pod))
		}
		s.exitCode = int32(code)
	}
	for _, d := range []struct {
		name string
		into *time.Duration
	}{{delayStart, &s.start}, {delayReady, &s.ready}, {delayRun, &s.run}, {delayStop, &s.stop}} {
		text, given := pod.Annotations[annotationPrefix+d.name]
		switch {
		case text == "never", !given && d.name == delayRun && !exits && pod.Spec.RestartPolicy == corev1.RestartPolicyAlways:
			*d.into = never
		case !given:
			*d.into = k.delay(d.name, nameOf(pod), restarts)
		default:
			var err error
			if *d.into, err = duration.Parse(text); err != nil || *d.into < 0 {
				return s, fmt.Errorf("the annotation %s%s: %q of the pod %s: write a duration such as 90s, or never", annotationPrefix, d.name, text, nameOf(pod))
			}
		}
	}
	return s, nil
}
