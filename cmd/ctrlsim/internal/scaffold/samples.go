package scaffold

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/yaml"
)

const kubebuilderSamples = "config/samples"

var sampleFolders = []string{"samples", "sample", "examples", "example"}

// sample is a file of objects for the operator to work on.
type sample struct {
	File string
	// Changes says why the file cannot be applied as it is. The scenario then has a copy of the objects.
	Changes []string

	objects []*object
	// kinds has the kind of each object that the install defines.
	kinds []schema.GroupKind
}

// Copy writes the objects as entries under `apply`.
func (s sample) Copy() (string, error) {
	const indent = "      "
	data, err := yaml.Marshal(s.objects)
	return indent + strings.ReplaceAll(unexpanded(strings.TrimSuffix(string(data), "\n")), "\n", "\n"+indent), err
}

// findSamples takes all of kubebuilder's samples. Other projects' examples are
// often alternatives, so of those it takes the first file for each kind and version.
func (p *project) findSamples(in *install, a access) (samples []sample) {
	files := where(p.files, func(name string) bool {
		return within(kubebuilderSamples, name) && isYAML(name) && name != p.kustomization(path.Dir(name))
	})
	if kustomization := p.kustomization(kubebuilderSamples); kustomization != "" {
		listed := p.resourcesOf(kustomization)
		if some := where(files, func(name string) bool { return slices.Contains(listed, name) }); len(some) > 0 {
			files = some
		}
	}
	why := "kubebuilder's place for them"
	if len(files) == 0 {
		files, why = p.examples(in, a.crds), "a guess: the first example of each kind and version"
	}
	taken := map[string]bool{}
	var names []string
	for _, name := range files {
		if s := p.readSample(name, a, taken); len(s.objects) > 0 {
			samples, names = append(samples, s), append(names, name)
		}
	}
	if len(samples) == 0 {
		p.note("no sample was found, so the scenario `samples` fails until it applies an object that the operator works on")
	} else {
		p.tell("samples", strings.Join(names, ", "), why)
	}
	return samples
}

func (p *project) examples(in *install, crds []crd) (files []string) {
	examples := where(p.files, func(name string) bool {
		besidePlain := in.Kustomize+in.Chart == "" && in.place != "" && within(in.place, name)
		return isYAML(name) && !slices.Contains(in.Files, name) && (besidePlain || below(name, sampleFolders...))
	})
	depth := func(name string) int { return strings.Count(name, "/") }
	slices.SortStableFunc(examples, func(a, b string) int { return cmp.Compare(depth(a), depth(b)) })
	seen := map[schema.GroupVersionKind]bool{}
	for _, name := range examples {
		for _, o := range p.manifest(name).objects {
			if kind := o.GroupVersionKind(); definitionOf(crds, o) != nil && !seen[kind] {
				files, seen[kind] = append(files, name), true
			}
		}
	}
	return slices.Compact(files)
}

// readSample keeps the objects that the cluster serves, and mends what would keep the operator from seeing them.
func (p *project) readSample(name string, a access, taken map[string]bool) sample {
	file, s := p.manifest(name), sample{File: name}
	if file.err != nil {
		p.note("%s is left out: %s", name, oneLine(file.err))
	} else if file.mixed {
		s.Changes = append(s.Changes, "without what is no object")
	}
	for _, o := range file.objects {
		definition, kind := definitionOf(a.crds, o), o.GroupVersionKind()
		if !isBuiltIn(kind) && !serves(definition, kind.Version) {
			p.note("a sample in %s is left out: the install does not serve %s in %s", name, kind.Kind, o.GetAPIVersion())
			s.Changes = append(s.Changes, "without what the install does not serve")
			continue
		}
		if definition != nil {
			s.Changes, s.kinds = append(s.Changes, mend(o, definition, a, taken)...), append(s.kinds, kind.GroupKind())
		}
		s.objects = append(s.objects, o)
	}
	s.Changes = distinct(s.Changes)
	if len(s.Changes) > 0 && len(s.objects) > 0 {
		p.note("the scenario has a copy of %s, %s", name, strings.Join(s.Changes, ", "))
	}
	return s
}

func serves(definition *crd, version string) bool {
	return definition != nil && slices.ContainsFunc(definition.Spec.Versions, func(v apiextensionsv1.CustomResourceDefinitionVersion) bool {
		return v.Name == version && v.Served
	})
}

// mend changes a custom resource where it must, and says how.
func mend(o *object, definition *crd, a access, taken map[string]bool) (changes []string) {
	// kubebuilder writes a spec with only a comment in it, and a CRD that requires one.
	if spec, given := o.Object["spec"]; given && spec == nil {
		o.Object["spec"] = map[string]any{}
		changes = append(changes, "with {} for its null spec")
	}
	namespace := ""
	if definition.Spec.Scope != apiextensionsv1.ClusterScoped {
		if only, _ := a.may("watch", definition.Spec.Group, definition.Spec.Names.Plural); only != "" && o.GetNamespace() == "" {
			o.SetNamespace(only)
			changes = append(changes, "in the namespace that the operator may watch")
		}
		namespace = cmp.Or(o.GetNamespace(), "default")
	}
	// It also gives the samples of two versions one name, which would make them one object.
	key := func() string { return path.Join(definition.Name, namespace, o.GetName()) }
	for name, n := o.GetName(), 2; name != "" && taken[key()]; n++ {
		o.SetName(fmt.Sprintf("%s-%d", name, n))
		changes = append(changes, "under a name of its own")
	}
	taken[key()] = true
	return changes
}
