package app

import (
	"bytes"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"runtime/debug"
	"slices"
	"strings"

	"github.com/ctrlsim/ctrlsim/cmd/ctrlsim/internal/scaffold"
	"github.com/ctrlsim/ctrlsim/internal/frontend/supervise"
	"github.com/ctrlsim/ctrlsim/internal/input"
	"github.com/ctrlsim/ctrlsim/sim"
)

// systems are those that the binary was given.
type systems []sim.System

// choice is a scenario that the arguments name, with its system.
type choice struct {
	*sim.Scenario
	system   sim.System
	embedded bool
	// shared says that its file holds other scenarios too.
	shared bool
}

func (c choice) source() supervise.Source {
	return supervise.SourceOf(c.system, c.Scenario, c.embedded)
}

// orProject gives a command without arguments the folder that init writes, if
// there are scenarios in it. Someone's own binary keeps to those that it embeds.
func (s systems) orProject(args []string) []string {
	files, _ := filepath.Glob(filepath.Join(scaffold.Folder, "*.y*ml"))
	if len(args) > 0 || len(files) == 0 {
		return args
	}
	info, ok := debug.ReadBuildInfo()
	stock := ok && strings.HasPrefix(reflect.TypeFor[cli]().PkgPath(), info.Main.Path+"/")
	if !stock && slices.ContainsFunc(s, func(system sim.System) bool { return system.Scenarios != nil }) {
		return nil
	}
	return []string{filepath.FromSlash(scaffold.Folder)}
}

// choose resolves arguments: an embedded scenario's name, else a file or a
// folder, else a system's name. None means every embedded scenario. With an
// error, it still returns those that it could read.
func (s systems) choose(args []string) ([]choice, error) {
	embedded, err := s.embedded()
	if err != nil {
		return nil, err
	}
	if len(args) == 0 {
		if len(embedded) == 0 {
			return nil, input.Errorf("no scenario is embedded in this binary; name a file or a folder")
		}
		return distinct(embedded)
	}
	var chosen []choice
	var errs []error
	for _, arg := range args {
		found, err := s.resolve(arg, embedded)
		chosen, errs = append(chosen, found...), append(errs, err)
	}
	chosen, err = distinct(chosen)
	return chosen, errors.Join(append(errs, err)...)
}

func (s systems) embedded() ([]choice, error) {
	var all []choice
	for i, system := range s {
		if slices.Index(s.names(), system.Name) != i {
			return nil, input.Errorf("two systems are named %q", system.Name)
		}
		scenarios, err := system.Embedded()
		if err != nil {
			return nil, err
		}
		for _, scenario := range scenarios {
			all = append(all, choice{Scenario: scenario, system: system, embedded: true})
		}
	}
	return all, nil
}

func (s systems) resolve(arg string, embedded []choice) ([]choice, error) {
	if named := where(embedded, func(e choice) bool { return e.Name() == arg }); len(named) > 0 {
		return named, nil
	}
	if _, err := os.Stat(arg); !errors.Is(err, fs.ErrNotExist) {
		return s.load(arg)
	}
	if named := where(embedded, func(e choice) bool { return e.system.Name == arg }); len(named) > 0 {
		return named, nil
	}
	if len(embedded) == 0 || filepath.Ext(arg) != "" || strings.ContainsAny(arg, `/\`) {
		return nil, input.Pos{File: arg}.Errorf("no such file or folder")
	}
	var names []string
	for _, e := range embedded {
		names = append(names, e.Name())
	}
	return nil, input.Errorf("%s", input.Unknown("scenario", arg, names))
}

func (s systems) load(path string) ([]choice, error) {
	scenarios, err := sim.LoadAll(path)
	if err != nil {
		return nil, err
	}
	inFile := map[string]int{}
	for _, scenario := range scenarios {
		inFile[scenario.File()]++
	}
	var found []choice
	var errs []error
	for _, scenario := range scenarios {
		i := slices.Index(s.names(), scenario.System())
		if scenario.System() == "" && len(s) == 1 {
			i = 0
		}
		if i < 0 && scenario.System() == "" && len(scenario.Programs()) > 0 {
			found = append(found, choice{Scenario: scenario, shared: inFile[scenario.File()] > 1})
			continue
		}
		if i < 0 && scenario.System() == "" {
			errs = append(errs, systemPos(scenario).Errorf(
				"the scenario names nothing to test: give it `programs`, a `system`, or `extends` with a scenario that has one, such as install.yaml"))
			continue
		}
		if i < 0 {
			errs = append(errs, systemPos(scenario).Errorf("%s", input.Unknown("system", scenario.System(), s.names())))
			continue
		}
		found = append(found, choice{Scenario: scenario, system: s[i], shared: inFile[scenario.File()] > 1})
	}
	return found, errors.Join(errs...)
}

// systemPos finds the line on which a scenario names its system.
func systemPos(scenario *sim.Scenario) input.Pos {
	pos := input.Pos{File: scenario.File()}
	key := regexp.MustCompile(`\bsystem["']?\s*:\s*["']?` + regexp.QuoteMeta(scenario.System()))
	if at := key.FindIndex(scenario.Source()); at != nil {
		pos.Line = 1 + bytes.Count(scenario.Source()[:at[0]], []byte("\n"))
	}
	return pos
}

func (s systems) names() []string {
	var names []string
	for _, system := range s {
		names = append(names, system.Name)
	}
	return names
}

// distinct drops a scenario that was named twice. Two different ones may not
// share a name, as results know them by that alone.
func distinct(chosen []choice) ([]choice, error) {
	var kept []choice
	var errs []error
	byName := map[string]choice{}
	for _, c := range chosen {
		first, ok := byName[c.Name()]
		switch {
		case !ok:
			byName[c.Name()], kept = c, append(kept, c)
		case first.origin() != c.origin():
			errs = append(errs, input.Errorf("two scenarios are named %q: %s and %s", c.Name(), first.origin(), c.origin()))
		}
	}
	return kept, errors.Join(errs...)
}

func (c choice) origin() string {
	if c.embedded {
		return c.File() + " embedded in system " + c.system.Name
	}
	return filepath.Clean(c.File())
}

func where(choices []choice, keep func(choice) bool) []choice {
	return slices.DeleteFunc(slices.Clone(choices), func(c choice) bool { return !keep(c) })
}
