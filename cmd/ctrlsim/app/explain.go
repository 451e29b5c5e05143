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
	// commandFor gives this same command for another object.
	commandFor func(object string) string
}

func explainCommand(c *cli) *cobra.Command {
	x := &explanation{cli: c}
	var seed int64
	var until string
	cmd := &cobra.Command{
		Use:   "explain SCENARIO|RESULTS|TRACE [OBJECT]",
		Short: "Show what happened to an object in a run, and why",
		Long: "Show what happened to an object in a run: each write, the reconcile that made it, what triggered that\n" +
			"reconcile, and what it had read. Given a scenario or a results file, explain runs the scenario. Given a\n" +
			"trace, it only reads the file.\n\n" +
			"Name the object as Kind/namespace/name, or by as much of that as identifies it. Without an object,\n" +
			"explain shows the failed checks and the object that they name. If no check failed, it lists the objects.",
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
			x.object, x.commandFor = strings.Join(args[1:], " "), explainAgain(args[0], cmd.Flags())
			// Printing comes last, since a closed pipe can end the process before it has cleaned up.
			text, err := x.run(cmd.Context(), args[0])
			return errors.Join(x.print(text), err)
		},
	}
	flags := cmd.Flags()
	flags.SortFlags = false
	x.register(flags, "explain the variant with this `name`")
	flags.Lookup("set").Usage = oneValueUsage
	flags.Int64Var(&seed, "seed", 0, "the seed of the run (default: the scenario's seed)")
	flags.StringVar(&until, "until", "", "end the story at this virtual `time`")
	flags.StringVar(&x.from, "from", "", "the `path` of the file or folder that holds a result's scenario (default: where run looks without arguments)")
	flags.BoolVar(&x.all, "all", false, "show every write, reconcile and field, instead of shortening a long story")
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
		text += "\nThe story of " + printable.Line(ref.String()) + "\n" + reader.Tell(ref, options).String() + x.ownerWords(reader.Owners(ref))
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
