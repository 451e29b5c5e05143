package explore

import (
	"fmt"
	"maps"
	"slices"
	"strings"
)

// site stands for a place in the controller's code. Calls from one place are much
// alike, whichever object they are for, so they make one point.
type site struct {
	controller             string
	target, previous, next target
	path, fields           string
	status                 int
}

func (c *call) site() site {
	s := site{controller: c.controller, target: c.target.anyName(), path: c.path, status: c.status}
	if c.change != nil {
		s.fields = strings.Join(c.change.fields, ",")
	}
	if c.previous != nil {
		s.previous = c.previous.target.anyName()
	}
	if c.next != nil {
		s.next = c.next.target.anyName()
	}
	return s
}

// bySite groups calls, in the order in which each site first occurs.
func bySite(calls []*call) (groups [][]*call) {
	places := map[site]int{}
	for _, c := range calls {
		key := c.site()
		if _, known := places[key]; !known {
			places[key], groups = len(groups), append(groups, nil)
		}
		groups[places[key]] = append(groups[places[key]], c)
	}
	return groups
}

// changedFields names the fields of a merge patch, two levels deep. It marks those that
// are removed, and adds the phase and the conditions, which tell one write of status from another.
func changedFields(patch map[string]any) (fields []string) {
	for _, name := range slices.Sorted(maps.Keys(patch)) {
		inner, _ := patch[name].(map[string]any)
		if len(inner) == 0 || name != "metadata" && name != "spec" && name != "status" {
			fields = append(fields, name)
			continue
		}
		for _, key := range slices.Sorted(maps.Keys(inner)) {
			fields = append(fields, name+"."+key)
			fields = append(fields, states(name+"."+key, inner[key])...)
		}
	}
	return fields
}

func states(field string, value any) (named []string) {
	switch conditions, _ := value.([]any); {
	case value == nil:
		return []string{"-" + field}
	case field == "status.phase" || field == "status.state":
		if phase, isText := value.(string); isText {
			return []string{phase}
		}
	case field == "status.conditions":
		for _, item := range conditions {
			condition, _ := item.(map[string]any)
			named = append(named, fmt.Sprint(condition["type"], "=", condition["status"]))
		}
	}
	slices.Sort(named)
	return named
}

// scatter orders items so that any first few are spread over all of them:
// the first, the last, the middle, the quarters, and so on.
func scatter[T any](items []T) []T {
	if len(items) <= 2 {
		return items
	}
	out := []T{items[0], items[len(items)-1]}
	for gaps := [][2]int{{0, len(items) - 1}}; len(gaps) > 0; gaps = gaps[1:] {
		if low, high := gaps[0][0], gaps[0][1]; high-low > 1 {
			middle := (low + high) / 2
			out, gaps = append(out, items[middle]), append(gaps, [2]int{low, middle}, [2]int{middle, high})
		}
	}
	return out
}
