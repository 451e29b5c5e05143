package app

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/ctrlsim/ctrlsim/internal/duration"
	"github.com/ctrlsim/ctrlsim/internal/frontend/results"
	"github.com/ctrlsim/ctrlsim/internal/frontend/summary"
	"github.com/ctrlsim/ctrlsim/internal/input"
	"github.com/ctrlsim/ctrlsim/internal/printable"
	"github.com/ctrlsim/ctrlsim/internal/story"
	"github.com/ctrlsim/ctrlsim/sim"
)

const (
	// maxNamesakes is how many objects are told of for a name that fits several.
	maxNamesakes = 3
	// maxOffered bounds a list of objects or runs to choose from.
	maxOffered = 12
)

// explanation is the command explain, with its flags.
type explanation struct {
	*cli
	selection
	seed  *int64
	until *time.Duration
	from  string
	all   bool
	// object is empty if none was named.
	object string
}

func explainCommand(c *cli) *cobra.Command {
	x := &explanation{cli: c}
	var seed int64
	var until string
	cmd := &cobra.Command{
		Use:   "explain SCENARIO|RESULTS|TRACE [OBJECT]",
		Short: "Tell what happened to an object, and why",
		Long: "Tell what happened to an object in a run: each write with its author and fields, the reconcile that made it,\n" +
			"what woke that reconcile, and what it had read. The run is made from a scenario, made again from a file of\n" +
			"results, or read from a trace. An object is Kind/namespace/name, or less if that is enough. Without one,\n" +
			"tell of the run's failed checks and of the object that they name, or else list the objects.",
		Args: cobra.RangeArgs(1, 3),
		RunE: func(cmd *cobra.Command, args []string) error {
			if cmd.Flags().Changed("seed") {
				x.seed = &seed
			}
			if until != "" {
				d, err := duration.Parse(until)
				if x.until = &d; err != nil || d < 0 {
					return input.Errorf("--until: expected a time such as 10m, found %q", until)
				}
			}
			x.object = strings.Join(args[1:], " ")
			// Printing comes last, since a closed pipe can end the process before it has cleaned up.
			text, err := x.run(cmd.Context(), args[0])
			return errors.Join(x.print(text), err)
		},
	}
	flags := cmd.Flags()
	flags.SortFlags = false
	x.register(flags, "the variant of this `name`")
	flags.Lookup("set").Usage = "the value of a param, as `param=value`"
	flags.Int64Var(&seed, "seed", 1, "the seed; without it, a scenario's own seed counts")
	flags.StringVar(&until, "until", "", "stop at this virtual `time`")
	flags.StringVar(&x.from, "from", "", "the `file` or folder with the scenario of a result; the default is as for run")
	flags.BoolVar(&x.all, "all", false, "leave out no write, reconcile or field")
	return cmd
}

// tellOf words what the trace of a run says. The result is nil if there is only the trace.
func (x *explanation) tellOf(path string, result *sim.Result) (string, error) {
	var failed []sim.Check
	options := story.Options{All: x.all}
	if result != nil {
		failed, options.Moments = summary.Failed(result), summary.Moments(result)
	}
	object, text := x.object, ""
	if object == "" && len(failed) > 0 {
		text = "\n" + summary.Checks(failed)
		if blamed := summary.Blamed(result, failed); len(blamed) > 0 {
			object = blamed[0]
		}
	}
	name := story.ParseName(object)
	reader := story.NewReader(name.Matches)
	key, err := x.readTrace(path, reader, result == nil)
	if err != nil {
		return "", err
	}
	heading := key.String()
	if result != nil {
		heading += ": " + summary.Verdict([]*sim.Result{result})
	}
	text = printable.Line(heading) + "\n" + text

	known := reader.Objects()
	refs := name.Among(known)
	switch {
	case x.object != "" && len(refs) == 0:
		return "", input.Errorf("%s: %s", key, unknownObject(x.object, known))
	case x.object != "" && len(refs) > maxNamesakes:
		var names []string
		for _, ref := range refs {
			names = append(names, summary.Argument(ref.String()))
		}
		return "", input.Errorf("%q fits %d objects; name one of them:%s", x.object, len(refs), offer(names))
	case len(refs) == 0:
		text += mostWritten(known)
	}
	for _, ref := range refs[:min(len(refs), maxNamesakes)] {
		text += "\nThe story of " + printable.Line(ref.String()) + "\n" + reader.Tell(ref, options).String()
	}
	return text, nil
}

func unknownObject(text string, known []story.Known) string {
	var names []string
	for _, k := range known {
		names = append(names, summary.Argument(k.String()))
		if k.Namespace != "" {
			names = append(names, k.Kind+"/"+k.Name)
		}
	}
	message := fmt.Sprintf("no object %q was written", text)
	if near, ok := input.Nearest(strings.Replace(text, " ", "/", 1), names); ok {
		return fmt.Sprintf("%s (did you mean %s?)", message, near)
	}
	return message + "; without an object, explain tells of a failure or lists the objects"
}

// mostWritten lists the objects that the scenario and the controllers under test have written.
func mostWritten(known []story.Known) string {
	known = slices.DeleteFunc(known, func(k story.Known) bool { return k.Writes == 0 || k.Bookkeeping() })
	if len(known) == 0 {
		return "\nNeither the scenario nor a controller wrote an object.\n"
	}
	slices.SortStableFunc(known, func(a, b story.Known) int { return cmp.Compare(b.Writes, a.Writes) })
	rows := [][]string{{"object", "writes"}}
	for _, k := range known[:min(len(known), maxOffered)] {
		rows = append(rows, []string{summary.Argument(k.String()), fmt.Sprint(k.Writes)})
	}
	text := "\nName an object for its story. Those most written are:\n" + printable.Indent("  ", printable.Columns(rows))
	if more := len(known) - maxOffered; more > 0 {
		text += "  and " + results.Count(more, "other") + "\n"
	}
	return text
}

// offer sets out choices below a message.
func offer(choices []string) (text string) {
	for _, choice := range choices[:min(len(choices), maxOffered)] {
		text += "\n  " + printable.Line(choice)
	}
	if more := len(choices) - maxOffered; more > 0 {
		text += "\n  and " + results.Count(more, "other")
	}
	return text
}
