package endstate

import (
	"fmt"
	"hash/fnv"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/ctrlsim/ctrlsim/internal/trace"
)

// leaf is one scalar in an object.
type leaf struct {
	path  Path
	value string
}

const (
	// opaque begins the hash that stands for a value which is secret, or too long to keep.
	opaque   = "#"
	maxValue = 4096
)

// keptMetadata is the part of metadata that is not the server's, nor the object's identity.
var keptMetadata = []string{"labels", "annotations", "finalizers", "ownerReferences"}

const lastApplied = "kubectl.kubernetes.io/last-applied-configuration"

func skipped(parent Path, key string) bool {
	return key == "uid" || key == lastApplied || strings.ContainsAny(key, separator+item) ||
		parent == "" && (key == "apiVersion" || key == "kind") || parent == "metadata" && !slices.Contains(keptMetadata, key)
}

// leaves gathers the scalars of one object.
type leaves struct {
	of  trace.Ref
	all map[leaf]bool
}

func leavesOf(of trace.Ref, path Path, value any) map[leaf]bool {
	l := leaves{of, map[leaf]bool{}}
	l.add(path, value)
	return l.all
}

func (l leaves) add(path Path, value any) {
	switch v := value.(type) {
	case nil:
	case map[string]any:
		for key, inner := range v {
			if !skipped(path, key) {
				l.add(path.and(key), inner)
			}
		}
	case []any:
		for _, inner := range v {
			l.add(path.and(item+choice(inner)), inner)
		}
	case string:
		if len(v) > maxValue || l.of.IsSecret() && path.under("data") {
			l.all[leaf{path, opaque + strconv.FormatUint(hash(v), 36)}] = true
		} else {
			l.all[leaf{path, strconv.Quote(v)}] = true
		}
	default:
		l.all[leaf{path, fmt.Sprint(v)}] = true
	}
}

// choice tells an item from the others of its list.
func choice(value any) string {
	fields, _ := value.(map[string]any)
	for _, key := range []string{"name", "type"} {
		if name, ok := fields[key].(string); ok && !strings.ContainsAny(name, separator+item) {
			return key + "=" + name
		}
	}
	return ""
}

// differing calls visit with each list and scalar that two values do not share.
func differing(path Path, from, to any, visit func(path Path, from, to any)) {
	before, wasMap := from.(map[string]any)
	after, isMap := to.(map[string]any)
	if !wasMap && !isMap || !wasMap && from != nil || !isMap && to != nil {
		if !reflect.DeepEqual(from, to) {
			visit(path, from, to)
		}
		return
	}
	for key, value := range before {
		if !skipped(path, key) && !reflect.DeepEqual(value, after[key]) {
			differing(path.and(key), value, after[key], visit)
		}
	}
	for key, value := range after {
		if _, was := before[key]; !was && !skipped(path, key) {
			differing(path.and(key), nil, value, visit)
		}
	}
}

func hash(parts ...string) uint64 {
	h := fnv.New64a()
	for _, part := range parts {
		_, _ = h.Write([]byte(part + separator))
	}
	return h.Sum64()
}
