package docs_test

import (
	"fmt"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

// targets has each target of the Makefile, and whether .ci/run or `make test-long` reaches it.
type targets map[string]bool

var (
	rule    = regexp.MustCompile(`(?m)^([a-z][\w-]*):([^=#\n]*)(?:#|$)`)
	comment = regexp.MustCompile(`(?m)^\s*#.*$`)
	word    = regexp.MustCompile(`[\w-]+`)
)

func readTargets(t *testing.T) targets {
	all, needs := targets{}, map[string][]string{}
	for _, file := range filesEndingIn(t, "Makefile", ".mk") {
		text := strings.ReplaceAll(read(t, filepath.Join(root, file)), "\\\n", " ")
		for _, match := range rule.FindAllStringSubmatch(text, -1) {
			all[match[1]], needs[match[1]] = false, append(needs[match[1]], strings.Fields(match[2])...)
		}
	}
	// `make help` runs nothing, so it needs no suite.
	queue := append(word.FindAllString(comment.ReplaceAllString(read(t, filepath.Join(root, ".ci/run")), ""), -1), "test-long", "help")
	for ; len(queue) > 0; queue = queue[1:] {
		if reached, exists := all[queue[0]]; exists && !reached {
			all[queue[0]], queue = true, append(queue, needs[queue[0]]...)
		}
	}
	return all
}

var variable = regexp.MustCompile(`\w+=('[^']*'|"[^"]*"|\S*)`)

// check requires that the targets of a make command exist and, if asked, that a suite reaches them.
func (all targets) check(command string, mustBeReached bool) error {
	command, _, _ = strings.Cut(command, "#")
	for _, target := range strings.Fields(variable.ReplaceAllString(command, ""))[1:] {
		switch reached, exists := all[target]; {
		case !exists:
			return fmt.Errorf("make has no target %q", target)
		case mustBeReached && !reached:
			return fmt.Errorf("neither .ci/run nor `make test-long` reaches `make %s`; mark the block as covered by a suite that they do reach", target)
		}
	}
	return nil
}
