package trace

import (
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode/utf8"
)

// Clock words a virtual time or duration, to the millisecond: "26m0.03s", "2h", "5ms".
func Clock(d time.Duration) string {
	if d.Abs() >= time.Millisecond {
		d = d.Round(time.Millisecond)
	}
	text := d.String()
	if strings.HasSuffix(text, "m0s") {
		text = strings.TrimSuffix(text, "0s")
	}
	if strings.HasSuffix(text, "h0m") {
		text = strings.TrimSuffix(text, "0m")
	}
	return text
}

// Describe gives one line for people, beginning with the event's time. Of a change
// it names the given fields first.
func (e *Event) Describe(fields ...string) string { return Clock(e.At) + " " + e.Words(fields...) }

// Words is Describe without the time.
func (e *Event) Words(fields ...string) string {
	return strings.Join(strings.Fields(e.words(fields)), " ")
}

func (e *Event) words(fields []string) string {
	switch e.Type {
	case TypeManagerStart:
		return e.Actor + " started"
	case TypeManagerStop:
		return e.Actor + " stopped: " + clip(e.Message)
	case TypeChange:
		return e.changeWords(fields)
	case TypeCall:
		return e.callWords()
	case TypeEnqueue:
		text := fmt.Sprintf("%s queued %s (%s %s", e.Controller, e.Object, e.Cause, e.Trigger)
		if e.Delay > 0 {
			text += " in " + Clock(e.Delay)
		}
		return strings.TrimSpace(text) + ")"
	case TypeReconcileStart:
		return fmt.Sprintf("%s began to reconcile %s", e.Controller, e.Object)
	case TypeReconcileEnd:
		return fmt.Sprintf("%s reconciled %s: %s", e.Controller, e.Object, e.Outcome.Words())
	case TypeSample, TypeCheck:
		return fmt.Sprintf("%s %s = %v", e.Type, e.Name, e.Value)
	default:
		return string(e.Type) + " " + clip(e.Message)
	}
}

func (e *Event) changeWords(fields []string) string {
	text := fmt.Sprintf("%s %s %s", e.Author(), e.Change.Op, e.Object)
	if e.Change.Op != "updated" && len(fields) == 0 {
		return text
	}
	edits := e.Edits()
	if e.Change.Op != "updated" {
		edits = slices.DeleteFunc(edits, func(edit Edit) bool { return !slices.ContainsFunc(fields, edit.Touches) })
	}
	if len(edits) == 0 {
		return text
	}
	return text + ": " + editWords(Telling(edits, fields...))
}

func (e *Event) callWords() string {
	call := e.Call
	text := fmt.Sprintf("%s called %s %s", e.Actor, call.Service, call.Operation)
	if call.Service == "" {
		text = fmt.Sprintf("%s sent %s %s %s", e.Actor, call.Operation, e.Object, call.Subresource)
	} else if e.Object.Name != "" {
		text += fmt.Sprintf(" %s%s on %s", call.Path, clip(call.Command), e.Object)
	}
	text = strings.TrimSpace(text)
	if call.Status == 0 {
		text += ": gave up"
	} else {
		text += fmt.Sprintf(": %d %s", call.Status, clip(call.Error))
	}
	if call.Fault != "" {
		text += " (fault: " + call.Fault + ")"
	}
	return text
}

// Words says how a reconcile ended. A nil Outcome is a plain success.
func (o *Outcome) Words() string {
	switch {
	case o == nil:
		return "ok"
	case o.Error != "":
		return "error: " + clip(o.Error)
	case o.RequeueAfter > 0:
		return "again in " + Clock(o.RequeueAfter)
	case o.Requeue:
		return "again with backoff"
	default:
		return "ok"
	}
}

// clip keeps a line readable when a user's text is long.
func clip(text string) string { return clipTo(text, 200) }

func clipTo(text string, longest int) string {
	if utf8.RuneCountInString(text) <= longest {
		return text
	}
	return string([]rune(text)[:longest]) + "..."
}
