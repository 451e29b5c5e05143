//go:build patched

package programs_test

import "testing"

func TestCommandsInPodsRepeat(t *testing.T) {
	ctrlsim(t, 0, "run --verify --seeds 3 testdata/scenarios/answers.yaml")
}

func TestAPodsCertificateThatIsRejectedStopsTheRun(t *testing.T) {
	ctrlsim(t, 3, "run "+write(t, "extends: TESTDATA/scenarios/answers.yaml\nprograms: {visitor: {args: ['https://db:8443/role']}}"), "TLS to db", "own authority")
}
