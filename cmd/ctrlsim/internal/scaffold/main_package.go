package scaffold

import (
	"cmp"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"

	"sigs.k8s.io/yaml"

	"github.com/ctrlsim/ctrlsim/internal/input"
)

// build is one way in which the project builds a main package.
type build struct {
	// Package is as `go build` takes it at the root: "." or "./cmd".
	Package string
	Tags    []string
	LDFlags string
	// file says so.
	file string
}

// findMain chooses the operator's main package. Of those that use a Kubernetes
// client, each file that builds some narrows the choice, until one is left.
func (p *project) findMain(code *source, given string) (build, error) {
	builds := p.builds()
	if given != "" {
		chosen := p.packageOf(p.relative(given))
		if !slices.ContainsFunc(code.mains, func(folder string) bool { return p.packageOf(folder) == chosen }) {
			return build{}, input.Errorf("--%s %s is not a main package of this module, which has: %s", PackageFlag, given, cmp.Or(strings.Join(p.packagesOf(code.mains), ", "), "none"))
		}
		p.tell(PackageFlag, chosen, "as given")
		return p.withFlags(chosen, builds), nil
	}
	if len(code.mains) == 0 {
		return build{}, input.Errorf("this module has no main package; for a library of controllers, write a harness (docs/harness.md)")
	}
	candidates := p.packagesOf(where(code.mains, func(folder string) bool { return code.usesClient(p.module, folder) }))
	why := "the only main package that uses a Kubernetes client"
	if len(candidates) == 0 {
		candidates, why = p.packagesOf(code.mains), "the only main package, though it seems to use no Kubernetes client"
	}
	for _, first := range builds {
		built := where(candidates, func(name string) bool {
			return slices.ContainsFunc(builds, func(b build) bool { return b.file == first.file && b.Package == name })
		})
		if len(built) == 1 {
			p.tell(PackageFlag, built[0], "from "+first.file)
			return p.withFlags(built[0], builds), nil
		} else if len(built) > 1 {
			candidates = built
		}
	}
	if len(candidates) > 1 {
		return build{}, undecided("which main package is the operator", PackageFlag, candidates)
	}
	p.guess(PackageFlag, candidates[0], why)
	return p.withFlags(candidates[0], builds), nil
}

// withFlags gives the first build of a package, less the flags that only the project's own tools can work out.
func (p *project) withFlags(name string, builds []build) build {
	i := slices.IndexFunc(builds, func(b build) bool { return b.Package == name })
	if i < 0 {
		return build{Package: name}
	}
	b := builds[i]
	computed := func(s string) bool { return strings.ContainsAny(s, "$`") || strings.Contains(s, "{{") }
	if slices.ContainsFunc(b.Tags, computed) {
		b.Tags = nil
		p.note("%s computes its build tags, so they are left out; if they matter, set `tags` in %s/install.yaml", b.file, Folder)
	}
	if computed(b.LDFlags) {
		b.LDFlags = ""
		p.note("%s computes its -ldflags, so they are left out; if they matter, set `ldflags` in %s/install.yaml", b.file, Folder)
	}
	// Flags that only strip the binary change nothing that it does, and would cost its stacks their detail.
	if strings.Trim(b.LDFlags, "-sw ") == "" {
		b.LDFlags = ""
	}
	return b
}

// packageOf turns a folder, a Go file or an import path into a build's Package.
func (p *project) packageOf(name string) string {
	if within(p.module, name) {
		name = "." + strings.TrimPrefix(name, p.module)
	}
	if path.Ext(name) == ".go" {
		name = path.Dir(name)
	}
	if name = path.Clean(name); name == "." {
		return name
	}
	return "./" + name
}

func (p *project) packagesOf(folders []string) (packages []string) {
	for _, folder := range folders {
		packages = append(packages, p.packageOf(folder))
	}
	return packages
}

// builds lists what the project builds, with the files that say most about its image first.
func (p *project) builds() []build {
	var builds []build
	for _, name := range []string{"Dockerfile", "Containerfile", "build/Dockerfile"} {
		builds = append(builds, p.buildLines(name)...)
	}
	builds = slices.Concat(builds, p.koBuilds(), p.buildLines("Makefile"))
	if p.has("PROJECT") { // kubebuilder's layout, and its earlier one
		builds = append(builds, build{Package: "./cmd", file: "PROJECT"}, build{Package: ".", file: "PROJECT"})
	}
	return builds
}

