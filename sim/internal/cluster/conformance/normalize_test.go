//go:build envtest

package conformance

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// symbols numbers the values that one server made up, in the order in which
// they are seen. If both servers make up a new value at the same moments, and
// keep the old one otherwise, their symbols are the same.
type symbols []string

var (
	symbolPattern = regexp.MustCompile(`sym-(\d+)-`)
	uidPattern    = regexp.MustCompile(`[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}`)
	// masks stand for what no request refers to.
	masks = []struct {
		pattern *regexp.Regexp
		with    string
	}{
		// The times that cases write themselves are before 2020.
		{regexp.MustCompile(`20[2-9]\d-\d\d-\d\dT\d\d:\d\d:\d\dZ`), "2020-01-01T00:00:00Z"},
		{regexp.MustCompile(`kube-api-access-\w{5}`), "kube-api-access-xxxxx"},
		{regexp.MustCompile(`(resource version|record|precondition):? \(?\d+\)?(, current: \d+| \(\d+\))?`), "$1 N"},
	}
)

func (s *symbols) of(value string) string {
	i := slices.Index(*s, value)
	if i < 0 {
		i, *s = len(*s), append(*s, value)
	}
	return fmt.Sprintf("sym-%d-", i)
}

// once is for a value that is new each time on one server, whatever the other does.
func (s *symbols) once(value string) string {
	*s = append(*s, "\x00"+value)
	return fmt.Sprintf("sym-%d-", len(*s)-1)
}

func (s symbols) restore(text string) string {
	return symbolPattern.ReplaceAllStringFunc(text, func(symbol string) string {
		if i, _ := strconv.Atoi(strings.Trim(symbol, "sym-")); i < len(s) {
			return strings.TrimPrefix(s[i], "\x00")
		}
		return symbol
	})
}

func (s *symbols) hide(text string) string {
	if len(text) > 1<<12 {
		return text
	}
	text = uidPattern.ReplaceAllStringFunc(text, s.of)
	for _, mask := range masks {
		text = mask.pattern.ReplaceAllString(text, mask.with)
	}
	return text
}

// normalize takes out of an answer what two real servers would not agree on either.
func (c *pair) normalize(s side, object map[string]any) map[string]any {
	known := &c.symbols[s]
	if object["kind"] == "Status" && object["status"] == "Failure" {
		c.normalizeFailure(object)
	}
	if items, ok := object["items"].([]any); ok {
		meta, _ := object["metadata"].(map[string]any)
		for _, name := range []string{"resourceVersion", "continue"} {
			if value, _ := meta[name].(string); value != "" && !c.loose {
				meta[name] = known.once(value)
			} else {
				delete(meta, name)
			}
		}
		for i, item := range items {
			items[i] = c.normalize(s, item.(map[string]any))
		}
		return object
	}
	for _, path := range c.ignored {
		unstructured.RemoveNestedField(object, strings.Split(path, ".")...)
	}
	if meta, ok := object["metadata"].(map[string]any); ok {
		c.normalizeMetadata(known, meta)
	}
	return known.hideAll("", object).(map[string]any)
}

func (c *pair) normalizeMetadata(known *symbols, meta map[string]any) {
	if c.loose {
		delete(meta, "resourceVersion")
		delete(meta, "managedFields")
	}
	if revision, _ := meta["resourceVersion"].(string); revision != "" {
		meta["resourceVersion"] = known.of(revision)
	}
	name, _ := meta["name"].(string)
	if prefix, _ := meta["generateName"].(string); prefix != "" && len(name) == min(len(prefix), 58)+5 {
		meta["name"] = known.of(name)
	}
	// Managers are in order of the second in which they wrote.
	managers, _ := meta["managedFields"].([]any)
	slices.SortFunc(managers, func(a, b any) int {
		key := func(v any) string {
			m := v.(map[string]any)
			return fmt.Sprint(m["manager"], m["operation"], m["apiVersion"], m["subresource"])
		}
		return strings.Compare(key(a), key(b))
	})
}

// normalizeFailure keeps of an Invalid error which fields are wrong and in what
// way: the words change with each release, and their order with each request.
func (c *pair) normalizeFailure(status map[string]any) {
	details, _ := status["details"].(map[string]any)
	if len(details) == 0 {
		delete(status, "details")
	}
	causes, _ := details["causes"].([]any)
	invalid := status["reason"] == "Invalid" && !c.everyWord
	if c.anyMessage || invalid && len(causes) > 0 || len(causes) > 1 {
		delete(status, "message")
	}
	found := map[string]any{}
	for _, cause := range causes {
		cause := cause.(map[string]any)
		said := fmt.Sprint(cause["field"], " ", cause["reason"])
		if !c.anyMessage && !invalid {
			said += fmt.Sprint(" ", cause["message"])
		}
		found[said] = true
	}
	if len(found) > 0 {
		details["causes"] = found
	}
}

func (s *symbols) hideAll(name string, value any) any {
	switch value := value.(type) {
	case map[string]any:
		hidden := make(map[string]any, len(value))
		for _, key := range slices.Sorted(maps.Keys(value)) {
			hidden[s.hide(key)] = s.hideAll(key, value[key])
		}
		return hidden
	case []any:
		for i := range value {
			value[i] = s.hideAll(name, value[i])
		}
	case string:
		if name == "token" && strings.Count(value, ".") == 2 || strings.HasPrefix(name, "clusterIP") && strings.HasPrefix(value, "10.") {
			return s.of(value)
		}
		return s.hide(value)
	case int64:
		if (name == "nodePort" || name == "healthCheckNodePort") && value >= 30000 {
			return int64(30000)
		}
	}
	return value
}
