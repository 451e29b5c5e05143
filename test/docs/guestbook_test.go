package docs_test

import (
	"path/filepath"
	"regexp"
	"testing"
)

const guestbook = "examples/guestbook"

// With other versions, the tutorial's suite would compile Kubernetes' libraries again, for minutes.
func TestTheGuestbookHasTheRootModulesVersions(t *testing.T) {
	requirement := regexp.MustCompile(`(?m)^\t(\S+) (v\S+)`)
	versions := map[string]string{}
	for _, match := range requirement.FindAllStringSubmatch(read(t, filepath.Join(root, "go.mod")), -1) {
		versions[match[1]] = match[2]
	}
	own := requirement.FindAllStringSubmatch(read(t, filepath.Join(root, guestbook, "go.mod")), -1)
	if len(own) == 0 {
		t.Fatal("the guestbook requires nothing")
	}
	for _, match := range own {
		if want, shared := versions[match[1]]; shared && want != match[2] {
			t.Errorf("run: go -C %s get %s@%s", guestbook, match[1], want)
		}
	}
}