var (
	assignment = regexp.MustCompile(`(?m)^(?:ARG +|ENV +|export +)?(\w+) *[?:]?= *(.*?) *$`)
	reference  = regexp.MustCompile(`\$\((\w+)\)`)
	buildLine  = regexp.MustCompile(`(?m)^[^#\n]*?(?:\b(?:go|ko)|\$\{(?:GO|KO)\w*\}) +(?:build|install|publish)\b`)
	// A word of a shell's command, or what ends the command.
	shellWord = regexp.MustCompile(`(?:"[^"]*"|'[^']*'|\$\([^)]*\)|[^\s"';&|#])+|[;&|#\n]`)
)

// script reads a Dockerfile or a Makefile, with continued lines joined, and
// with each variable that it sets to plain text filled in.
func (p *project) script(name string) (text string, variables map[string]string) {
	data, _ := p.readFile(name) // an absent file builds nothing
	text = strings.NewReplacer("\\\r\n", " ", "\\\n", " ", "\r", "").Replace(string(data))
	text = reference.ReplaceAllString(text, "$${$1}")
	variables = map[string]string{}
	fill := func(s string) string {
		return os.Expand(s, func(name string) string { return cmp.Or(variables[name], "${"+name+"}") })
	}
	const longest = 4096 // variables that double each other would otherwise fill the memory
	for _, match := range assignment.FindAllStringSubmatch(text, -1) {
		if value := fill(match[2]); variables[match[1]] == "" && len(value) <= longest && !strings.Contains(value, "$(") {
			variables[match[1]] = value
		}
	}
	return fill(text), variables
}

// buildLines reads the `go build` and `ko build` commands of a Dockerfile or a Makefile.
func (p *project) buildLines(name string) (builds []build) {
	text, _ := p.script(name)
	for _, at := range buildLine.FindAllStringIndex(text, -1) {
		line, _, _ := strings.Cut(text[at[1]:], "\n")
		words := shellWord.FindAllString(line, -1)
		if end := slices.IndexFunc(words, func(word string) bool { return strings.Contains(";&|#", word) }); end >= 0 {
			words = words[:end]
		}
		builds = append(builds, p.buildsOf(name, words)...)
	}
	return builds
}

// buildsOf reads the arguments of `go build`.
func (p *project) buildsOf(file string, words []string) (builds []build) {
	common := build{Package: ".", file: file}
	var packages []string
	for i := 0; i < len(words); i++ {
		flag, value, joined := strings.Cut(words[i], "=")
		if !strings.HasPrefix(flag, "-") {
			packages = append(packages, unquoted(words[i]))
			continue
		}
		flag = strings.TrimLeft(flag, "-")
		if !joined && i+1 < len(words) && slices.Contains([]string{"o", "p", "mod", "tags", "ldflags", "gcflags", "asmflags", "installsuffix"}, flag) {
			i++
			value = words[i]
		}
		switch flag {
		case "tags":
			common.Tags = strings.Fields(strings.ReplaceAll(unquoted(value), ",", " "))
		case "ldflags":
			common.LDFlags = unquoted(value)
		}
	}
	if len(packages) == 0 {
		return []build{common}
	}
	for _, name := range packages {
		common.Package = p.packageOf(name)
		builds = append(builds, common)
	}
	return builds
}

func unquoted(word string) string {
	for len(word) > 1 && strings.Contains(`"'`, word[:1]) && word[len(word)-1] == word[0] {
		word = word[1 : len(word)-1]
	}
	return word
}

func (p *project) koBuilds() (builds []build) {
	const file = ".ko.yaml"
	var config struct {
		Builds []struct {
			Dir, Main      string
			Flags, LDFlags []string
		}
	}
	data, _ := p.readFile(file) // an absent file builds nothing
	if err := yaml.Unmarshal(data, &config); err != nil {
		p.note("%s is passed over: %s", file, oneLine(err))
	}
	for _, b := range config.Builds {
		words := append(b.Flags, "-ldflags="+strings.Join(b.LDFlags, " "), path.Join(".", b.Dir, b.Main))
		builds = append(builds, p.buildsOf(file, words)...)
	}
	return builds
}
