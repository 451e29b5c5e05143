package overlay

import (
	"slices"
	"strings"

	"github.com/ctrlsim/ctrlsim/internal/input"
)

// buildTag selects the half of package patched that calls the edited runtime.
const buildTag = "ctrlsim_patched"

// switches are the flags of `go run` that take no value. They tell where its
// flags end and the program's own begin.
var switches = []string{"a", "asan", "buildvcs", "cover", "json", "linkshared", "modcacherw", "msan", "n", "race", "trimpath", "v", "work", "x"}

// commandLine is a go command line without the flags that the patched build must set itself.
type commandLine struct {
	verb string
	dir  string  // -C
	tags *string // -tags
	rest []string
}

var errOwnOverlay = input.Errorf("the patched build is an overlay, and the go command takes only one: leave -overlay out of the arguments and of GOFLAGS")

func parse(args []string) (commandLine, error) {
	if len(args) == 0 || !slices.Contains([]string{"build", "run", "test"}, args[0]) {
		return commandLine{}, input.Errorf("ctrlsim go takes build, run or test, followed by the go command's own arguments")
	}
	line := commandLine{verb: args[0]}
	for args = args[1:]; len(args) > 0; args = args[1:] {
		name, value, joined := cutFlag(args[0])
		if args[0] == "--" || name == "args" || name == "" && line.verb == "run" {
			break
		}
		separate := name != "" && !joined && len(args) > 1
		switch name {
		case "overlay":
			return line, errOwnOverlay
		case "tags", "C":
			if separate {
				value, args = args[1], args[1:]
			} else if !joined {
				return line, input.Errorf("flag -%s needs a value", name)
			}
			if name == "C" {
				line.dir = value
			} else {
				line.tags = &value
			}
		default:
			line.rest = append(line.rest, args[0])
			if separate && line.verb == "run" && !slices.Contains(switches, name) {
				line.rest, args = append(line.rest, args[1]), args[1:]
			}
		}
	}
	line.rest = append(line.rest, args...)
	return line, nil
}

// cutFlag splits "-name=value". The name is empty if arg is no flag.
func cutFlag(arg string) (name, value string, joined bool) {
	if !strings.HasPrefix(arg, "-") {
		return "", "", false
	}
	return strings.Cut(strings.TrimLeft(arg, "-"), "=")
}

// with returns the arguments, with the overlay and with our tag among the user's.
func (line commandLine) with(overlayFile, goflags string) ([]string, error) {
	var tags string
	for flag := range strings.FieldsSeq(goflags) {
		switch name, value, _ := cutFlag(flag); name {
		case "overlay":
			return nil, errOwnOverlay
		case "tags":
			tags = value
		}
	}
	if line.tags != nil {
		tags = *line.tags
	}
	all := append(strings.Fields(strings.ReplaceAll(tags, ",", " ")), buildTag)
	return append([]string{line.verb, "-overlay=" + overlayFile, "-tags=" + strings.Join(all, ",")}, line.rest...), nil
}
