package sim_test

import (
	"context"
	"net/http"
	"strings"
	"testing"
	"testing/fstest"

	"sigs.k8s.io/controller-runtime/pkg/manager"

	"github.com/ctrlsim/ctrlsim/sim"
)

// storingV1 has Gears that are stored as v1, although v2 is preferred.
func storingV1() sim.System {
	system := setUp(func(_ context.Context, mgr manager.Manager, _ *sim.Env) error {
		mgr.GetWebhookServer().Register("/convert", http.HandlerFunc(renameCogs))
		return nil
	})
	crd := strings.NewReplacer("storage: false", "storage: true", "storage: true", "storage: false").Replace(twoVersions)
	system.CRDs = fstest.MapFS{"bases/gears.yaml": {Data: []byte(crd)}, "patches/gears.yaml": {Data: []byte(conversionPatch)}}
	return system
}

const oneGear = `
measures: {cogs: {sum: {kind: Gear, of: "self.?cogs.orValue(0)"}}}
timeline:
  - {at: 0s, apply: {apiVersion: ctrlsim.dev/v1, kind: Gear, metadata: {name: g}, cogs: 1}}
`

func TestPatchAndDeleteUseTheStoredVersionUnlessTold(t *testing.T) {
	p := play(t, storingV1(), oneGear+`
  - {at: 1m, patch: {apiVersion: ctrlsim.dev/v2, kind: Gear, name: g, merge: {teeth: 2}}}
  - {at: 2m, patch: {kind: Gear, name: g, merge: {teeth: 3}}}
  - {at: 3m, restart: {down: 5m}}
  - {at: 4m, patch: {kind: Gear, name: g, merge: {cogs: 4}}}
  - {at: 5m, patch: {kind: Gear, name: g, merge: {metadata: {labels: {a: b}}}}}
  - {at: 5m, patch: {apiVersion: ctrlsim.dev/v2, kind: Gear, name: g, merge: {metadata: {labels: {a: c}}}}}
  - {at: 6m, delete: {kind: Gear, name: g}}
  - {at: 9m, optional: true, delete: {apiVersion: ctrlsim.dev/v2, kind: Gear.ctrlsim.dev, name: g}}
expect: {patched: "[1, 2, 4, 6].map(m, at(cogs, m * duration('1m'))) == [2, 3, 4, 0]"}
`)
	p.wantFailed("timeline[6]") // only v2 needs the conversion webhook, which is down
}

func TestAVersionThatDoesNotFitIsRefused(t *testing.T) {
	for verb, says := range map[string]string{
		"delete: {apiVersion: ctrlsim.dev/v3, kind: Gear}":                   "is not served",
		"delete: {apiVersion: v1, kind: Secret.ctrlsim.dev}":                 "unknown kind",
		"patch: {apiVersion: ctrlsim.dev/v1, kind: Gear, merge: {teeth: 1}}": `unknown field "teeth"`,
		"patch: {kind: Gear, merge: {cog: 1}}":                               `did you mean "cogs"`,
	} {
		refused(t, storingV1(), oneGear+"  - {at: 1m, "+verb+"}", true, "test.yaml:9", says)
	}
}
