package yamldoc

import (
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
)

// JSON gives n as kubectl would send it: nil, bool, int64, float64, string,
// []any or map[string]any. That is YAML 1.1, where `no` is false and 010 is 8.
func (n *Node) JSON() (any, error) {
	switch n.Kind {
	case Null, Pending:
		return nil, nil
	case Text:
		return n.Text, nil
	case Plain:
		v := Resolve(n.Text)
		if f, ok := v.(float64); ok {
			if math.IsInf(f, 0) || math.IsNaN(f) {
				return nil, n.Pos.Errorf("%s is not a number that JSON can hold; put it in quotes if it is text", n.Text)
			}
			if f == math.Trunc(f) && math.Abs(f) < math.MaxInt64 {
				return int64(f), nil
			}
		}
		return v, nil
	case List:
		list := make([]any, len(n.Items))
		for i, item := range n.Items {
			v, err := item.JSON()
			if err != nil {
				return nil, err
			}
			list[i] = v
		}
		return list, nil
	}
	object := make(map[string]any, len(n.Entries))
	for _, e := range n.Entries {
		key := e.Key.JSONKey()
		if _, twice := object[key]; twice {
			return nil, e.Key.Pos.Errorf("duplicate key: kubectl reads two keys here as %q; put them in quotes", key)
		}
		v, err := e.Value.JSON()
		if err != nil {
			return nil, err
		}
		object[key] = v
	}
	return object, nil
}

// JSONKey gives the key that kubectl makes of the scalar n.
func (n *Node) JSONKey() string {
	if n.Kind != Plain {
		return n.Text
	}
	switch v := Resolve(n.Text).(type) {
	case string:
		return v
	case float64:
		return strconv.FormatFloat(v, 'g', -1, 32)
	default:
		return fmt.Sprint(v)
	}
}

var decimal = regexp.MustCompile(`^[-+]?(\.[0-9]+|[0-9]+(\.[0-9]*)?)([eE][-+]?[0-9]+)?$`)

// Resolve types a plain scalar by YAML 1.1: bool, int64, float64 or string.
// Timestamps stay strings, as they do in kubectl.
func Resolve(text string) any {
	switch text {
	case "y", "Y", "yes", "Yes", "YES", "true", "True", "TRUE", "on", "On", "ON":
		return true
	case "n", "N", "no", "No", "NO", "false", "False", "FALSE", "off", "Off", "OFF":
		return false
	case ".inf", ".Inf", ".INF", "+.inf", "+.Inf", "+.INF":
		return math.Inf(1)
	case "-.inf", "-.Inf", "-.INF":
		return math.Inf(-1)
	case ".nan", ".NaN", ".NAN":
		return math.NaN()
	}
	if text == "" || !strings.Contains("+-.0123456789", text[:1]) {
		return text
	}
	if text[0] == '.' {
		if f, err := strconv.ParseFloat(text, 64); err == nil {
			return f
		}
		return text
	}
	digits := strings.ReplaceAll(text, "_", "")
	if i, err := strconv.ParseInt(digits, 0, 64); err == nil {
		return i
	}
	if decimal.MatchString(digits) {
		if f, err := strconv.ParseFloat(digits, 64); err == nil {
			return f
		}
	}
	return text
}
