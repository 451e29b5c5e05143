package endstate

import (
	"slices"
	"strconv"
	"strings"
)

// referents has, for the name of each object that the controller has not made, the keys of the
// kinds that have one. A field with such a name holds a choice, such as the node for a pod.
type referents map[string][]string

func referentsOf(s *State) referents {
	all := referents{}
	for key, objects := range s.Kinds {
		if objects.Created.Rounds > 0 {
			continue
		}
		for _, name := range objects.Names {
			value := strconv.Quote(name[strings.LastIndexByte(name, '/')+1:])
			all[value] = append(all[value], key)
		}
	}
	return all
}

// peers reports whether two values name objects of one kind.
func (r referents) peers(a, b string) bool {
	return slices.ContainsFunc(r[a], func(kind string) bool { return slices.Contains(r[b], kind) })
}

// names reports whether one of some values names an object.
func (r referents) names(values []string) bool {
	return slices.ContainsFunc(values, func(value string) bool { return r[value] != nil })
}
