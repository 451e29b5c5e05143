package scaffold

import (
	"maps"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/mod/semver"
)

// imports is the import block of the harness.
type imports struct {
	// names has each path's name in the file, and natural the name that it has without an alias.
	names, natural map[string]string
}

// own are the harness's own names, and those of packages that it may come to import.
var own = map[string]string{
	managerName: "", contextName: "", "system": "", "scenarios": "", "main": "",
	"scheme": "k8s.io/client-go/kubernetes/scheme",
}

func harnessImports() *imports {
	all := &imports{names: map[string]string{}, natural: map[string]string{}}
	all.name(controllerRuntime, "ctrl", "controllerruntime")
	for _, path := range []string{"context", "embed", "errors", "github.com/ctrlsim/ctrlsim/sim", "github.com/ctrlsim/ctrlsim/cmd/ctrlsim/app"} {
		name := path[strings.LastIndex(path, "/")+1:]
		all.name(path, name, name)
	}
	return all
}

// name imports path, as wanted if that name is free, and gives its name in the file.
func (all *imports) name(path, wanted, natural string) string {
	if name, ok := all.names[path]; ok {
		return name
	}
	taken := func(name string) bool {
		owner, reserved := own[name]
		return reserved && owner != path || slices.Contains(slices.Collect(maps.Values(all.names)), name)
	}
	name := wanted
	if taken(name) {
		name = natural
	}
	for n := 2; taken(name); n++ {
		name = natural + strconv.Itoa(n)
	}
	all.names[path], all.natural[path] = name, natural
	return name
}

func (all *imports) clone() *imports { return &imports{maps.Clone(all.names), maps.Clone(all.natural)} }

// groups gives the lines of the block: the standard library, other modules, and the project's own.
func (all *imports) groups(module string) [][]string {
	groups := make([][]string, 3)
	for _, path := range slices.Sorted(maps.Keys(all.names)) {
		line, group := strconv.Quote(path), 1
		if name := all.names[path]; name != all.natural[path] || !strings.HasSuffix("/"+path, "/"+name) || semver.IsValid(name) {
			line = all.names[path] + " " + line
		}
		if first, _, _ := strings.Cut(path, "/"); strings.HasPrefix(path, module+"/") {
			group = 2
		} else if !strings.Contains(first, ".") {
			group = 0
		}
		groups[group] = append(groups[group], line)
	}
	return slices.DeleteFunc(groups, func(lines []string) bool { return lines == nil })
}
