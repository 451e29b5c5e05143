package app

import (
	"fmt"
	"runtime"
	"runtime/debug"
	"strings"

	"github.com/spf13/cobra"

	"github.com/ctrlsim/ctrlsim/internal/patched"
)

func versionCommand(c *cli) *cobra.Command {
	return &cobra.Command{
		Use:   "version",
		Short: "Print the versions of ctrlsim, controller-runtime and Go, and whether the build is plain or patched",
		Args:  cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			build := "plain"
			if patched.Enabled {
				build = "patched"
			}
			info, ok := debug.ReadBuildInfo()
			if !ok {
				info = &debug.BuildInfo{}
			}
			return c.print(fmt.Sprintf("ctrlsim %s, %s build\ncontroller-runtime %s\n%s %s/%s\n",
				ownVersion(info), build, moduleVersion(info, "sigs.k8s.io/controller-runtime"),
				runtime.Version(), runtime.GOOS, runtime.GOARCH))
		},
	}
}

// ownVersion adds the commit to a version that lacks it. The commit that Go records
// is the main module's, so a user's own binary has none of ctrlsim.
func ownVersion(info *debug.BuildInfo) string {
	const (
		path = "github.com/ctrlsim/ctrlsim"
		// short is how much of a commit a pseudo-version has.
		short = 12
	)
	version, settings := moduleVersion(info, path), map[string]string{}
	for _, s := range info.Settings {
		settings[s.Key] = s.Value
	}
	commit := settings["vcs.revision"]
	if info.Main.Path != path || strings.Contains(version, commit[:min(len(commit), short)]) {
		return version
	}
	if version += ", commit " + commit; settings["vcs.modified"] == "true" {
		version += " with local changes"
	}
	return version
}

// moduleVersion gives the version of a module in this binary, whether it is the main one or not.
func moduleVersion(info *debug.BuildInfo, path string) string {
	for _, module := range append(info.Deps, &info.Main) {
		if module.Path != path {
			continue
		}
		if module.Replace != nil {
			module = module.Replace
		}
		if module.Version != "" {
			return module.Version
		}
	}
	return "(devel)"
}
