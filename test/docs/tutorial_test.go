//go:build slow

package docs_test

import (
	"os"
	"path/filepath"
	"testing"
)

// TestTutorial follows the tutorial and each guide in a fresh copy of examples/guestbook, which is
// a git repository with the tag v1.0.0. The copies take turns at one path, so that they share builds.
func TestTutorial(t *testing.T) {
	project := filepath.Join(t.TempDir(), "guestbook")
	for _, p := range pagesOf(t, tutorialSuite) {
		t.Run(p.name(), func(t *testing.T) {
			if err := os.RemoveAll(project); err != nil {
				t.Fatal(err)
			}
			if err := os.CopyFS(project, os.DirFS(filepath.Join(root, guestbook))); err != nil {
				t.Fatal(err)
			}
			setup := &reader{T: t, page: p, folder: project, env: []string{"GIT_CONFIG_GLOBAL=" + os.DevNull}}
			// Someone may have followed the tutorial in the checkout.
			setup.run(command{text: "rm -rf test; git init -q; git add .; git -c user.name=test -c user.email=test@example.com commit -qm first; git tag v1.0.0"})
			if !p.laterCommand(block{marker: "suite", argument: tutorialSuite}, "ctrlsim init") {
				setup.run(command{text: "ctrlsim init"})
			}
			follow(t, p, tutorialSuite, project)
		})
	}
}
