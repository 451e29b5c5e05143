package yamldoc

import (
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"strings"
	"testing"

	"pgregory.net/rapid"
	kubectl "sigs.k8s.io/yaml"

	"github.com/ctrlsim/ctrlsim/internal/input"
)

// sameAsKubectl compares one document with what kubectl's YAML library makes of it.
func sameAsKubectl(t interface{ Errorf(string, ...any) }, file string) {
	var got, want any
	wantErr := kubectl.Unmarshal([]byte(file), &want)
	docs, err := Parse("f", []byte(file))
	if err == nil {
		if got, err = docs[0].JSON(); err == nil {
			data, _ := json.Marshal(got)
			got = nil
			err = json.Unmarshal(data, &got)
		}
	}
	if (err == nil) != (wantErr == nil) || err == nil && !reflect.DeepEqual(got, want) {
		t.Errorf("%q:\n got %#v, %v\nwant %#v, %v", file, got, err, want, wantErr)
	}
}

func TestReadsAsKubectlDoes(t *testing.T) {
	for _, file := range []string{
		"a: [no, NO, nO, y, on, Off, ~, null, '', 'no', !!str 1, !!int '2', !!binary aGk=]",
		"a: [010, 08, 0o17, 0x1F, 0b11, 1_000, 1e3, 1.0, .5, +1, -0, 1:30, 1.2.3, 9223372036854775808]",
		"a: [2026-01-01, 2026-01-01T00:00:00Z, 500m]",
		"{y: 1, 010: 2, 1.50: 3, 'n': 4}",
		"a: .inf",
		"a: x\ty # tab",
		"a: |-\r\n  x  \r\n  y\r\nb: >\r\n  one\r\n  two\r\n",
		"a: &a {x: 1, z: 1}\nb: &b {w: 2, z: 2}\nc: {<<: [*a, *b], x: 3}\nd: '<<'",
		"{\n\t\"a\": [1, \"\\u00e9\"],\n\t\"b\": {\"c\":null}\n}",
		"a: wow! yes\nb: '! c'",
	} {
		sameAsKubectl(t, file)
	}
}

func TestScalarsReadAsKubectlDoes(t *testing.T) {
	scalars := rapid.StringMatching(`[-+.]?[0-9._][0-9_.exXob+-]{0,5}`)
	for seed := range 3000 {
		sameAsKubectl(t, "a: "+scalars.Example(seed))
	}
}

func aliasBomb() string {
	file := "a0: &a0 [x, x]\n"
	for i := range 40 {
		file += fmt.Sprintf("a%d: &a%[1]d [*a%d, *a%[2]d]\n", i+1, i)
	}
	return file
}

func nested(depth int, inside string) string {
	return strings.Repeat("[", depth) + inside + strings.Repeat("]", depth)
}

func TestRefusals(t *testing.T) {
	for _, c := range []struct{ file, at, want string }{
		{"a: 1\r\nb: 2\r\na: 3\r\n", "f:3: ", `duplicate key "a" (the first is on line 1)`},
		{"a:\n\tb: 1\n", "f:2: ", "not tabs"},
		{"a: 1\nb: {name: w-${i}}\n", "f:2: ", "needs quotes"},
		{"a: 1\nb: x ? y : z\n", "f:2: ", "needs quotes"},
		{"a:\u00a01\nb: 2\n", "f:2: ", "no-break space"},
		{"```yaml\na: 1\n```\n", "f:1: ", "Markdown fence"},
		{"a: 1\nb: 'open\n", "f:2: ", "invalid YAML"},
		{"a: 1\nb: *c\n", "f:2: ", "unknown anchor"},
		{"a: 1\nb: caf\xe9\n", "f:2: ", "save the file as UTF-8"},
		{"a\x00:\x00 \x001\x00", "f:1: ", "save the file as UTF-8"},
		{"a: 1\né: ! b\n", "f:2: ", "YAML tag"},
		{"a: &a [*a]\n", "f:1: ", "its own anchor"},
		{"a: {<<: 1}\n", "f:1: ", "merges maps"},
		{"a: {{b}}\n", "f:1: ", "a key must be text"},
		{aliasBomb(), "f:", "aliases expand to more than the limit"},
		{"a: &a " + strings.Repeat("x", 1<<20) + "\nb: [" + strings.Repeat("*a,", 40) + "]", "f:2: ", "aliases expand"},
		{nested(MaxDepth+1, ""), "f:1: ", "deeper than the limit"},
		{nested(20000, ""), "f:1: ", "deeper than the limit"},
		{"a: &a " + nested(150, "") + "\nb: " + nested(150, "*a"), "f:2: ", "deeper than the limit"},
		{nested(1, strings.Repeat("1,", MaxValues)), "f: ", "limit of 500000 values"},
		{strings.Repeat("#", MaxBytes+1), "f: ", "limit of 16 MiB"},
	} {
		_, err := Parse("f", []byte(c.file))
		if !errors.Is(err, input.ErrBad) || !strings.HasPrefix(err.Error(), c.at) || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%.40q:\n got %v\nwant %q with %q", c.file, err, c.at, c.want)
		}
	}
	if _, err := Parse("f", []byte(nested(MaxDepth, ""))); err != nil {
		t.Errorf("at the limit: %v", err)
	}
}

// BenchmarkRefusal takes the costliest files that must be parsed to the end before they are refused.
func BenchmarkRefusal(b *testing.B) {
	for name, file := range map[string]string{
		"values": "v: " + nested(1, strings.Repeat("{a},", MaxValues/2-200)) + "\n" + aliasBomb(),
		"bytes":  "v: " + strings.Repeat("x ", MaxBytes/2-1000) + "\n" + aliasBomb(),
	} {
		b.Run(name, func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				if _, err := Parse("f", []byte(file)); err == nil || !strings.Contains(err.Error(), "aliases") {
					b.Fatal(err)
				}
			}
		})
	}
}
