package summary

import (
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/ctrlsim/ctrlsim/sim"
)

// Failed returns the checks that failed, also those that the variant must fail.
func Failed(r *sim.Result) []sim.Check {
	return slices.DeleteFunc(slices.Clone(r.Checks), func(c sim.Check) bool { return c.Passed })
}

// Moments returns the times at which checks failed.
func Moments(r *sim.Result) (moments []time.Duration) {
	for _, c := range Failed(r) {
		if c.AtSeconds != nil {
			// Seconds do not hold each nanosecond, and the event at fault must not fall after its moment.
			moments = append(moments, time.Duration(*c.AtSeconds*float64(time.Second))+time.Microsecond)
		}
	}
	return moments
}

// Blamed returns the objects that the failed checks among these name, the first to look at first.
func Blamed(r *sim.Result, checks []sim.Check) (objects []string) {
	add := func(object string) {
		if object != "" && !slices.Contains(objects, object) {
			objects = append(objects, object)
		}
	}
	for _, c := range checks {
		for _, s := range c.Suspects {
			add(s.Object)
		}
		// A finding about a whole kind has neither a namespace nor a name.
		i := slices.IndexFunc(r.Findings, func(f sim.Finding) bool { return f.Kind == c.Name && !onlyAKind.MatchString(f.Object) })
		if i >= 0 && !c.Passed {
			add(r.Findings[i].Object)
		}
	}
	return objects
}

var (
	onlyAKind = regexp.MustCompile(`^[A-Z]\w*( [^ ]*/)?( in cluster \S+)?$`)
	// runCommand parts ctrlsim's `run` into the words that start the binary, the scenario and the flags.
	runCommand = regexp.MustCompile(`^((?:ctrlsim )?go run ` + shellWord + `|` + shellWord + `) run (` + shellWord + `)( --.*)$`)
	shellSafe  = regexp.MustCompile(`^[\pL\pN_@%+=:,./-]+$`)
)

const shellWord = `(?:'[^']*'|\\.|[^\s'\\])+`

// explainCommand turns a replay into the command that explains the same run. It gives nothing
// for another command than ctrlsim's `run`, and for a run that would not repeat.
func explainCommand(replay string, r *sim.Result) string {
	words := runCommand.FindStringSubmatch(strings.TrimSuffix(replay, " --verify"))
	if words == nil || r.Backend != "" {
		return ""
	}
	object := ""
	if blamed := Blamed(r, surprises(r)); len(blamed) > 0 && !strings.HasPrefix(blamed[0], "-") {
		object = " " + Argument(blamed[0])
	}
	return words[1] + " explain " + words[2] + object + words[3]
}

// Argument gives an object's name as one word for a POSIX shell: Pod/shop/web.
func Argument(object string) string {
	if strings.Count(object, " ") == 1 {
		object = strings.Replace(object, " ", "/", 1)
	}
	return Quote(object)
}

// Quote keeps a word whole in a POSIX shell.
func Quote(word string) string {
	if shellSafe.MatchString(word) {
		return word
	}
	return "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
}
