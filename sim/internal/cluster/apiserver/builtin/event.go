package builtin

import (
	"cmp"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	eventsv1 "k8s.io/api/events/v1"
	"k8s.io/apimachinery/pkg/api/validate/content"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"
)

// The longest texts that an event with an eventTime may have.
const (
	maxEventWord = 128
	maxEventNote = 1024
)

func validateCoreEvent(f *fieldErrors, e, _ *corev1.Event) {
	about := e.InvolvedObject.Namespace
	if e.EventTime.IsZero() {
		f.invalidIf(e.Namespace != cmp.Or(about, metav1.NamespaceDefault), field.NewPath("involvedObject", "namespace"), about, "does not match event.namespace")
		return
	}
	f.timedEvent("reportingComponent", &eventsv1.Event{
		ObjectMeta: e.ObjectMeta, Regarding: e.InvolvedObject, Action: e.Action, Reason: e.Reason, Note: e.Message,
		ReportingController: e.ReportingController, ReportingInstance: e.ReportingInstance,
	})
}

func validateEvent(f *fieldErrors, e, old *eventsv1.Event) {
	if old == nil {
		if f.require(!e.EventTime.IsZero(), field.NewPath("eventTime")) {
			f.timedEvent("reportingController", e)
		}
		f.invalidIf(e.Type != corev1.EventTypeNormal && e.Type != corev1.EventTypeWarning, field.NewPath("type"), "", fmt.Sprintf("has invalid value: %v", e.Type))
		return
	}
	f.immutable(field.NewPath("involvedObject"), e.Regarding, old.Regarding)
	f.immutable(field.NewPath("reason"), e.Reason, old.Reason)
	f.immutable(field.NewPath("message"), e.Note, old.Note)
	f.immutable(field.NewPath("type"), e.Type, old.Type)
	f.immutable(field.NewPath("action"), e.Action, old.Action)
}

// timedEvent names the other fields as the core kind does, whichever API was used.
func (f *fieldErrors) timedEvent(controllerField string, e *eventsv1.Event) {
	f.invalidIf(e.Regarding.Namespace == "" && e.Namespace != metav1.NamespaceDefault && e.Namespace != metav1.NamespaceSystem,
		field.NewPath("involvedObject", "namespace"), "", "does not match event.namespace")
	f.require(e.ReportingController != "", field.NewPath(controllerField))
	f.invalid(field.NewPath(controllerField), e.ReportingController, content.IsLabelKey(e.ReportingController)...)
	for _, word := range [][2]string{{"reportingInstance", e.ReportingInstance}, {"action", e.Action}, {"reason", e.Reason}} {
		f.require(word[1] != "", field.NewPath(word[0]))
		f.invalidIf(len(word[1]) > maxEventWord, field.NewPath(word[0]), "", fmt.Sprintf("can have at most %d characters", maxEventWord))
	}
	f.invalidIf(len(e.Note) > maxEventNote, field.NewPath("message"), "", fmt.Sprintf("can have at most %d characters", maxEventNote))
}
