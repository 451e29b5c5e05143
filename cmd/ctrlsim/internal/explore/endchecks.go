package explore

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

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
	var checkNames, measureNames []string
	for _, difference := range differences[:min(len(differences), maxEndChecks)] {
		check := endCheck{Difference: difference}
		check.name = unused(strings.Join(wordsOf(string(difference.Sort)+" "+difference.Topic), "-"), "-", &checkNames, d.hasCheck)
		var conditions []string
		for _, c := range difference.Check {
			var terms []string
			for _, m := range c.Measures {
				name := unused(camelCase(wordsOf(m.Words)), "", &measureNames, d.hasValue)
				terms, check.measures = append(terms, name), append(check.measures, yamldoc.Entry{Key: plain(name), Value: with(nil, m.Type, measureKeys(m))})
			}
			conditions = append(conditions, conditionOn(strings.Join(terms, " + "), c))
		}
		check.condition = strings.Join(conditions, " && ")
		checks = append(checks, check)
	}
	return checks
}

func conditionOn(sum string, c endstate.Condition) string {
	// A step's instant may have the controller's answer in it too.
	justBefore := func(t time.Duration) string {
		return fmt.Sprintf("at(%s, duration('%s'))", sum, max(t-time.Millisecond, 0))
	}
	switch {
	case c.Before > 0:
		return justBefore(c.Before) + " > " + justBefore(c.From)
	case c.From > 0:
		return sum + " > " + justBefore(c.From)
	case c.Peak:
		sum = "peak(" + sum + ")"
	}
	return strings.Join([]string{sum, c.Relation, strconv.FormatFloat(c.Bound, 'f', -1, 64)}, " ")
}

var nameWord = regexp.MustCompile(`[A-Z]*[a-z\d]+|[A-Z]+`)

func wordsOf(text string) []string {
	return strings.Fields(strings.ToLower(strings.Join(nameWord.FindAllString(text, -1), " ")))
}

// camelCase gives a name for CEL. With two words or more, it is none of the built-in ones.
func camelCase(words []string) string {
	if len(words) < 2 || words[0][0] <= '9' {
		words = append([]string{"end"}, words...)
	}
	name := words[0]
	for _, word := range words[1:] {
		name += strings.ToUpper(word[:1]) + word[1:]
	}
	return name
}

// unused numbers a name if the scenario has it or it has been given, and adds it to those.
func unused(base, joint string, given *[]string, has func(string) bool) string {
	name := base
	for n := 2; has(name) || slices.Contains(*given, name); n++ {
		name = base + joint + strconv.Itoa(n)
	}
	*given = append(*given, name)
	return name
}

func (d *document) hasCheck(name string) bool { return d.isInvariant(name) || d.isLasting(name) }

// hasValue reports whether the scenario or its variant has a measure or param of some name.
func (d *document) hasValue(name string) bool {
	return slices.ContainsFunc(append([]*yamldoc.Node{d.root}, items(d.root.Get("variants"))...), func(n *yamldoc.Node) bool {
		return n.Get("measures").Get(name) != nil || n.Get("params").Get(name) != nil
	})
}

func measureKeys(m endstate.Measure) *yamldoc.Node {
	of := m.Objects
	n := target{service: m.Service, operation: m.Operation, cluster: of.Cluster, group: of.Group, kind: of.Kind}.keys()
	for _, pair := range [][2]string{{"namespace", of.Namespace}, {"name", of.Name}, {"where", m.Where}, {"path", m.Path}, {"key", m.Key}} {
		if pair[1] != "" {
			n = with(n, pair[0], scalarOf(pair[1]))
		}
	}
	if of.Namespace != "" && of.Namespace != "default" {
		n = with(n, "optional", plain("true")) // the fault may keep it from being made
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
