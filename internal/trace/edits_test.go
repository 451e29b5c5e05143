package trace

import (
	"fmt"
	"strings"
	"testing"
)

func TestAChangeNamesWhatChangedHoweverLongTheRestIs(t *testing.T) {
	conditions := func(ready, reason string) string {
		var all []string
		for i := range 20 {
			all = append(all, fmt.Sprintf(`{"type": "Step%d", "status": "True", "lastTransitionTime": %q}`, i, reason))
		}
		return fmt.Sprintf(`{"conditions": [%s, {"type": "Ready", "status": %q, "reason": %q}]}`, strings.Join(all, ","), ready, reason)
	}
	long := strings.Repeat("x", 300)
	for _, c := range []struct{ before, after, want string }{
		{conditions("True", "Up"), conditions("False", "NoQuorum"), `conditions[Ready].status: "True" -> "False", conditions[Ready].reason: "Up" -> "NoQuorum", `},
		{`{}`, `{"conditions": [{"type": "Ready", "status": "True"}]}`, `w: conditions[Ready].status: "True"`},
		{`{}`, `{"secrets": [{"name": "only"}]}`, `secrets[only].name: "only"`},
		{`{"rules": [{"host": "` + long + `"}, {"port": 1}]}`, `{"rules": [{"host": "` + long + `"}, {"port": 2}]}`, `w: rules[1].port: 1 -> 2`},
		{`{"args": ["` + long + `"]}`, `{"args": ["` + long + `", "-v"]}`, `xx"] -> ...xxxxxxxxxxxxxxxxxxx","-v"]`},
		{`{"note": "` + long + `a"}`, `{"note": "` + long + `b"}`, `xxa" -> ...xxxxxxxxxxxxxxxxxxxxb"`},
	} {
		e := &Event{Type: TypeChange, Object: Ref{Name: "w"}, Change: &Change{Op: "updated", Old: object(t, c.before), New: object(t, c.after)}}
		if got := e.Describe(); !strings.Contains(got, c.want) || len(got) > 300 {
			t.Errorf("got %s\nwant it short, with %s", got, c.want)
		}
	}
}

func TestAFieldThatIsAskedForComesFirst(t *testing.T) {
	after := object(t, `{"a": 1, "b": 1, "c": 1, "d": 1, "e": 1, "z": {"y": 1}, "zz": 1}`)
	for op, want := range map[string]string{"updated": "0s x updated w: z.y: 1, a: 1, b: 1, c: 1, and 3 more", "created": "0s x created w: z.y: 1"} {
		e := &Event{Type: TypeChange, Actor: "x", Object: Ref{Name: "w"}, Change: &Change{Op: op, New: after}}
		if got := e.Describe("z"); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}
