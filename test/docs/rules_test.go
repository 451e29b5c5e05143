package docs_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"k8s.io/apimachinery/pkg/runtime/serializer"
	"k8s.io/client-go/kubernetes/scheme"
	"sigs.k8s.io/yaml"
)

// The suites that run blocks.
const (
	quickSuite    = "quick"
	tutorialSuite = "tutorial"
	realBugSuite  = "real-bug"
	longSuite     = "long"
)

var suiteTargets = map[string]string{quickSuite: "test", tutorialSuite: "test-tutorial", realBugSuite: "test-real-bug", longSuite: "test-docs-long"}

// suite names the suite that runs the block, or is empty if something else covers it.
func (p page) suite(b block) string {
	switch {
	case b.marker == "covered by":
		return ""
	case b.marker == "suite":
		return b.argument
	case p.path == "docs/tutorial.md" || strings.HasPrefix(p.path, "docs/how-to/"):
		return tutorialSuite
	}
	return quickSuite
}

var (
	wholeScenario = regexp.MustCompile(`(?m)^kind: Scenario\b`)
	workflow      = regexp.MustCompile(`(?m)^jobs:`)
	object        = regexp.MustCompile(`(?m)^kind: `)
	fileName      = regexp.MustCompile(`\A(?:#|//) ([\w./-]+\.(?:ya?ml|go))\n`)
	// pasteable is a prompt, or a ctrlsim command with arguments but no [optional part], <name> or NAME.
	pasteable   = regexp.MustCompile(`(?m)^ *\$ .*|^ctrlsim [a-z].*`)
	placeholder = regexp.MustCompile(`^ctrlsim .*(\[|<|\b[A-Z]+\b)|^ctrlsim \w+$`)
)

// file is the path under which the block is saved, if it has one.
func (b block) file() string {
	if match := fileName.FindStringSubmatch(b.text); match != nil {
		return match[1]
	}
	return ""
}

// checkBlock applies the rules that need nothing to be run, whichever suite the block belongs to.
func checkBlock(t *testing.T, p page, b block, known targets) error {
	if b.marker == "covered by" {
		return checkCovered(p, b, known)
	}
	if !known[suiteTargets[p.suite(b)]] {
		return fmt.Errorf("no make target of CI or `make test-long` runs the suite %q", p.suite(b))
	}
	if b.marker == "from" {
		return nil // The file may be one that the page's commands write.
	}
	switch b.language {
	case "sh", "console":
		return checkCommands(p, b, known)
	case "yaml":
		return checkYAML(b)
	case "go":
		return checkGo(t, p, b)
	case "json":
		if !json.Valid([]byte(b.text)) && !json.Valid([]byte("{"+b.text+"}")) {
			return errors.New("this is not JSON")
		}
	case "text":
		for _, line := range pasteable.FindAllString(b.text, -1) {
			if !placeholder.MatchString(line) {
				return fmt.Errorf("%q belongs in a console or sh block, where it is run", line)
			}
		}
	case "diff":
	default:
		return fmt.Errorf("there is no rule for the language %q; see test/docs/doc.go", b.language)
	}
	return nil
}

func checkCovered(p page, b block, known targets) error {
	if strings.HasPrefix(b.argument, "make ") {
		if err := known.check(b.argument, true); err != nil {
			return err
		}
	} else if test, err := os.ReadFile(filepath.Join(root, b.argument)); err != nil || !strings.Contains(string(test), p.path) {
		return fmt.Errorf("%s is not a test that reads %s", b.argument, p.path)
	}
	for _, c := range b.commands() {
		if strings.HasPrefix(c.text, "ctrlsim ") {
			return fmt.Errorf("%q can be run, so give its block a suite", c.text)
		}
		if strings.HasPrefix(c.text, "make ") {
			if err := known.check(c.text, false); err != nil {
				return err
			}
		}
	}
	return nil
}

// isSuite reports whether the command runs tests of this repository, which the docs' tests do not run again.
func (p page) isSuite(b block, c command) bool {
	return strings.HasPrefix(c.text, "make ") || strings.HasPrefix(c.text, "go test ") && p.suite(b) != tutorialSuite
}

func checkCommands(p page, b block, known targets) error {
	commands := b.commands()
	if len(commands) == 0 {
		return errors.New("the block has no command")
	}
	for _, c := range commands {
		if p.suite(b) == quickSuite && strings.Contains(c.text, "examples/") {
			return fmt.Errorf("%q would build an example, so give its block a slower suite", c.text)
		}
		if !p.isSuite(b, c) {
			continue
		}
		if len(c.output) > 0 {
			return fmt.Errorf("%q is not run here, so its output cannot be shown", c.text)
		}
		if strings.HasPrefix(c.text, "make ") {
			if err := known.check(c.text, true); err != nil {
				return err
			}
			continue
		}
		for _, arg := range strings.Fields(c.text) {
			if _, err := os.Stat(filepath.Join(root, strings.TrimSuffix(arg, "..."))); err != nil && strings.HasPrefix(arg, "./") {
				return fmt.Errorf("there is no package %s", arg)
			}
		}
	}
	return nil
}

