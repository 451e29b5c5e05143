package scenario_test

import (
	"strconv"
	"strings"
	"testing"

	. "github.com/ctrlsim/ctrlsim/sim/internal/scenario"
)

func TestWhichExpectationsOutlastAFault(t *testing.T) {
	const body = `params: {which: tries, n: 2}
measures:
  pods: {count: {kind: Pod}}
  perNode: {count: {kind: Pod, by: self.spec.nodeName}}
  made: {created: {kind: Pod}}
  tries: {calls: {kind: Pod}}
  placing: {wait: {kind: Pod, until: has(self.spec.nodeName)}}
  orphans: {state: {service: cloud, key: orphans}}
  gauge: {metric: {name: shortage}}
  counter: {metric: {name: syncs_total}}
converged: pods == 1
`
	for _, c := range []struct{ source, lasting, reason string }{
		{"pods == n && made == n && orphans + gauge + evictions + spent == 0", "pods == n && made == n && orphans + gauge + evictions + spent == 0", ""},
		{"peak('pods') <= ${n}", "peak('pods') <= (n)", ""},
		{"'writes' in perNode", "'writes' in perNode", ""},
		{"convergence < duration('1m')", "", "convergence depends on timing"},
		{"recovery < duration('1m') || pods == 1", "", "recovery depends on timing"},
		{"pods > now.getMinutes()", "", "now depends on timing"},
		{"at(pods, duration('1m')) == 1", "", "at() depends on timing"},
		{"minGap('made') > duration('1s')", "", "minGap() depends on timing"},
		{"peak('placing') < duration('1s')", "", "placing depends on timing"},
		{"peak(which) < 3", "", "tries counts tries"},
		{"within('1m', tries > 0, now > duration('1m')) || errors == 0", "within('1m', tries > 0, now > duration('1m')) || errors == 0", ""},
		{"errors == 0", "", "errors counts tries"},
		{"counter == 1", "", "counter counts tries"},
		{
			"(pods == 1 || made > 2) && writes < 5 && perNode.all(k, k != 'a&&b' && perNode[?k].orValue(0) < 2.0)",
			`(pods == 1 || made > 2) && (perNode.all(k, k != "a&&b" && perNode[?k].orValue(0) < 2.0))`, "writes counts tries",
		},
	} {
		o, err := mustPlan(t, body+"expect: {e: "+strconv.Quote(c.source)+"}", Input{}).Outline()
		if err != nil {
			t.Fatal(err)
		}
		e := o.Expect[0]
		if e.Lasting != c.lasting || (c.reason == "") != (e.Fragile == nil) || e.Fragile != nil && !strings.HasPrefix(e.Fragile[0].Reason, c.reason) {
			t.Errorf("%s: got %+v", c.source, e)
		}
	}
}
