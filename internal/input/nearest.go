package input

import (
	"fmt"
	"slices"
	"strings"
)

// maxListed bounds the names that Unknown lists when none is near.
const maxListed = 12

// Unknown words a wrong name: `unknown key "invarients" (did you mean "invariants"?)`.
// When no known name is near, it lists the nearest ones.
func Unknown(what, name string, known []string) string {
	text := fmt.Sprintf("unknown %s %q", what, Excerpt(name))
	if near, ok := Nearest(name, known); ok {
		return fmt.Sprintf("%s (did you mean %q?)", text, near)
	}
	if len(known) == 0 {
		return text + " (there are none)"
	}
	listed, more := byDistance(name, known), ""
	if len(listed) > maxListed {
		listed, more = listed[:maxListed], ", ..."
	}
	slices.Sort(listed)
	return fmt.Sprintf("%s (known: %s%s)", text, strings.Join(listed, ", "), more)
}

// Nearest returns the known name that name is likely a slip of, if there is one.
func Nearest(name string, known []string) (string, bool) {
	if len(known) == 0 {
		return "", false
	}
	best := byDistance(name, known)[0]
	return best, distance(name, best) <= max(1, (len(best)+1)/3)
}

func byDistance(name string, known []string) []string {
	distances := make(map[string]int, len(known))
	for _, k := range known {
		distances[k] = distance(name, k)
	}
	names := slices.Compact(slices.Sorted(slices.Values(known)))
	slices.SortStableFunc(names, func(a, b string) int { return distances[a] - distances[b] })
	return names
}

// distance counts insertions, deletions, replacements and swaps of neighbours,
// ignoring case.
func distance(a, b string) int {
	const longest = 256 // no real name is longer, and the cost is quadratic
	if len(a) > longest || len(b) > longest {
		return max(len(a), len(b))
	}
	x, y := []rune(strings.ToLower(a)), []rune(strings.ToLower(b))
	older, old, row := make([]int, len(y)+1), make([]int, len(y)+1), make([]int, len(y)+1)
	for j := range old {
		old[j] = j
	}
	for i := 1; i <= len(x); i++ {
		row[0] = i
		for j := 1; j <= len(y); j++ {
			replace := old[j-1]
			if x[i-1] != y[j-1] {
				replace++
			}
			row[j] = min(old[j]+1, row[j-1]+1, replace)
			if i > 1 && j > 1 && x[i-1] == y[j-2] && x[i-2] == y[j-1] {
				row[j] = min(row[j], older[j-2]+1)
			}
		}
		older, old, row = old, row, older
	}
	return old[len(y)]
}
