package catalog

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/ctrlsim/ctrlsim/internal/input"
)

// Catalog is the built-in kinds and those of some CRDs. It is never modified once made.
type Catalog struct {
	crds []*apiextensionsv1.CustomResourceDefinition
	// versions holds the served versions of each kind, preferred first.
	versions map[schema.GroupKind][]*Kind
	// byKind holds the preferred version of a bare name in each group that has it.
	byKind map[string][]*Kind
}

// New returns the catalog of the built-in kinds and crds. Of two CRDs with one
// name, the later counts.
func New(crds []*apiextensionsv1.CustomResourceDefinition) *Catalog {
	c := &Catalog{versions: map[schema.GroupKind][]*Kind{}, byKind: map[string][]*Kind{}}
	last := make(map[string]int, len(crds))
	for i, crd := range crds {
		last[crd.Name] = i
	}
	kinds := Builtin()
	for i, crd := range crds {
		if last[crd.Name] == i {
			c.crds = append(c.crds, crd)
			kinds = append(kinds, KindsOf(crd)...)
		}
	}
	for _, k := range kinds {
		if c.versions[k.GroupKind()] == nil {
			c.byKind[k.Kind] = append(c.byKind[k.Kind], k)
		}
		c.versions[k.GroupKind()] = append(c.versions[k.GroupKind()], k)
	}
	return c
}

// With returns a catalog that also has crds, in place of any of the same name.
func (c *Catalog) With(crds ...*apiextensionsv1.CustomResourceDefinition) *Catalog {
	return New(slices.Concat(c.crds, crds))
}

// Or returns a catalog that also has those of crds whose names it lacks.
func (c *Catalog) Or(crds ...*apiextensionsv1.CustomResourceDefinition) *Catalog {
	return New(slices.Concat(crds, c.crds))
}

// Kinds returns the preferred version of each kind, sorted by group and name.
func (c *Catalog) Kinds() []*Kind {
	kinds := make([]*Kind, 0, len(c.versions))
	for _, versions := range c.versions {
		kinds = append(kinds, versions[0])
	}
	slices.SortFunc(kinds, func(a, b *Kind) int { return cmp.Or(cmp.Compare(a.Group, b.Group), cmp.Compare(a.Kind, b.Kind)) })
	return kinds
}

// APIVersions returns each served "group/version" and "group/version/Kind", sorted.
func (c *Catalog) APIVersions() []string {
	var all []string
	for _, versions := range c.versions {
		for _, k := range versions {
			all = append(all, k.GroupVersion().String(), k.GroupVersion().String()+"/"+k.Kind)
		}
	}
	slices.Sort(all)
	return slices.Compact(all)
}

// ByName returns the preferred version of the kind called "Pod" or
// "Cluster.cluster.x-k8s.io". The core group may be spelled "Service.core", for
// when a CRD has taken the bare name too. A bare "Event" is the core one.
func (c *Catalog) ByName(name string) (*Kind, error) {
	kind, group, qualified := strings.Cut(name, ".")
	fits := c.byKind[kind]
	if qualified {
		fits = slices.DeleteFunc(slices.Clone(fits), func(k *Kind) bool { return groupName(k) != group })
	}
	switch {
	case len(fits) == 0:
		return nil, c.unknown(name, qualified)
	case len(fits) == 1, name == "Event":
		return fits[0], nil
	}
	names := make([]string, len(fits))
	for i, k := range fits {
		names[i] = k.Kind + "." + groupName(k)
	}
	slices.Sort(names)
	return nil, fmt.Errorf("kind %q is in more than one group: write %s", name, strings.Join(names, " or "))
}

// ByGVK returns one served version of a kind.
func (c *Catalog) ByGVK(gvk schema.GroupVersionKind) (*Kind, error) {
	versions := c.versions[gvk.GroupKind()]
	if i := slices.IndexFunc(versions, func(k *Kind) bool { return k.Version == gvk.Version }); i >= 0 {
		return versions[i], nil
	}
	if versions == nil {
		versions = c.byKind[gvk.Kind]
	}
	if versions == nil {
		return nil, c.unknown(gvk.Kind, false)
	}
	served := make([]string, len(versions))
	for i, k := range versions {
		served[i] = k.GroupVersion().String()
	}
	return nil, fmt.Errorf("kind %q is not served in apiVersion %q (it is in %s)", gvk.Kind, gvk.GroupVersion(), strings.Join(served, ", "))
}

func (c *Catalog) unknown(name string, qualified bool) error {
	var known []string
	for kind, fits := range c.byKind {
		for _, k := range fits {
			if qualified {
				known = append(known, kind+"."+groupName(k))
			} else {
				known = append(known, kind)
			}
		}
	}
	if _, near := input.Nearest(name, known); near {
		return errors.New(input.Unknown("kind", name, known))
	}
	bare, _, _ := strings.Cut(name, ".")
	if fits := c.byKind[bare]; fits != nil {
		return fmt.Errorf("unknown kind %q (did you mean %q?)", name, fits[0].QualifiedName())
	}
	return fmt.Errorf("unknown kind %q: it is not built in, and none of the system's CRDs defines it", name)
}

func groupName(k *Kind) string {
	if k.Group == "" {
		return "core"
	}
	return k.Group
}
