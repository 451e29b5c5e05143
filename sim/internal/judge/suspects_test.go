package judge

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/ctrlsim/ctrlsim/internal/trace"
	"github.com/ctrlsim/ctrlsim/sim/internal/scenario"
)

// wantBlamed compares the parts and suspects of the checks that failed.
func (r *run) wantBlamed(want string) {
	r.t.Helper()
	var lines []string
	for _, c := range r.finish().Checks {
		lines = append(lines, c.Parts...)
		for _, s := range c.Suspects {
			lines = append(append(append(lines, s.Object+" "+s.Reason), s.Fields...), s.Writes...)
		}
	}
	if got := strings.Join(lines, "\n"); got != strings.TrimSpace(want) {
		r.t.Errorf("got:\n%s\nwant:%s", got, want)
	}
}

// store writes an object of any kind in the namespace shop.
func (r *run) store(at time.Duration, kind, name string, object map[string]any) {
	object["metadata"] = map[string]any{"name": name, "namespace": "shop"}
	c := &trace.Change{Op: "created", Old: r.pods[name], New: object}
	if r.pods[name] = object; c.Old != nil {
		c.Op = "updated"
	}
	r.at = at
	r.emit(trace.Event{Type: trace.TypeChange, Actor: "manager-0", Object: trace.Ref{Kind: kind, Namespace: "shop", Name: name}, Change: c})
}

func withConditions(ready, beat string) map[string]any {
	var conditions []any
	for i := range 30 {
		conditions = append(conditions, map[string]any{"type": fmt.Sprint("Step", i), "status": "True"})
	}
	conditions = append(conditions, map[string]any{"type": "Ready", "status": ready, "reason": "Is" + ready})
	return map[string]any{"status": map[string]any{"conditions": conditions, "message": beat}}
}

func TestTheConditionThatFailedIsNamedWithItsWrite(t *testing.T) {
	for _, where := range []string{
		`self.status.conditions.exists(c, c.type == "Ready" && c.status == "True")`,
		`self.?status.?conditions.orValue([]).exists(c, c.status == "True" && c.type == "Ready")`,
		`self.status.conditions.filter(c, c.type == "Ready")[0].status == "True"`,
	} {
		r := begin(t, "measures: {ready: {count: {kind: Pod, where: '"+where+"'}}}\nconverged: ready == 2")
		r.store(time.Minute, "Pod", "a", withConditions("True", ""))
		r.store(2*time.Minute, "Pod", "a", withConditions("False", ""))
		r.store(3*time.Minute, "Pod", "a", withConditions("False", "later"))
		r.store(4*time.Minute, "Pod", "b", withConditions("True", ""))
		r.wantBlamed("\nPod shop/a does not count towards ready, as `" + where + "` is false" + `
status.conditions[Ready].status is "False"
status.conditions[Ready].reason is "IsFalse"
2m manager-0 updated Pod shop/a: status.conditions[Ready].status: "True" -> "False", status.conditions[Ready].reason: "IsTrue" -> "IsFalse"`)
	}
}

func TestOnlyThePartsThatFailedAreBlamed(t *testing.T) {
	const measures = `
params: {most: 1}
measures:
  perNode: {count: {kind: Pod, where: has(self.spec.nodeName), by: self.spec.nodeName}}
  running: {count: {kind: Pod, where: "self.status.?phase.orValue('') == 'Running'"}}
  noted: {count: {kind: Pod, selector: note=yes}}
  gone: {deleted: {kind: Pod, name: a}}
expect:
  it: >-
    `
	const crowded = "\nPod shop/c counts towards perNode (1 other object also counts)\nspec.nodeName is \"n2\"\n3m scenario created Pod shop/c: spec.nodeName: \"n2\""
	const pending = "\nPod shop/b does not count towards running, as `self.status.?phase.orValue(\"\") == \"Running\"` is false\n" +
		"status.phase is \"Pending\"\n2m scenario created Pod shop/b: status.phase: \"Pending\""
	for check, want := range map[string]string{
		`running > 0 && perNode.all(n, perNode[n] <= most)`: "for n = \"n2\", `perNode[n] <= most` is false: 2 <= 1" + crowded,
		`!('n2' in perNode)`:                  "`\"n2\" in perNode` is true" + crowded,
		`3 - running == 0`:                    "`3 - running == 0` is false: 1 == 0" + pending,
		`most > 0 ? running >= 3 : gone == 9`: "`most > 0` is true: 1 > 0\n`running >= 3` is false: 2 >= 3" + pending,
		`noted == 3`: "Pod shop/c does not count towards noted, as the selector is note=yes\nmetadata.labels.note is absent\n" +
			"no write has set this; the last was: 3m scenario created Pod shop/c",
		`gone == 1`: "Pod shop/a still exists\nmetadata.deletionTimestamp is absent\nno write has set this; the last was: 1m scenario created Pod shop/a",
		`peak('running') < 2`: "`peak(\"running\") < 2` is false: 2 < 2\nPod shop/c changed running at that moment\n" +
			"status.phase is \"Running\"\n3m scenario created Pod shop/c: status.phase: \"Running\"",
		`within(duration('10m'), noted > 0, running == 3)`: pending,
	} {
		r := begin(t, measures+check)
		r.put(time.Minute, "a", pod{node: "n1", phase: "Running", note: "yes"})
		r.put(2*time.Minute, "b", pod{node: "n2", phase: "Pending", note: "yes"})
		r.put(3*time.Minute, "c", pod{node: "n2", phase: "Running"})
		r.wantBlamed(want)
	}
}

