package install

import (
	"testing"
	"testing/fstest"
)

func TestFilesAreSharedUntilTheyChange(t *testing.T) {
	account := func(name string) *fstest.MapFile {
		return &fstest.MapFile{Data: []byte(`{apiVersion: v1, kind: ServiceAccount, metadata: {name: ` + name + `, namespace: ns}}
---
{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: {name: r}, rules: []}
---
{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRoleBinding, metadata: {name: r},
  roleRef: {kind: ClusterRole, name: r}, subjects: [{kind: ServiceAccount, name: ` + name + `, namespace: ns}]}`)}
	}
	roles := fstest.MapFS{"a.yaml": account("first")}
	wantAccount := func(name string) *Files {
		t.Helper()
		files, err := Read(nil, roles, nil)
		if err != nil || files.ServiceAccount.Name != name {
			t.Fatalf("got %+v, %v; want the account %s", files, err, name)
		}
		return files
	}
	if first, again := wantAccount("first"), wantAccount("first"); first != again {
		t.Error("the same files were read twice")
	}
	roles["a.yaml"] = account("other")
	wantAccount("other")
	roles["b.yaml"], roles["Kustomization"] = account("third"), &fstest.MapFile{Data: []byte("resources: [b.yaml]")}
	wantAccount("third")
	roles["Kustomization"] = &fstest.MapFile{Data: []byte("resources: [a.yaml]")}
	wantAccount("other")

	if files, err := Read(roles, nil, nil); err != nil || !files.Unrestricted {
		t.Errorf("the same files in the place of CRDs gave %+v, %v", files, err)
	}
}
