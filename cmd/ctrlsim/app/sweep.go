package app

import (
	"maps"
	"slices"
	"strings"

	"github.com/ctrlsim/ctrlsim/internal/input"
)

// maxSweep bounds the combinations of --set values, each of which is validated before any runs.
const maxSweep = 1000

// sweep is the --set flags, in their order.
type sweep []setting

type setting struct {
	param  string
	values []string
}

func parseSweep(flags []string) (sweep, error) {
	var s sweep
	size := 1
	for _, flag := range flags {
		param, list, ok := strings.Cut(flag, "=")
		if param = strings.TrimSpace(param); !ok || param == "" {
			return nil, input.Errorf("--set %s: write param=value", flag)
		}
		if slices.ContainsFunc(s, func(other setting) bool { return other.param == param }) {
			return nil, input.Errorf("--set %s is given twice; to sweep it, write --set %s=a,b", param, param)
		}
		values := splitValues(list)
		if size *= len(values); size > maxSweep {
			return nil, input.Errorf("--set gives more than the limit of %d combinations", maxSweep)
		}
		for i, value := range values {
			name, _, assigns := strings.Cut(value, "=")
			switch {
			case value == "":
				return nil, input.Errorf(`--set %s: a value is missing; the empty string is '""'`, flag)
			case slices.Index(values, value) != i:
				return nil, input.Errorf("--set %s: %s is there twice", flag, value)
			case i > 0 && assigns && !strings.ContainsAny(name, `"'[{`):
				return nil, input.Errorf("--set %s: commas part the values of one param; give %s a --set of its own, or quote a value that holds a comma", flag, name)
			}
		}
		s = append(s, setting{param, values})
	}
	return s, nil
}

// splitValues parts YAML values at the commas outside brackets and quotes.
func splitValues(list string) []string {
	var values []string
	var quote byte
	depth, start := 0, 0
	for i := 0; i < len(list); i++ {
		switch c := list[i]; {
		case quote == '"' && c == '\\':
			i++
		case quote != 0:
			if c == quote {
				quote = 0
			}
		case (c == '"' || c == '\'') && (i == 0 || strings.IndexByte(" ,[{:'", list[i-1]) >= 0):
			quote = c
		case c == '[' || c == '{':
			depth++
		case c == ']' || c == '}':
			depth--
		case c == ',' && depth == 0:
			values, start = append(values, strings.TrimSpace(list[start:i])), i+1
		}
	}
	return append(values, strings.TrimSpace(list[start:]))
}

// over gives every combination of the values that apply to a scenario with
// these params. The first flag varies slowest. With none, it gives one nil set.
func (s sweep) over(params []string) []map[string]string {
	sets := []map[string]string{nil}
	for _, one := range s {
		if !slices.Contains(params, one.param) {
			continue
		}
		var grown []map[string]string
		for _, set := range sets {
			for _, value := range one.values {
				next := map[string]string{one.param: value}
				maps.Copy(next, set)
				grown = append(grown, next)
			}
		}
		sets = grown
	}
	return sets
}
