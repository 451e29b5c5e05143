// Package simginkgo runs scenarios as Ginkgo specs. It stands apart from
// simtest so that only those who use Ginkgo depend on it.
package simginkgo

import (
	"github.com/onsi/ginkgo/v2"

	"github.com/ctrlsim/ctrlsim/internal/frontend/suite"
	"github.com/ctrlsim/ctrlsim/sim"
)

// Describe makes a container for each scenario in a file or folder, with a spec
// for each variant, all labeled "ctrlsim". Its arguments are those of
// simtest.Run, and simtest.Main serves it too. It may stand at the top level or
// inside a container:
//
//	var _ = simginkgo.Describe(system, "scenarios")
func Describe(system sim.System, path string, opts ...sim.Option) bool {
	return ginkgo.Describe(system.Name, ginkgo.Label("ctrlsim"), ginkgo.Offset(1), func() {
		scenarios, err := suite.Load(system, path, opts)
		if err != nil {
			ginkgo.It("loads its scenarios", func() { ginkgo.Fail(err.Error()) })
		}
		for _, s := range scenarios {
			ginkgo.Describe(s.Name, func() {
				for _, c := range s.Cases {
					ginkgo.It(c.Variant(), func(ctx ginkgo.SpecContext) {
						report, passed := c.Run(ctx, "")
						if !passed {
							ginkgo.Fail(report)
						}
						ginkgo.GinkgoWriter.Print(report)
					})
				}
			})
		}
	})
}
