package replica

import (
	"fmt"
	"maps"
	"strings"

	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/tools/record"
	"sigs.k8s.io/controller-runtime/pkg/recorder"
)

// A manager's recorders share a channel, so workers that wake together would
// race to record. Each Event waits for its turn instead; its caller does not.

func (m *managed) GetEventRecorder(name string) recorder.EventRecorder {
	return &eventRecorder{inner: m.Manager.GetEventRecorder(name), replica: m.replica, name: name}
}

func (m *managed) GetEventRecorderFor(name string) record.EventRecorder {
	return &coreRecorder{inner: m.Manager.GetEventRecorderFor(name), replica: m.replica, name: name} //nolint:staticcheck // it is the one asked for
}

type eventRecorder struct {
	inner   recorder.EventRecorder
	replica *Replica
	name    string
}

func (r *eventRecorder) Eventf(regarding, related runtime.Object, eventType, reason, action, note string, args ...any) {
	r.AnnotatedEventf(regarding, related, nil, eventType, reason, action, note, args...)
}

func (r *eventRecorder) AnnotatedEventf(regarding, related runtime.Object, annotations map[string]string, eventType, reason, action, note string, args ...any) {
	regarding, related, annotations, note = snapshot(regarding), snapshot(related), maps.Clone(annotations), fmt.Sprintf(note, args...)
	r.replica.record(regarding, []string{"events", r.name, eventType, reason, action, note}, func() {
		r.inner.AnnotatedEventf(regarding, related, annotations, eventType, reason, action, "%s", note)
	})
}

type coreRecorder struct {
	inner   record.EventRecorder
	replica *Replica
	name    string
}

func (r *coreRecorder) Event(object runtime.Object, eventType, reason, message string) {
	r.AnnotatedEventf(object, nil, eventType, reason, "%s", message)
}

func (r *coreRecorder) Eventf(object runtime.Object, eventType, reason, format string, args ...any) {
	r.AnnotatedEventf(object, nil, eventType, reason, format, args...)
}

func (r *coreRecorder) AnnotatedEventf(object runtime.Object, annotations map[string]string, eventType, reason, format string, args ...any) {
	object, annotations, message := snapshot(object), maps.Clone(annotations), fmt.Sprintf(format, args...)
	r.replica.record(object, []string{"core", r.name, eventType, reason, message}, func() {
		r.inner.AnnotatedEventf(object, annotations, eventType, reason, "%s", message)
	})
}

func (r *Replica) record(about runtime.Object, words []string, record func()) {
	namespace, name := nameOf(about)
	r.host.kernel.Post(strings.Join(append(words, r.Actor, namespace, name), " "), func() {
		if !r.Dead() {
			record()
		}
	})
}

// snapshot keeps an object as it is now, since its owner may go on to change it.
func snapshot(object runtime.Object) runtime.Object {
	if object == nil {
		return nil
	}
	return object.DeepCopyObject()
}
