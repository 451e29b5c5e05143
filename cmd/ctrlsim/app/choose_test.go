package app

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestAScenarioThatNamesNothingToTestIsRefused(t *testing.T) {
	file := filepath.Join(t.TempDir(), "bare.yaml")
	if err := os.WriteFile(file, []byte("{apiVersion: ctrlsim.dev/v1alpha1, kind: Scenario, name: bare, duration: 1m}"), 0o600); err != nil {
		t.Fatal(err)
	}
	_, err := systems{{Name: "one"}, {Name: "two"}}.load(file)
	if err == nil || !strings.Contains(err.Error(), "bare.yaml") || !strings.Contains(err.Error(), "names nothing to test") {
		t.Errorf("got %v", err)
	}
}
