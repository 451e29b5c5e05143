package realbugs_test

import (
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"sigs.k8s.io/yaml"
)

const (
	examples = "../../examples/real-bugs"
	hadIt    = "had-it"
)

// bug is what a scenario's file says of a reported bug.
type bug struct {
	file, operator, number string
	symptom, report        string
	duration               string
	flawed, mended         string
	// fails names the checks that the flawed version must fail.
	fails []string
	race  bool
}

// narrowed has the bugs whose search would stop at another flaw first, with the kinds of fault that it then keeps to.
var narrowed = map[string]string{"karpenter/2300": "delay"}

// exploreFlags gives what the search for the bug is told beyond the usual.
func (b bug) exploreFlags() []string {
	if kinds := narrowed[b.operator+"/"+b.number]; kinds != "" {
		return []string{"--faults", kinds}
	}
	return nil
}

// scenario has the keys of a scenario that describe its bug.
type scenario struct {
	Extends, Description, Duration string
	Params                         params
	Timeline                       []map[string]json.RawMessage
	Variants                       []struct {
		Name   string
		Params params
		Fails  []string
	}
}

type params struct{ Version string }

var (
	bugFile     = regexp.MustCompile(`^(\d+)-.+\.yaml$`)
	description = regexp.MustCompile(`^(.+) (https://\S+/(\d+))$`)
)

// scenarioFiles lists the scenarios of all operators.
func scenarioFiles(t *testing.T) []string {
	t.Helper()
	files, err := filepath.Glob(filepath.Join(examples, "*", "*.yaml"))
	if err != nil || !slices.ContainsFunc(files, isBug) {
		t.Fatalf("found no bugs in %s: %v", examples, err)
	}
	return files
}

func isBug(file string) bool { return bugFile.MatchString(filepath.Base(file)) }

// readScenario fills in the duration and the version from the scenario's bases.
func readScenario(file string) (scenario, error) {
	var s scenario
	data, err := os.ReadFile(file)
	if err == nil {
		err = yaml.Unmarshal(data, &s)
	}
	if err != nil || s.Extends == "" {
		return s, err
	}
	base, err := readScenario(filepath.Join(filepath.Dir(file), s.Extends))
	s.Duration, s.Params = cmp.Or(s.Duration, base.Duration), cmp.Or(s.Params, base.Params)
	return s, err
}

func readBug(file string) (bug, error) {
	s, err := readScenario(file)
	if err != nil {
		return bug{}, fmt.Errorf("%s: %w", file, err)
	}
	b := bug{
		file: file, operator: filepath.Base(filepath.Dir(file)), number: bugFile.FindStringSubmatch(filepath.Base(file))[1],
		duration: s.Duration, mended: s.Params.Version,
	}
	words := description.FindStringSubmatch(strings.Join(strings.Fields(s.Description), " "))
	if words == nil || words[3] != b.number {
		return b, fmt.Errorf("%s: the description must give the symptom, and end with the URL of report %s", file, b.number)
	}
	b.symptom, b.report = words[1], words[2]
	b.race = slices.ContainsFunc(s.Timeline, func(step map[string]json.RawMessage) bool {
		return step["fault"] != nil || step["restart"] != nil
	})
	for _, v := range s.Variants {
		switch v.Name {
		case "default":
			b.mended = cmp.Or(v.Params.Version, b.mended)
		case hadIt:
			b.flawed, b.fails = v.Params.Version, v.Fails
		}
	}
	return b, b.check()
}

func (b bug) check() error {
	if len(b.fails) == 0 || b.flawed == "" || b.mended == "" || b.flawed == b.mended {
		return fmt.Errorf("%s: the variant %s must have `fails`, and another `version` than the default's", b.file, hadIt)
	}
	// A version that never gets to work would fail the other checks too, and show no bug.
	if slices.Contains(b.fails, "manager-runs") {
		return fmt.Errorf("%s: the operator must run in both versions", b.file)
	}
	for _, version := range []string{b.flawed, b.mended} {
		text, err := os.ReadFile(filepath.Join(filepath.Dir(b.file), version, "go.mod"))
		if err != nil {
			return err
		}
		if !requiresItsTool(string(text), version) {
			return fmt.Errorf("%s: the go.mod in %s does not require its tool at that version", b.file, version)
		}
	}
	return nil
}

var (
	toolLine    = regexp.MustCompile(`(?m)^tool (\S+)`)
	requireLine = regexp.MustCompile(`(?m)^(?:require |\t)(\S+) (v\S+)(?: //.*)?$`)
)

func requiresItsTool(goMod, version string) bool {
	tool := toolLine.FindStringSubmatch(goMod)
	return tool != nil && slices.ContainsFunc(requireLine.FindAllStringSubmatch(goMod, -1), func(line []string) bool {
		return strings.HasPrefix(tool[1]+"/", line[1]+"/") && line[2] == version
	})
}

// This needs no build, so it is a part of `make test`.
func TestEachBugNamesItsReportAndTwoVersions(t *testing.T) {
	for _, file := range scenarioFiles(t) {
		if !isBug(file) {
			continue
		}
		if _, err := readBug(file); err != nil {
			t.Error(err)
		}
	}
}
