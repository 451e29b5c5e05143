package gobuild

import (
	"embed"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
)

//go:embed hooks toolexec/main.go
var embedded embed.FS

// A hook is the edits to one package of a program's dependencies. Either all are made, or none.
type hook struct {
	pkg   string
	edits []edit
	// savings only spare the simulator some steps, and are left out where they do not fit.
	savings []edit
	// helpers names a file in the folder hooks, with more code for the package.
	helpers string
	// gives lists the figures that are wrong without the hook.
	gives []string
}

// An edit replaces each match of a regular expression in a file. It adds no
// line, so that stacks keep their line numbers.
type edit struct{ file, anchor, text string }

// apply returns the edited and added files of the package, by name.
func (h hook) apply(p listed) (map[string]string, error) {
	files := map[string]string{}
	for i, e := range slices.Concat(h.edits, h.savings) {
		source, ok := files[e.file]
		if !ok {
			original := filepath.Join(p.Dir, e.file)
			data, err := os.ReadFile(original)
			if err != nil {
				return nil, err
			}
			source = "//line " + original + ":1:1\n" + string(data)
		}
		anchor := regexp.MustCompile(e.anchor)
		if i < len(h.edits) && !anchor.MatchString(source) {
			return nil, fmt.Errorf("%s of %s has nothing like %s", e.file, h.pkg, e.anchor)
		}
		files[e.file] = anchor.ReplaceAllString(source, e.text)
	}
	for _, name := range []string{"bridge", h.helpers} {
		if name == "" {
			continue
		}
		code, err := embedded.ReadFile("hooks/" + name + ".go.txt")
		if err != nil {
			return nil, err
		}
		// The constraint lets the file use generics, however old its module's go line.
		files["ctrlsim_"+name+".go"] = "//go:build go1.21\n\npackage " + p.Name + "\n\n" + string(code)
	}
	return files, nil
}
