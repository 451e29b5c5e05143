package actors

import (
	"fmt"
	"slices"
	"time"

	"golang.org/x/time/rate"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// A recorder lets a burst of Events of each type about one object through, and then one in each period.
const (
	eventBurst  = 25
	eventPeriod = 5 * time.Minute
)

// podEvents is the Events about one pod. One that repeats is counted, as client-go's recorder does it.
type podEvents struct {
	pending []occurrence
	written map[occurrence]*corev1.Event
	limits  map[string]*rate.Limiter
}

type occurrence struct{ fieldPath, kind, reason, message string }

// record notes an Event for the pod's next sync to write. Only a pod that a rule of `cluster.pods` is about has any.
func (c *container) record(kind, reason, format string, args ...string) {
	s, rules := c.sandbox, c.sandbox.kubelet.rules
	if rules == nil || !slices.ContainsFunc(s.containers, func(c *container) bool { return rules.Chooses(c.forRules()) }) {
		return
	}
	if s.events == nil {
		s.events = &podEvents{written: map[occurrence]*corev1.Event{}, limits: map[string]*rate.Limiter{}}
	}
	list, values := "containers", make([]any, len(args))
	if !c.main() {
		list = "initContainers"
	}
	for i, arg := range args {
		values[i] = arg
	}
	s.events.pending = append(s.events.pending, occurrence{"spec." + list + "{" + c.spec.Name + "}", kind, reason, fmt.Sprintf(format, values...)})
	s.kubelet.queue.add(s.name)
}

// writeEvents drops one that the server refuses, as a recorder does.
func (s *sandbox) writeEvents() {
	if s.events == nil {
		return
	}
	pending := s.events.pending
	s.events.pending = nil
	for _, o := range pending {
		event, known := s.events.written[o]
		if !known {
			event = s.newEvent(o)
			s.events.written[o] = event
		}
		event.Count, event.LastTimestamp = event.Count+1, now()
		if s.events.limits[o.kind] == nil {
			s.events.limits[o.kind] = rate.NewLimiter(rate.Every(eventPeriod), eventBurst)
		}
		if !s.events.limits[o.kind].Allow() {
			continue
		}
		if s.kubelet.get(idOf(eventKind, nameOf(event))) == nil {
			_ = s.kubelet.create(eventKind, event)
		} else {
			_, _ = s.kubelet.send("patch", eventKind, nameOf(event), "", map[string]any{"count": event.Count, "lastTimestamp": event.LastTimestamp})
		}
	}
}

func (s *sandbox) newEvent(o occurrence) *corev1.Event {
	pod := s.pod
	return &corev1.Event{
		ObjectMeta:     metav1.ObjectMeta{Namespace: pod.Namespace, Name: fmt.Sprintf("%.230s.%x", pod.Name, time.Now().UnixNano()+int64(len(s.events.written)))},
		InvolvedObject: corev1.ObjectReference{APIVersion: "v1", Kind: podKind.Kind, Namespace: pod.Namespace, Name: pod.Name, UID: pod.UID, FieldPath: o.fieldPath},
		Type:           o.kind, Reason: o.reason, Message: o.message, FirstTimestamp: now(),
		Source: corev1.EventSource{Component: kubelet, Host: pod.Spec.NodeName}, ReportingController: kubelet, ReportingInstance: pod.Spec.NodeName,
	}
}