func checkGo(t *testing.T, p page, b block) error {
	if b.file() != "" {
		if p.suite(b) != tutorialSuite || !p.laterCommand(b, "go test ") {
			return errors.New("a Go file must be in the tutorial's suite, with a `go test` after it")
		}
		return nil
	}
	first := strings.Fields(b.text)
	for _, file := range filesEndingIn(t, ".go") {
		source := read(t, filepath.Join(root, file))
		// Looking for each word first is much quicker than matching the lines.
		if !slices.ContainsFunc(first, func(word string) bool { return word != "..." && !strings.Contains(source, word) }) && isExcerpt(b.text, source) {
			return nil
		}
	}
	return errors.New("no Go file of the repository has these lines; take them from a test or an Example")
}

// laterCommand reports whether a command that is run after the block has that text in it.
func (p page) laterCommand(b block, text string) bool {
	return slices.ContainsFunc(p.blocks, func(later block) bool {
		return later.line > b.line && p.suite(later) == p.suite(b) &&
			slices.ContainsFunc(later.commands(), func(c command) bool { return strings.Contains(c.text, text) })
	})
}

var scenarioSchema = sync.OnceValues(func() (*jsonschema.Schema, error) {
	return jsonschema.NewCompiler().Compile(filepath.Join(root, "docs", "scenario.schema.json"))
})

func checkYAML(b block) error {
	var value any
	if err := yaml.UnmarshalStrict([]byte(b.text), &value); err != nil {
		return err
	}
	if workflow.MatchString(b.text) || filepath.Base(b.file()) == "kustomization.yaml" {
		return nil // The first is run, and the second is applied by a scenario.
	}
	if object.MatchString(b.text) && !wholeScenario.MatchString(b.text) {
		_, _, err := serializer.NewCodecFactory(scheme.Scheme, serializer.EnableStrict).UniversalDeserializer().Decode([]byte(b.text), nil, nil)
		return err
	}
	keys, isMap := value.(map[string]any)
	if !isMap {
		keys = map[string]any{"timeline": value}
	}
	if !wholeScenario.MatchString(b.text) {
		for key, standIn := range map[string]string{"apiVersion": "ctrlsim.dev/v1alpha1", "kind": "Scenario", "name": "part", "duration": "1h"} {
			if _, given := keys[key]; !given {
				keys[key] = standIn
			}
		}
	}
	schema, err := scenarioSchema()
	if err != nil {
		return err
	}
	return schema.Validate(keys)
}

func TestBlocksThatBreakARuleAreRefused(t *testing.T) {
	known := targets{"test": true, "test-tutorial": true, "deploy": false}
	for text, want := range map[string]string{
		"```\nplain\n```":                                          "no rule",
		"```bash\nls\n```":                                         "no rule",
		"```text\n$ ls\n```":                                       "belongs in",
		"```text\nctrlsim run x\n```":                              "belongs in",
		"```console\nls\n```":                                      "no command",
		"```sh\nctrlsim run examples/kueue\n```":                   "slower suite",
		"```sh\nmake tset\n```":                                    "no target",
		"```sh\nmake deploy A='b c'\n```":                          "reaches",
		"```sh\ngo test ./nowhere/...\n```":                        "no package",
		"```yaml\ntimelnie: []\n```":                               "timelnie",
		"```yaml\n- {at: 1m, restrat: {}}\n```":                    "restrat",
		"```yaml\napiVersion: v1\nkind: Pod\nspce: {}\n```":        "spce",
		"```json\n{\n```":                                          "not JSON",
		"```go\nsim.Run(nowhere)\n```":                             "no Go file",
		"```go\n// a_test.go\npackage a\n```":                      "go test",
		"<!-- suite: never -->\n```sh\nls\n```":                    "never",
		"<!-- covered by: make deploy -->\n```sh\nls\n```":         "reaches",
		"<!-- covered by: go.mod -->\n```sh\nls\n```":              "not a test",
		"<!-- covered by: make test -->\n```sh\nctrlsim run\n```":  "can be run",
		"<!-- covered by: make test -->\n```sh\nmake nothing\n```": "no target",
	} {
		p := parsePage("page.md", text)
		if err := checkBlock(t, p, p.blocks[0], known); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want an error with %q", text, err, want)
		}
	}
}
