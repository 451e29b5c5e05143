package explore

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/ctrlsim/ctrlsim/internal/endstate"
	"github.com/ctrlsim/ctrlsim/internal/yamldoc"
)

// maxEndChecks bounds the differences that a find tells of. One lost write can change many fields.
const maxEndChecks = 6

// endCheck is a difference in the end state as an ordinary expectation, so that `run` fails on it too.
type endCheck struct {
	endstate.Difference
	name, condition string
	measures        []yamldoc.Entry
}

func (d *document) endChecks(differences []endstate.Difference) (checks []endCheck) {
	n := 0
	for _, difference := range differences[:min(len(differences), maxEndChecks)] {
		check := endCheck{Difference: difference}
		var prefix string
		for taken := true; taken; taken = d.hasName(check.name, prefix) {
			n++
			check.name, prefix = fmt.Sprint(strings.ReplaceAll(string(difference.Sort), " ", "-"), "-", n), fmt.Sprint("end", n)
		}
		var terms []string
		for _, m := range difference.Check.Measures {
			name := prefix + strings.ToUpper(m.Type[:1]) + m.Type[1:]
			terms, check.measures = append(terms, name), append(check.measures, yamldoc.Entry{Key: plain(name), Value: with(nil, m.Type, measureKeys(m))})
		}
		sum := strings.Join(terms, " + ")
		if difference.Check.Peak {
			sum = "peak(" + sum + ")"
		}
		check.condition = strings.Join([]string{sum, difference.Check.Relation, strconv.FormatFloat(difference.Check.Bound, 'f', -1, 64)}, " ")
		checks = append(checks, check)
	}
	return checks
}

// hasName reports whether the scenario has a check of some name, or a measure or param that begins with a prefix.
func (d *document) hasName(check, prefix string) bool {
	for _, section := range []string{"measures", "params"} {
		if slices.ContainsFunc(without(d.root.Get(section)).Entries, func(e yamldoc.Entry) bool { return strings.HasPrefix(e.Key.Text, prefix) }) {
			return true
		}
	}
	return d.isInvariant(check) || d.isLasting(check)
}

func measureKeys(m endstate.Measure) *yamldoc.Node {
	n := target{service: m.Service, operation: m.Operation, cluster: m.Kind.Cluster, group: m.Kind.Group, kind: m.Kind.Kind}.keys()
	for _, pair := range [][2]string{{"where", m.Where}, {"path", m.Path}, {"key", m.Key}} {
		if pair[1] != "" {
			n = with(n, pair[0], scalarOf(pair[1]))
		}
	}
	if m.Type == "calls" {
		statuses := list()
		for _, status := range m.Statuses {
			statuses.Items = append(statuses.Items, plain(strconv.Itoa(status)))
		}
		n = with(with(n, "status", statuses), "optional", plain("true"))
	}
	return n
}

func (c candidate) isEndCheck(name string) bool {
	return slices.ContainsFunc(c.checks, func(check endCheck) bool { return check.name == name })
}

func (t trial) fails(check endCheck) bool { return slices.Contains(t.symptoms, check.name) }

// withFailedChecks drops the checks that a shrunk find no longer fails, and words the others as they now stand.
func (t trial) withFailedChecks() trial {
	if t.checks == nil || t.EndState == nil {
		return t
	}
	now := endstate.Compare(t.EndState, t.controls)
	t.checks = slices.DeleteFunc(slices.Clone(t.checks), func(check endCheck) bool { return !t.fails(check) })
	for i, check := range t.checks {
		if j := slices.IndexFunc(now, check.Same); j >= 0 {
			t.checks[i].Difference = now[j]
		}
	}
	return t
}
