// Package gomodule asks the go command where a required module's files are.
package gomodule

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync"

	"golang.org/x/mod/module"
)

// environment is from before any run, which replaces HOME and so hides the module cache.
var environment = os.Environ()

// found has each answer, behind a sync.OnceValues.
var found sync.Map

// Dir returns the folder of a module, at the version that the module around the
// folder from requires. It uses the network only to download one that is not there yet.
func Dir(from, path string) (string, error) {
	if err := module.CheckImportPath(path); err != nil {
		return "", err
	}
	if strings.Contains(path, "...") || slices.Contains([]string{"all", "tool", "work"}, path) {
		return "", fmt.Errorf("%q is a pattern; name one module", path)
	}
	once, _ := found.LoadOrStore([2]string{from, path}, sync.OnceValues(func() (string, error) {
		if dir, err := ask(from, []string{"GOPROXY=off", "GONOPROXY=none"}, "list", "-m", "-json", path); err == nil {
			return dir, nil
		}
		dir, err := ask(from, nil, "mod", "download", "-json", path)
		if err != nil {
			return "", fmt.Errorf("cannot find %s, which the go.mod above the scenario, or that of the step's program, must require: %w", path, err)
		}
		return dir, nil
	}))
	return once.(func() (string, error))()
}

func ask(from string, env []string, args ...string) (string, error) {
	var complaint strings.Builder
	cmd := exec.Command("go", args...)
	cmd.Dir, cmd.Env, cmd.Stderr = from, slices.Concat(environment, env, []string{"PWD=" + from}), &complaint
	out, err := cmd.Output()
	var answer struct{ Dir, Error string }
	if json.Unmarshal(out, &answer) == nil && answer.Dir != "" && err == nil {
		return answer.Dir, nil
	}
	if text := cmp.Or(answer.Error, strings.TrimSpace(complaint.String())); text != "" {
		return "", errors.New(text)
	}
	return "", cmp.Or(err, errors.New("the go command names no folder for it"))
}
