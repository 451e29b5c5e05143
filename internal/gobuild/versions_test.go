//go:build long

package gobuild

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/mod/modfile"
	"golang.org/x/mod/semver"
)

// releases has the first and a late release of each minor version of controller-runtime.
var releases = strings.Fields(`v0.15.0 v0.15.3 v0.16.0 v0.16.6 v0.17.0 v0.17.6 v0.18.0 v0.18.7 v0.19.0 v0.19.7
	v0.20.0 v0.20.4 v0.21.0 v0.22.0 v0.22.4 v0.23.0 v0.23.1 v0.24.0 v0.25.0 v0.25.3`)

// since has the release of controller-runtime that brought what a hook edits.
var since = map[string]string{
	controllerRuntime + "controller/priorityqueue": "v0.20.0",
	controllerRuntime + "webhook/conversion":       "v0.22.0",
}

func download(t *testing.T, module, version string) string {
	cmd := exec.CommandContext(t.Context(), "go", "mod", "download", "-json", module+"@"+version)
	cmd.Dir = t.TempDir()
	out, err := cmd.Output()
	var found struct{ Dir string }
	if err != nil || json.Unmarshal(out, &found) != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	return found.Dir
}

func TestHooksFitEveryRelease(t *testing.T) {
	const module = "sigs.k8s.io/controller-runtime"
	for _, release := range releases {
		t.Run(release, func(t *testing.T) {
			dir := download(t, module, release)
			versions := map[string]string{module: release}
			for _, required := range must(modfile.ParseLax("go.mod", must(os.ReadFile(filepath.Join(dir, "go.mod"))), nil)).Require {
				versions[required.Mod.Path] = required.Mod.Version
			}
			for _, h := range hooks {
				if semver.Compare(release, since[h.pkg]) < 0 {
					continue
				}
				owner := h.pkg
				for versions[owner] == "" {
					owner = owner[:strings.LastIndexByte(owner, '/')]
				}
				checkHook(t, h, download(t, owner, versions[owner])+h.pkg[len(owner):])
			}
		})
	}
}