func TestOthersLikeTheObjectAndAnOldFieldAreToldInWholeWords(t *testing.T) {
	r := begin(t, `
measures:
  running: {count: {kind: Pod, where: "self.status.phase == 'Running'"}}
expect: {it: running == 3}`)
	r.put(time.Minute, "a", pod{phase: "Pending"})
	r.put(time.Minute, "b", pod{phase: "Pending"})
	for i := range 7 {
		r.put(time.Duration(2+i)*time.Minute, "c", pod{phase: "Pending", note: string(rune('a' + i))})
	}
	r.wantBlamed("Pod shop/c does not count towards running, as `self.status.phase == \"Running\"` is false (2 similar objects also do not count)\n" +
		"status.phase is \"Pending\"\nno write has changed this since 4m; the last was: 8m scenario updated Pod shop/c: metadata.labels.note: \"f\" -> \"g\"")
}

func TestAnObjectThatWasNeverMadeLeadsToTheWriteBeforeACrash(t *testing.T) {
	r := begin(t, "measures: {made: {count: {kind: Secret}}}\nconverged: made == 1")
	r.store(time.Minute, "Pod", "a", map[string]any{})
	r.store(2*time.Minute, "Pod", "a", map[string]any{"done": true})
	r.emit(trace.Event{Type: trace.TypeManagerStop, Actor: "manager-0", Message: "crash"})
	r.store(3*time.Minute, "Pod", "b", map[string]any{})
	r.wantBlamed("Pod shop/a was the last that manager-0 wrote before it stopped\n2m manager-0 updated Pod shop/a: done: true")
}

func TestASuspectShowsNoSecret(t *testing.T) {
	r := begin(t, "measures: {set: {count: {kind: Secret, where: self.data.password == self.type}}}\nconverged: set == 1")
	r.store(time.Minute, "Secret", "s", map[string]any{"type": "Opaque", "data": map[string]any{"password": "aHVudGVyMg=="}})
	r.wantBlamed("Secret shop/s does not count towards set, as `self.data.password == self.type` is false" + `
data.password is "(hidden)"
type is "Opaque"
1m manager-0 created Secret shop/s: data.password: "(hidden)", type: "Opaque"`)
}

func TestTheOneAmongManyIsFoundInTheStore(t *testing.T) {
	var r *run
	r = prepare(t, "measures: {placed: {count: {kind: Pod, where: has(self.spec.nodeName)}}}\nconverged: placed == 1000", "default", Sources{
		List: func(scenario.Objects) (all []map[string]any) {
			for _, object := range r.pods {
				all = append(all, object)
			}
			return all
		},
	})
	r.must(r.Begin())
	for i := range 1000 {
		r.put(time.Minute, fmt.Sprint(i), map[bool]pod{false: {node: "n"}}[i == ledgerObjects+1])
	}
	if kept := len(r.ledger.shelves[r.change("0", &pod{node: "n"}).Object.GroupKind()].present); kept != ledgerObjects {
		t.Errorf("the ledger has %d objects", kept)
	}
	r.wantBlamed("Pod shop/201 does not count towards placed, as `has(self.spec.nodeName)` is false\nspec.nodeName is absent\nits writes are not kept in a run of this size")
}
