package endstate

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/ctrlsim/ctrlsim/internal/trace"
)

// Path leads from an object to a value. Each of its segments is the key of a map, or
// stands for items of a list: any, or those with some name or type.
type Path string

const (
	separator = "\x1f"
	// item begins a segment for items, which may go on as in name=web.
	item = "\x1e"
)

func (p Path) and(segment string) Path {
	if p == "" {
		return Path(segment)
	}
	return p + Path(separator+segment)
}

func (p Path) segments() []string { return strings.Split(string(p), separator) }

// last gives the innermost key of a map.
func (p Path) last() string {
	for _, segment := range slices.Backward(p.segments()) {
		if !strings.HasPrefix(segment, item) {
			return segment
		}
	}
	return ""
}

// topic gives the words that tell a field from others: its key without a domain, after the name of its item.
func (p Path) topic() string {
	name := ""
	for _, segment := range p.segments() {
		if strings.HasPrefix(segment, item) {
			_, name, _ = strings.Cut(segment, "=")
		}
	}
	key := p.last()
	return name + " " + key[strings.LastIndexByte(key, '/')+1:]
}

func (p Path) under(key string) bool { return strings.HasPrefix(string(p)+separator, key+separator) }

const template Path = "spec" + separator + "template"

// inTemplate reports whether a change of the field replaces pods.
func (p Path) inTemplate() bool { return p.under(string(template)) }

// whole cuts a path off at its first list.
func (p Path) whole() Path {
	outer, _, _ := strings.Cut(string(p), separator+item)
	return Path(outer)
}

// manyValued reports whether one object may have several values there.
func (p Path) manyValued() bool { return slices.Contains(p.segments(), item) }

func (p Path) String() string {
	keys := p.segments()
	for i, segment := range keys {
		if choice, isItem := strings.CutPrefix(segment, item); isItem {
			_, name, _ := strings.Cut(choice, "=")
			keys[i] = "[" + name + "]"
		}
	}
	return trace.Path(keys...)
}

var celName = regexp.MustCompile(`^[A-Za-z_]\w*$`)

// celKeywords cannot follow a dot.
var celKeywords = []string{"in", "true", "false", "null"}

// optional gives the CEL for the optional value under some keys.
func optional(of string, keys []string) string {
	for _, key := range keys {
		if celName.MatchString(key) && !slices.Contains(celKeywords, key) {
			of += ".?" + key
		} else {
			of += "[?" + celString(key) + "]"
		}
	}
	return of
}

func celString(s string) string {
	if quoted := strconv.Quote(s); strings.Contains(s, "'") || quoted != `"`+s+`"` {
		return quoted
	}
	return "'" + s + "'"
}

// holds gives the CEL which says that self has a value at the path. With no value, any will do.
func (p Path) holds(value string) string { return holds("self", p.segments(), value, 0) }

func holds(of string, segments []string, value string, depth int) string {
	list := slices.IndexFunc(segments, func(s string) bool { return strings.HasPrefix(s, item) })
	switch {
	case len(segments) == 0 && value == "":
		return "true"
	case len(segments) == 0:
		return of + " == " + celValue(value)
	case list < 0 && value == "":
		return optional(of, segments) + ".hasValue()"
	case list < 0:
		return fmt.Sprintf("%s == optional.of(%s)", optional(of, segments), celValue(value))
	}
	each := fmt.Sprint("item", depth)
	condition := holds(each, segments[list+1:], value, depth+1)
	if key, name, chosen := strings.Cut(segments[list][len(item):], "="); chosen {
		condition = fmt.Sprintf("%s.?%s == optional.of(%s) && %s", each, key, celString(name), condition)
	}
	if list > 0 {
		of = optional(of, segments[:list]) + ".orValue([])"
	}
	return fmt.Sprintf("%s.exists(%s, %s)", of, each, condition)
}

func celValue(value string) string {
	if text, err := strconv.Unquote(value); err == nil {
		return celString(text)
	}
	return value
}

// changed gives the CEL which says that an update changed a field that is in no list.
func (p Path) changed() string {
	return optional("old", p.segments()) + " != " + optional("self", p.segments())
}
