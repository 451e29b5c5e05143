//go:build patched

package controlplane

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

var (
	// arbitrary matches the fields whose values are chance, or count writes.
	arbitrary = regexp.MustCompile(`(Time|Timestamp|[sS]tartedAt|finishedAt|\.uid|esourceVersion|[gG]eneration|IPs?|\.ip|containerID|volumeHandle|addresses\[\]|-time|timeAdded)$`)
	// generated matches the random end of a name.
	generated = regexp.MustCompile(`-[bcdfghjklmnpqrstvwxz2456789]{5}\b`)
)

// state returns each field of each object as a line, with how often it occurs. Objects
// with generated names share their lines, and a hash stands for the image that it is of.
func (r *record) state() map[string]int {
	var aliases []string
	for _, o := range r.objects {
		for _, label := range []string{"pod-template-hash", "controller.kubernetes.io/hash", "controller-revision-hash"} {
			if hash := strings.TrimPrefix(o.GetLabels()[label], "app-"); hash != "" {
				aliases = append(aliases, hash, "HASH")
			}
		}
		if o.GetKind() == "PersistentVolume" && strings.HasPrefix(o.GetName(), "pvc-") {
			aliases = append(aliases, o.GetName(), "for-"+text(o.Object, "spec", "claimRef", "namespace")+"-"+text(o.Object, "spec", "claimRef", "name"))
		}
	}
	alias, lines := strings.NewReplacer(aliases...), map[string]int{}
	for ref, o := range r.objects {
		flatten("", o.Object, func(path string, value any) {
			if arbitrary.MatchString(path) {
				value = "*"
			}
			line := fmt.Sprintf("%s%s %s = %v", ref, variantOf(o), path, value)
			lines[generated.ReplaceAllString(hashed.ReplaceAllString(alias.Replace(line), "app-HASH"), "-*")]++
		})
	}
	return lines
}

// hashed matches the name of a revision that is gone.
var hashed = regexp.MustCompile(`app-[bcdf4-9]{6,10}\b`)

func variantOf(o *unstructured.Unstructured) string {
	if slices.Contains([]string{"Pod", "ReplicaSet", "ControllerRevision"}, o.GetKind()) {
		return "(" + imageOf(o) + ")"
	}
	return ""
}

// flatten names an item of a list by its type or key, and never by its place.
func flatten(path string, value any, leaf func(path string, value any)) {
	switch v := value.(type) {
	case map[string]any:
		for key, member := range v {
			if key != "managedFields" {
				flatten(path+"."+key, member, leaf)
			}
		}
	case []any:
		for _, item := range v {
			fields, _ := item.(map[string]any)
			flatten(path+"["+text(fields, "type")+text(fields, "key")+"]", item, leaf)
		}
	case nil:
	default:
		leaf(path, value)
	}
}
