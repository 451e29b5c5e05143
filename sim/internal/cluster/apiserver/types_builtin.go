package apiserver

import (
	_ "embed"
	"regexp"
	"strings"
	"sync"

	yaml "go.yaml.in/yaml/v2"
	"k8s.io/apimachinery/pkg/util/managedfields"
	"sigs.k8s.io/structured-merge-diff/v6/typed"

	"github.com/ctrlsim/ctrlsim/sim/internal/catalog"
)

// builtinTypes holds client-go's merge types, one to a line, so that a process
// reads only those of the kinds that it writes. client-go reads all of its own
// at once, which takes longer than most runs. A test keeps the two alike.
//
//go:embed types_builtin.yaml
var builtinTypes string

var (
	builtinTypeLines = sync.OnceValue(func() map[string]string {
		lines := map[string]string{}
		for line := range strings.Lines(builtinTypes) {
			if rest, ok := strings.CutPrefix(line, "- {name: "); ok {
				name, _, _ := strings.Cut(rest, ",")
				lines[name] = line
			}
		}
		return lines
	})
	namedType = regexp.MustCompile(`"namedType":"([^"]+)"`)
)

func (f *family) builtinTypes() (managedfields.TypeConverter, error) {
	var needed []string
	for _, served := range f.served {
		name, err := catalog.Scheme().ToOpenAPIDefinitionName(served.GroupVersionKind)
		if err != nil {
			return nil, err
		}
		needed = append(needed, name)
	}
	if f.resource == definitions || f.storage.Kind.Kind == "Scale" { // client-go lacks these
		m := models{}
		m.include(needed[0])
		m.addKind(f.storage.GroupVersionKind, *m[needed[0]])
		return managedfields.NewTypeConverter(m, false)
	}
	var text []byte
	for seen := map[string]bool{}; len(needed) > 0; needed = needed[1:] {
		if name := needed[0]; !seen[name] {
			seen[name] = true
			line := builtinTypeLines()[name]
			text = append(text, line...)
			for _, match := range namedType.FindAllStringSubmatch(line, -1) {
				needed = append(needed, match[1])
			}
		}
	}
	parser := &typed.Parser{}
	if err := yaml.Unmarshal(text, &parser.Schema.Types); err != nil {
		return nil, err
	}
	return managedfields.NewSchemeTypeConverter(catalog.Scheme(), parser), nil
}
