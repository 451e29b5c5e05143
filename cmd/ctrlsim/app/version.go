package app

import (
	"fmt"
	"runtime"
	"runtime/debug"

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
			return c.print(fmt.Sprintf("ctrlsim %s, %s build\ncontroller-runtime %s\n%s %s/%s\n",
				moduleVersion("github.com/ctrlsim/ctrlsim"), build, moduleVersion("sigs.k8s.io/controller-runtime"),
				runtime.Version(), runtime.GOOS, runtime.GOARCH))
		},
	}
}

// moduleVersion gives the version of a module in this binary, whether it is the main one or not.
func moduleVersion(path string) string {
	if info, ok := debug.ReadBuildInfo(); ok {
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
	}
	return "(devel)"
}
