package scenario_test

import (
	"fmt"
	"io/fs"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/ctrlsim/ctrlsim/sim/internal/run"
	. "github.com/ctrlsim/ctrlsim/sim/internal/scenario"
)

var (
	bigText  = strings.Repeat("x", 500_000)
	bigParam = "params: {big: " + bigText + ", n: 1}\n"
)

func mapWith(name, value string) string {
	return "{apiVersion: v1, kind: ConfigMap, metadata: {name: '" + name + "'}, data: {a: \"" + value + "\"}}"
}

func stepOf(count any, verb string) string {
	return fmt.Sprintf("- {at: 0s, repeat: {count: %v, every: 1ms}, %s}\n", count, verb)
}

func numbered(count int, line string) string {
	var b strings.Builder
	for i := range count {
		b.WriteString(strings.ReplaceAll(line, "#", fmt.Sprint(i)))
	}
	return b.String()
}

// sized does what loading a file does, with a file big.yaml beside it.
func sized(file string) ([]*File, error) {
	beside := fstest.MapFS{"big.yaml": {Data: []byte(mapWith("big", bigText))}}
	scenarios, err := run.Format.Parse("s.yaml", []byte(file), func(name string) ([]byte, error) { return fs.ReadFile(beside, name) })
	if err != nil {
		return nil, err
	}
	return scenarios, CheckSize(scenarios)
}

func TestAVariantThatExpandsTooFarIsRefused(t *testing.T) {
	const played = "limit of 30000000 values"
	many := stepOf(100_000, "apply: "+mapWith("m${i}", "small"))
	for name, c := range map[string]struct{ body, want string }{
		"inline":             {"timeline:\n" + stepOf(100_000, "apply: "+mapWith("m${i}", bigText)), played},
		"from a file":        {"timeline:\n" + stepOf(100_000, "apply: {file: big.yaml}"), played},
		"a computed file":    {"timeline:\n" + stepOf(100_000, `apply: {file: "${i < 0 ? 'none' : 'big'}.yaml"}`), played},
		"a param":            {bigParam + "timeline:\n" + stepOf(100_000, "apply: "+mapWith("m${i}", "${big}")), played},
		"late repetitions":   {bigParam + "timeline:\n" + stepOf(100_000, "apply: "+mapWith("m${i}", "${i < 9000 ? '' : big}")), played},
		"a long key":         {bigParam + "timeline:\n" + stepOf(100_000, "patch: {kind: ConfigMap, name: a, merge: {data: {'${big}': a}}}"), played},
		"a repeated patch":   {bigParam + "timeline:\n" + stepOf(100_000, "patch: {kind: ConfigMap, name: a, merge: {data: {a: '${big}'}}}"), played},
		"a patch of all":     {bigParam + "timeline:\n" + stepOf(1, "patch: {kind: ConfigMap.core, merge: {data: {a: '${big}'}}}") + many, played},
		"a reaction":         {bigParam + "timeline:\n" + many + "reactions:\n- {when: {kind: ConfigMap}, apply: " + mapWith("${self.metadata.name}", "${big}") + "}\n", played},
		"many steps":         {"timeline:\n" + strings.Repeat("- {at: 0s, apply: {file: big.yaml}}\n", 3000), played},
		"one long step":      {"timeline:\n- at: 0s\n  apply:\n" + strings.Repeat("  - file: big.yaml\n", 3000), played},
		"steps that compute": {bigParam + "timeline:\n" + strings.Repeat(stepOf(1, "apply: "+mapWith("m", "${i < 0 ? '' : big}")), 100), "params expand"},
		"one long text":      {bigParam + "timeline:\n" + stepOf(2, "apply: "+mapWith("m${i}", strings.Repeat("${i < 0 ? '' : big}", 100))), "params expand"},
	} {
		t.Run(name, func(t *testing.T) {
			scenarios, err := sized(head + c.body)
			wantBad(t, err, "s.yaml:", c.want)
			_, err = scenarios[0].Plan(Input{})
			wantBad(t, err, "s.yaml:", c.want)
		})
	}
}

