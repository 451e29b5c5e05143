package expr

import (
	"errors"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/ctrlsim/ctrlsim/internal/input"
	"github.com/ctrlsim/ctrlsim/sim/internal/catalog"
)

var pos = input.Pos{File: "s.yaml", Line: 7}

func object(fields map[string]*catalog.Field) *catalog.Field {
	return &catalog.Field{Shape: catalog.Struct, Fields: fields}
}

func testScope() Scope {
	text := &catalog.Field{Shape: catalog.String}
	widget := object(map[string]*catalog.Field{
		"kind":     text,
		"metadata": object(map[string]*catalog.Field{"name": text, "namespace": text, "labels": {Shape: catalog.Map, Elem: text}}),
		"spec": object(map[string]*catalog.Field{
			"replicas": {Shape: catalog.Integer}, "memory": {Shape: catalog.Scalar}, "cpu": {Shape: catalog.Scalar},
			"paused": {Shape: catalog.Boolean}, "extra": {},
		}),
		"status": object(map[string]*catalog.Field{
			"phase":      text,
			"conditions": {Shape: catalog.List, Elem: object(map[string]*catalog.Field{"type": text, "status": text})},
		}),
	})
	return Scope{
		Params: map[string]any{
			"widgets": int64(10), "share": 0.25, "gap": 30 * time.Second, "zone": "a",
			"sizes": []any{int64(1), 2.5}, "waits": map[string]any{"z": time.Minute, "y": time.Hour, "x": time.Second},
		},
		Index: true, Self: widget, Old: widget,
	}
}

var testVars = Vars{Index: 3, Old: map[string]any{"spec": map[string]any{"replicas": int64(1)}}, Self: map[string]any{
	"kind":     "Widget",
	"metadata": map[string]any{"name": "w", "namespace": "shop", "labels": map[string]any{"d": "", "b": "", "a": "", "c": ""}},
	"spec":     map[string]any{"replicas": int64(2), "memory": "1536Mi", "cpu": int64(4), "extra": map[string]any{"any": "90s"}},
	"status":   map[string]any{"conditions": []any{map[string]any{"type": "Ready", "status": "True"}}},
}}

func TestValues(t *testing.T) {
	for source, want := range map[string]any{
		"widgets / 4":                        int64(2),
		"widgets * share":                    2.5,
		"1 + share - self.spec.replicas":     -0.75,
		"widgets / 4.0":                      2.5,
		"widgets == 10.0 && 10.0 == widgets": true,
		"size(sizes) != 2.0":                 false,
		"share < 1 && 1 > share":             true,
		"i > 2 ? widgets : 0.5":              int64(10),
		"math.ceil(widgets) + math.floor(share) + math.greatest(1, 2)": 12.0,
		"i * gap":                                                 90 * time.Second,
		"gap * 0.1 + gap / 3":                                     13 * time.Second,
		"waits.z / gap":                                           2.0,
		"duration('2d') + duration(gap)":                          48*time.Hour + 30*time.Second,
		"duration(self.spec.extra.any)":                           90 * time.Second,
		"waits.y.getMinutes()":                                    int64(60),
		"timestamp('2026-01-01T00:00:00Z') + gap":                 time.Date(2026, 1, 1, 0, 0, 30, 0, time.UTC),
		"quantity(self.spec.memory) + quantity('512Mi')":          "2Gi",
		"quantity('1Gi') * i":                                     "3Gi",
		"quantity('1') / 4":                                       "250m",
		"quantity(self.spec.memory) / quantity('1Gi')":            1.5,
		"quantity(self.spec.cpu) == 4 && quantity('100m') == 0.1": true,
		"quantity('1Gi') > quantity('1G') && double(quantity('2k')) > 1999": true,
		"quantity('1Gi').isLessThan(quantity(self.spec.memory))":            true,
		"self.spec.memory > quantity('1Gi') && quantity('1Gi') == '1024Mi'": true,
		"self.spec.memory == 3":               false,
		"self.?status.?phase.orValue('none')": "none",
		"self.status.conditions.exists(c, c.type == 'Ready' && c.status == 'True')": true,
		"self.spec.replicas > old.spec.replicas":                                    true,
		"self.metadata.labels.map(k, k).join('')":                                   "abcd",
		"{'z': 1, 'x': 2, 'y': 3}.transformList(k, v, v)":                           []any{int64(2), int64(3), int64(1)},
		"'%s-%d'.format([zone.upperAscii(), i])":                                    "A-3",
		"{'a': [null, sizes.sum() > 0 || true]}":                                    map[string]any{"a": []any{nil, true}},
		"[1].map(widgets, widgets)[0] + widgets":                                    int64(11),
		"type(zone) == string":                                                      true,
		"[1, 2].map(i, i + 1)":                                                      []any{int64(2), int64(3)},
	} {
		p, err := Compile(pos, source, testScope())
		if err != nil {
			t.Errorf("%s: %v", source, err)
			continue
		}
		if got, err := p.Value(testVars); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%s = %#v, %v; want %#v", source, got, err, want)
		}
	}
}

