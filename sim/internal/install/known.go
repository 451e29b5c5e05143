package install

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"

	"k8s.io/utils/lru"

	"github.com/ctrlsim/ctrlsim/sim/internal/manifest"
)

// known holds Files by a digest of their content. The API server knows a CRD by
// its address, so this also saves compiling it for each run.
var known = lru.New(32)

// Read reads a system's files. Any of them may be nil.
func Read(crds, roles, webhooks fs.FS) (*Files, error) {
	sum := sha256.New()
	if errors.Join(digest(sum, crds), digest(sum, roles), digest(sum, webhooks)) != nil {
		return read(crds, roles, webhooks) // which says what is wrong
	}
	key := string(sum.Sum(nil))
	if files, ok := known.Get(key); ok {
		return files.(*Files), nil
	}
	files, err := read(crds, roles, webhooks)
	if err == nil {
		known.Add(key, files)
	}
	return files, err
}

func digest(sum io.Writer, folder fs.FS) error {
	if _, err := fmt.Fprintln(sum, folder == nil); err != nil || folder == nil {
		return err
	}
	return fs.WalkDir(folder, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() || !manifest.Named(name) && entry.Name() != "Kustomization" {
			return err
		}
		data, err := fs.ReadFile(folder, name)
		if err == nil {
			_, err = fmt.Fprintf(sum, "%q %d %s", name, len(data), data)
		}
		return err
	})
}
