package app

import (
	"slices"
	"strings"

	"github.com/spf13/pflag"

	"github.com/ctrlsim/ctrlsim/internal/frontend/summary"
	"github.com/ctrlsim/ctrlsim/internal/printable"
	"github.com/ctrlsim/ctrlsim/internal/story"
)

// ownerWords leads from a story to those of the object's owners, where the cause of its writes often is.
func (x *explanation) ownerWords(chain []story.Owner) string {
	if len(chain) == 0 {
		return ""
	}
	var names, commands []string
	topmost := ""
	for _, owner := range chain {
		if names = append(names, owner.String()); owner.Known {
			topmost = x.commandFor(owner.String())
		}
		if owner.Managed {
			commands = append(commands, topmost)
		}
	}
	text := "\nIt is owned by " + printable.Line(strings.Join(names, ", which is owned by ")) + ".\n"
	switch {
	case len(commands) > 0:
		return text + "To see what the controller under test wrote to an owner:" + offer(commands) + "\n"
	case topmost != "":
		return text + "The controller under test wrote to no owner. To see who did:" + offer([]string{topmost}) + "\n"
	}
	return text
}

// explainAgain returns what gives the command explain for an object, with the source and the flags that this one has.
func explainAgain(source string, flags *pflag.FlagSet) func(object string) string {
	if strings.HasPrefix(source, "-") {
		source = "./" + source
	}
	var words []string
	flags.Visit(func(f *pflag.Flag) {
		values := []string{f.Value.String()}
		if list, ok := f.Value.(pflag.SliceValue); ok {
			values = list.GetSlice()
		}
		for _, value := range values {
			if f.NoOptDefVal == "" {
				words = append(words, "--"+f.Name, summary.Quote(value))
			} else if value == f.NoOptDefVal {
				words = append(words, "--"+f.Name)
			}
		}
	})
	return func(object string) string {
		return strings.Join(slices.Concat([]string{commandLine("explain", source), summary.Argument(object)}, words), " ")
	}
}