func TestAFileWhoseVariantsAddUpTooFarIsRefused(t *testing.T) {
	variants := func(count int, more string) string { return "variants:\n" + numbered(count, "- {name: v#"+more+"}\n") }
	scenarios := func(count int, body string) string {
		return numbered(count, "---\n"+strings.Replace(head, "test", "s#", 1)+body)
	}
	large := "timeline:\n" + stepOf(1000, "apply: {file: big.yaml}")
	for name, c := range map[string]struct{ file, want string }{
		"variants":             {head + variants(100_000, ""), "limit of 2000 scenarios and variants"},
		"scenarios":            {scenarios(2001, ""), "limit of 2000 scenarios and variants"},
		"both":                 {scenarios(50, variants(50, "")), "limit of 2000 scenarios and variants"},
		"a large base":         {head + bigParam + variants(1000, ""), "limit of 10000000 values"},
		"a large file":         {head + "timeline:\n" + stepOf(1, "apply: {file: big.yaml}") + variants(1000, ""), "limit of 10000000 values"},
		"large configs":        {head + bigParam + variants(100, ", config: {a: '"+strings.Repeat("${big}", 10)+"'}"), "limit of 10000000 values"},
		"a large timeline":     {head + large + variants(30, ""), "limit of 300000000 values"},
		"large scenarios":      {scenarios(30, large), "limit of 300000000 values"},
		"one enormous variant": {head + bigParam + "timeline:\n" + stepOf("'${n}'", "apply: {file: big.yaml}") + variants(1, ", params: {n: 100000}"), "limit of 30000000 values"},
	} {
		t.Run(name, func(t *testing.T) {
			_, err := sized(c.file)
			wantBad(t, err, "s.yaml:", c.want)
		})
	}
}

func TestLargeJobsBelowTheLimitsAreAccepted(t *testing.T) {
	many := stepOf(1_000_000, "apply: "+mapWith("m${i}", "small"))
	for _, body := range []string{
		"timeline:\n" + many + strings.Repeat(stepOf(1, "patch: {kind: ConfigMap, merge: {data: {a: b}}}"), 100),
		bigParam + "timeline:\n" + many + stepOf(1, "patch: {kind: ConfigMap, name: m1, merge: {data: {a: '${big}'}}}"),
		"timeline:\n" + stepOf(1000, "apply: {file: big.yaml}") + "variants: [{name: a}, {name: b}]\n",
		"variants:\n" + numbered(1999, "- {name: v#}\n"),
	} {
		scenarios, err := sized(head + body)
		if err == nil {
			_, err = scenarios[0].Plan(Input{})
		}
		if err != nil {
			t.Error(err)
		}
	}
}

func TestRepetitionsThatWereNotTriedCountDuringTheRun(t *testing.T) {
	p := mustPlan(t, bigParam+"timeline:\n"+stepOf(100_000, "apply: "+mapWith("m${i}", "${i % 10 == 5 ? big : ''}")), Input{})
	var err error
	for i := 5; err == nil && i < 100_000; i += 10 {
		_, err = p.Timeline[0].Action(i)
	}
	wantBad(t, err, "s.yaml:7", "limit of 30000000 values")
}

func TestOneExpressionCannotTakeTheMemory(t *testing.T) {
	for _, source := range []string{"lists.range(100000).map(n, big + string(n))", "lists.range(100000).map(n, many)"} {
		_, err := load(head+"params: {big: "+bigText+", many: '${lists.range(10000)}'}\nconfig: {a: '${"+source+"}'}", Input{})
		wantBad(t, err, "s.yaml:6", "costs too much")
	}
}

func TestAnErrorQuotesLittle(t *testing.T) {
	for _, long := range []string{strings.Repeat("x", 100_000), strings.Repeat("ü y ", 20_000)} {
		for body, want := range map[string]string{
			"? @\n: 1":                           "unknown key",
			"env: {? @ : a, ? @ : b}":            "duplicate key",
			"env: *" + bigText:                   "referenced",
			"start: @":                           "is not a time",
			"cluster: {latency: @}":              "is not a duration",
			"params: {? @! : 1}":                 "ASCII letters",
			"show: [@]":                          "unknown measure",
			"env: {A: '${\"@\" + 1}'}":           "in `",
			"env: {A: '${{\"a\": 1}[\"@\"]}'}":   "in `",
			atZero("apply: {file: @}"):           "does not exist",
			atZero("delete: {kind: @}"):          "unknown kind",
			"variants: [{name: @}, {name: @}]\n": "the first is on line",
		} {
			_, err := load(head+strings.ReplaceAll(body, "@", long), Input{})
			if wantBad(t, err, "s.yaml:", want); err != nil && len(err.Error()) > 1000 {
				t.Errorf("%.40s: the error has %d bytes", body, len(err.Error()))
			}
		}
		_, err := load(head+"params: {n: 1}", Input{Set: map[string]string{"n": long}})
		if wantBad(t, err, "--set n=", "expected a number"); err != nil && len(err.Error()) > 1000 {
			t.Errorf("--set: the error has %d bytes", len(err.Error()))
		}
	}
}
