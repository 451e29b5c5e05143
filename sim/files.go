package sim

import (
	"io"
	"os"

	"github.com/ctrlsim/ctrlsim/internal/input"
	"github.com/ctrlsim/ctrlsim/sim/internal/manifest"
)

// readFile reads no more than the loader needs to refuse a file that is too large.
func readFile(name string) ([]byte, error) {
	file, err := os.Open(name)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return io.ReadAll(io.LimitReader(file, manifest.MaxFileBytes+1))
}

// holdsOtherObjects tells a file of API objects, which scenarios may apply, from
// a scenario with a mistake in it. The latter must not be passed over.
func holdsOtherObjects(name string, data []byte) bool {
	documents, err := manifest.Read(name, data)
	if err != nil {
		return false
	}
	for _, document := range documents {
		kind, _ := document.Object["kind"].(string)
		_, likeScenario := input.Nearest(kind, []string{"Scenario"})
		if kind == "" || likeScenario || document.Object["timeline"] != nil {
			return false
		}
	}
	return true
}
