// Package install owns what a system puts into the cluster before a scenario
// begins: its CRDs, its RBAC and its webhook configurations.
package install

import (
	"io/fs"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/types"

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
