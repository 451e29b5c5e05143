// Package install owns what a system puts into the cluster before a scenario
// begins: its CRDs, its RBAC and its webhook configurations.
package install

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/lru"

	"github.com/ctrlsim/ctrlsim/internal/input"
	"github.com/ctrlsim/ctrlsim/sim/internal/catalog"
	"github.com/ctrlsim/ctrlsim/sim/internal/cluster/apiserver/rbac"
	"github.com/ctrlsim/ctrlsim/sim/internal/manifest"
)

// Files is a system's files, read. Runs share it, so it is never modified.
type Files struct {
	CRDs    []*apiextensionsv1.CustomResourceDefinition
	Catalog *catalog.Catalog
	// ServiceAccount is who the manager runs as.
	ServiceAccount types.NamespacedName
	// Unrestricted says that the system gives no RBAC, so the manager may do anything.
	Unrestricted bool
	// Objects are the roles, bindings and webhook configurations.
	Objects []manifest.Document
}

func read(crds, roles, webhooks fs.FS) (*Files, error) {
	files := &Files{
		ServiceAccount: types.NamespacedName{Namespace: "default", Name: "manager"},
		Unrestricted:   roles == nil,
	}
	if err := files.readCRDs(crds); err != nil {
		return nil, err
	}
	if roles != nil {
		if err := files.readRoles(roles); err != nil {
			return nil, err
		}
	}
	if webhooks != nil {
		if err := files.readWebhooks(webhooks); err != nil {
			return nil, err
		}
	}
	return files, nil
}

func (f *Files) readCRDs(folder fs.FS) error {
	documents, err := manifest.ReadFS(folder)
	if err != nil {
		return err
	}
	if f.CRDs, err = catalog.CRDs(documents); err != nil {
		return err
	}
	f.Catalog = catalog.New(f.CRDs)
	return nil
}

func (f *Files) readRoles(folder fs.FS) error {
	documents, err := rbac.ReadFS(folder)
	if err != nil {
		return err
	}
	account, objects, err := rbac.Manager(documents)
	if err != nil {
		return err
	}
	f.ServiceAccount = account
	for _, object := range objects {
		f.Objects = append(f.Objects, manifest.Document{Pos: input.Pos{File: "System.RBAC"}, Object: object})
	}
	return nil
}

func (f *Files) readWebhooks(folder fs.FS) error {
	documents, err := manifest.ReadFS(folder)
	if err != nil {
		return err
	}
	before := len(f.Objects)
	for _, document := range documents {
		kind := document.Object["kind"]
		// Without `webhooks` it is a kustomize patch of the metadata.
		if (kind == "MutatingWebhookConfiguration" || kind == "ValidatingWebhookConfiguration") && document.Object["webhooks"] != nil {
			f.Objects = append(f.Objects, document)
		}
	}
	if len(f.Objects) == before {
		return input.Errorf("System.Webhooks holds no MutatingWebhookConfiguration or ValidatingWebhookConfiguration")
	}
	return nil
}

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