func wantBadInput(t *testing.T, source string, err error, want string) {
	t.Helper()
	if !errors.Is(err, input.ErrBad) || !strings.HasPrefix(err.Error(), "s.yaml:7: in `"+source+"`: ") || !strings.Contains(err.Error(), want) {
		t.Errorf("%s: got %v; want bad input with %q", source, err, want)
	}
}

func TestRefusedBeforeTheRun(t *testing.T) {
	for source, want := range map[string]string{
		"widgts + 1":                                                  `unknown param "widgts" (did you mean "widgets"?)`,
		"widgets +":                                                   "Syntax error",
		"self.spec.replica":                                           `self.spec: unknown field "replica" (did you mean "replicas"?)`,
		"has(old.stauts)":                                             `did you mean "status"`,
		"self.?status.?phaze.orValue('')":                             `self.status: unknown field "phaze"`,
		"self['spec'][?'pausd'].hasValue()":                           `did you mean "paused"`,
		"'phaze' in self.status":                                      `did you mean "phase"`,
		"self.status.conditions[0].tpye":                              `did you mean "type"`,
		"self.status.conditions.type":                                 `self.status.conditions is a list, and has no field "type"`,
		"self.status.conditions.exists(c, c.tpye == 'Ready')":         `c: unknown field "tpye"`,
		"self.status.conditions.all(n, c, c.tpye == 'Ready')":         `c: unknown field "tpye"`,
		"self.?status.?conditions.orValue([]).exists(c, has(c.tpye))": `c: unknown field "tpye"`,
		"self.status.conditions.filter(c, c.type == 'Ready').all(d, d.staus)": `d: unknown field "staus"`,
		"[self.spec].map(s, s)[0].pausd":                                      `did you mean "paused"`,
		"self.?status.optMap(s, s.phaze)":                                     `did you mean "phase"`,
		"(i > 0 ? self : old).spek":                                           `did you mean "spec"`,
		"self.status.conditions.exists(c, c.status == true)":                  "cannot compare a string with true or false",
		"self.?status.?phase != 'Ready'":                                      "orValue",
		"gap < 30":                                                            "duration('90s')",
		"widgets != '10'":                                                     "cannot compare an integer with a string",
		"i / widgets < 0.1":                                                   "drops the remainder",
		"zone + 1":                                                            "no matching overload",
		"duration('2 days')":                                                  `"2 days" is not a duration`,
		"quantity('4GB')":                                                     "quantities must match",
		"duraton('1s')":                                                       `did you mean "duration"`,
		"math.ciel(share)":                                                    `did you mean "math.ceil"`,
		"now":                                                                 "only in checks",
		"peak('m')":                                                           "only under `expect`",
	} {
		_, err := Compile(pos, source, testScope())
		wantBadInput(t, source, err, want)
	}
	_, err := CompileCondition(pos, "self.spec.replicas", testScope())
	wantBadInput(t, "self.spec.replicas", err, "expected true or false, but this gives an integer")
}

func TestAnErrorIsNeverFalse(t *testing.T) {
	for source, want := range map[string]string{
		"self.status.phase == 'Ready'": "on Widget shop/w: no such key: phase; guard a field that may be absent with has()",
		"self.spec.extra.any":          "expected true or false, but this gives a string",
		"self.spec.extra.any != gap":   "cannot compare a string with a duration",
		"quantity('1') != zone":        "cannot compare a quantity with a string",
		"self.spec.memory < 3":         "cannot compare a string with an integer",
		"self.spec.memory * 2 > 3":     "cannot work out a string * an integer",
		"gap / (i - 3) > gap":          "division by zero",
		"gap * 1e18 > gap":             "too long",
		"lists.range(2000).all(a, lists.range(2000).all(b, true)) || true":                 "costs too much",
		"[zone]" + strings.Repeat(".map(s, s+s+s+s+s+s+s+s)", 9) + ".size() > 0":           "costs too much",
		"zone" + strings.Repeat(".replace('a', 'aaaaaaaaaaaaaaaa')", 7) + ".contains('b')": "costs too much",
	} {
		p, err := CompileCondition(pos, source, testScope())
		if err != nil {
			t.Errorf("%s: %v", source, err)
			continue
		}
		_, err = p.Bool(testVars)
		wantBadInput(t, source, err, want)
	}
}

func TestConstant(t *testing.T) {
	for source, want := range map[string]bool{"widgets * 2": true, "sizes.map(i, i)": true, "i": false, "has(self.spec)": false} {
		if p, err := Compile(pos, source, testScope()); err != nil || p.Constant() != want {
			t.Errorf("%s: error %v, or Constant is not %v", source, err, want)
		}
	}
}
