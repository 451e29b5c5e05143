package scenario_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	. "github.com/ctrlsim/ctrlsim/sim/internal/scenario"
)

func TestParamTypes(t *testing.T) {
	p := mustPlan(t, `params:
  total: ${half * 2}
  half: 25
  rate: 0.5
  on: true
  country: NO
  quoted: "12"
  wait: 1h 30m
  alsoWait: "2d"
  notAWait: ${'500m'}
  some: [1, 5s]
  keyed: {half: "${wait + wait}"}
  size: ${size(some) + keyed.size()}
`, Input{})
	equal(t, "params", p.Params, object{
		"total": int64(50), "half": int64(25), "rate": 0.5, "on": true, "country": "NO", "quoted": "12",
		"wait": 90 * time.Minute, "alsoWait": 48 * time.Hour, "notAWait": "500m",
		"some": []any{int64(1), 5 * time.Second}, "keyed": object{"half": 3 * time.Hour}, "size": int64(3),
	})
}

func TestExpansion(t *testing.T) {
	p := mustPlan(t, `params: {cpu: 500m, version: 1.10, n: 2, wait: 90s}
env:
  SPELLED: ${cpu} and ${ version }
  WHOLE: ${cpu}
  SUM: ${wait + wait}/${n * 2}
  BRACES: "${ {'}': 'a'}['}'] }"
  LITERAL: $${HOME} $HOME $$
  KEY_${n}: x
`, Input{})
	equal(t, "env", p.Env, map[string]string{
		"SPELLED": "500m and 1.10", "WHOLE": "500m", "SUM": "3m0s/4", "BRACES": "a", "LITERAL": "${HOME} $HOME $$", "KEY_2": "x",
	})
}

func TestSet(t *testing.T) {
	const body = "params: {n: 1, twice: '${n * 2}', f: 0.5, b: true, s: a, d: 1m, l: [a], m: {a: 1}}\n"
	for _, c := range []struct {
		name, text, read string
		want             any
	}{
		{"n", "21", "twice", int64(42)},
		{"n", "1e3", "n", int64(1000)},
		{"f", "2", "f", 2.0},
		{"b", "no", "b", false},
		{"s", "007", "s", "007"},
		{"s", "'x y'", "s", "x y"},
		{"s", "a: [", "s", "a: ["},
		{"s", "", "s", ""},
		{"d", "2d", "d", 48 * time.Hour},
		{"l", "[b, c]", "l", []any{"b", "c"}},
	} {
		equal(t, c.name+"="+c.text, mustPlan(t, body, Input{Set: map[string]string{c.name: c.text}}).Params[c.read], c.want)
	}
	for set, want := range map[string]string{
		"n=many": "expected a number", "n=": "expected a number", "n=010": "octal", "b=2": "true or false",
		"d=60": "bare number", "d=[1s]": "a duration", "l=a": "a list", "m=a": "a map", "twcie=1": `did you mean "twice"`,
	} {
		name, text, _ := strings.Cut(set, "=")
		_, err := load(head+body, Input{Set: map[string]string{name: text}})
		wantBad(t, err, "--set", want)
	}
}

func TestParamsCannotMultiplyWithoutEnd(t *testing.T) {
	for _, next := range []string{`["${p%d}", "${p%[1]d}"]`, `"${p%d}${p%[1]d}"`} {
		body := "params:\n  p0: text\n"
		for i := range 60 {
			body += fmt.Sprintf("  p%d: %s\n", i+1, fmt.Sprintf(next, i))
		}
		_, err := load(head+body, Input{})
		wantBad(t, err, "s.yaml:", "params expand to more than the limit")
	}
}
