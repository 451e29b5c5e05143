package summary

import (
	"testing"

	"github.com/ctrlsim/ctrlsim/sim"
)

func TestOnlyARunThatRepeatsHasAnExplainCommand(t *testing.T) {
	failing := func(object string) *sim.Result {
		return &sim.Result{Checks: []sim.Check{{Name: "failing"}}, Findings: []sim.Finding{{Kind: "failing", Object: object}}}
	}
	const flags = " --variant v --seed 1"
	for _, c := range []struct {
		replay string
		result *sim.Result
		want   string
	}{
		{"ctrlsim run run" + flags + " --verify", failing("Pod shop/a"), "ctrlsim explain run Pod/shop/a" + flags},
		{"go run ./cmd/sim run 'a run b.yaml'" + flags, failing("shop/a"), "go run ./cmd/sim explain 'a run b.yaml' shop/a" + flags},
		{"ctrlsim go run . run s" + flags, failing("Secret shop/"), "ctrlsim go run . explain s" + flags},
		{"ctrlsim run s" + flags, failing("Pod shop/a in cluster edge"), "ctrlsim explain s 'Pod shop/a in cluster edge'" + flags},
		{"ctrlsim run s" + flags, failing("$(reboot)'"), `ctrlsim explain s '$(reboot)'\'''` + flags},
		{"ctrlsim run s" + flags, failing("-x"), "ctrlsim explain s" + flags},
		{"ctrlsim run s" + flags, &sim.Result{Backend: "envtest"}, ""},
		{"ctrlsim explore run" + flags, failing("a"), ""},
		{"go test -run X", failing("a"), ""},
	} {
		if got := explainCommand(c.replay, c.result); got != c.want {
			t.Errorf("%s gives %q, want %q", c.replay, got, c.want)
		}
	}
}
