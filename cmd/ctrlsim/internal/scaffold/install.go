package scaffold

import (
	"errors"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"sigs.k8s.io/yaml"

	"github.com/ctrlsim/ctrlsim/internal/input"
	"github.com/ctrlsim/ctrlsim/internal/runopts"
	"github.com/ctrlsim/ctrlsim/internal/yamldoc"
	"github.com/ctrlsim/ctrlsim/sim"
)

// install is what puts the operator into a cluster. Its exported fields are for the templates.
type install struct {
	// Kustomize and Chart are folders. At most one is set.
	Kustomize, Chart string
	// Release and Namespace are the chart's.
	Release, Namespace string
	// Files are plain YAML: the whole install, or the CRDs that it lacks.
	Files []string

	// place is the folder or file, as --install would give it.
	place   string
	objects []*object
}

// findInstall takes kubebuilder's, or else the only one that has a workload.
func (p *project) findInstall(given string) (*install, error) {
	place, why := "config/default", "kubebuilder's place for it"
	if given != "" {
		place, why = p.relative(given), "as given"
	} else if p.kustomization(place) == "" {
		return p.searchInstall()
	}
	in, err := p.readInstall(place)
	if err != nil {
		return nil, input.Errorf("the install in %s: %w", place, err)
	}
	p.tell(InstallFlag, in.String(), why)
	return p.withCRDs(in), nil
}

func (p *project) searchInstall() (*install, error) {
	var found []*install
	var places, broken []string
	for _, place := range p.installPlaces() {
		in, err := p.readInstall(place)
		if err != nil {
			broken = append(broken, fmt.Sprintf("%s (%s)", place, oneLine(err)))
		} else if slices.ContainsFunc(in.objects, isWorkload) {
			found, places = append(found, in), append(places, place)
		}
	}
	switch {
	case len(found) == 0 && len(broken) > 0:
		return nil, input.Errorf("no install can be read; mend one, or give another with --%s:\n  %s", InstallFlag, strings.Join(broken, "\n  "))
	case len(found) == 0:
		p.guess(InstallFlag, "none", "no kustomization, chart or YAML file has a Deployment, StatefulSet or DaemonSet")
		return p.withCRDs(&install{}), nil
	case len(found)+len(broken) > 1:
		return nil, undecided("what installs the operator", InstallFlag, append(places, broken...))
	}
	p.guess(InstallFlag, found[0].String(), "nothing else has a workload")
	return p.withCRDs(found[0]), nil
}

// ships reports whether a file is the kind that users install, and not a test's or an example.
func ships(name string) bool {
	return !below(name, "test", "tests", "e2e", "hack", "docs", "site") && !below(name, sampleFolders...)
}

// installPlaces lists the outermost charts, the kustomizations on which no
// other builds, and the folders of plain YAML that have a workload.
func (p *project) installPlaces() []string {
	var charts, kustomizations, bases, plain []string
	files := where(p.files, ships)
	for _, name := range files {
		if folder := path.Dir(name); path.Base(name) == "Chart.yaml" {
			charts = append(charts, folder)
		} else if name == p.kustomization(folder) {
			kustomizations, bases = append(kustomizations, folder), append(bases, p.resourcesOf(name)...)
		}
	}
	for _, name := range files {
		rendered := slices.ContainsFunc(slices.Concat(charts, kustomizations, bases), func(folder string) bool { return within(folder, name) })
		if rendered || !isYAML(name) || !slices.ContainsFunc(p.manifest(name).objects, isWorkload) {
			continue
		}
		// A folder with several workloads in it may hold one install or several, and the root holds much else.
		if folder := path.Dir(name); folder != "." && !p.repeats(folder) {
			name = folder
		}
		plain = append(plain, name)
	}
	tops := where(kustomizations, func(folder string) bool { return !slices.Contains(bases, folder) })
	return distinct(slices.Concat(outermost(charts), tops, outermost(plain)))
}

// repeats reports whether two files in or below a folder have the same workload, as alternatives do.
func (p *project) repeats(folder string) bool {
	var names []string
	for _, file := range where(p.files, func(name string) bool { return within(folder, name) && isYAML(name) && ships(name) }) {
		for _, o := range where(p.manifest(file).objects, isWorkload) {
			names = append(names, o.GetName())
		}
	}
	return len(distinct(names)) < len(names)
}

func outermost(places []string) []string {
	return where(places, func(inner string) bool {
		return !slices.ContainsFunc(places, func(outer string) bool { return outer != inner && within(outer, inner) })
	})
}

// kustomization names a folder's kustomization file, or gives "".
func (p *project) kustomization(folder string) string {
	for _, name := range []string{"kustomization.yaml", "kustomization.yml", "Kustomization"} {
		if name = path.Join(folder, name); p.has(name) {
			return name
		}
	}
	return ""
}

// resourcesOf gives the files and folders on which a kustomization builds.
func (p *project) resourcesOf(kustomization string) (places []string) {
	var lists struct{ Resources, Bases, Components []string }
	data, _ := p.readFile(kustomization)
	_ = yaml.Unmarshal(data, &lists) // rendering it tells what is wrong with it
	for _, name := range slices.Concat(lists.Resources, lists.Bases, lists.Components) {
		places = append(places, path.Join(path.Dir(kustomization), name))
	}
	return places
}

// readInstall reads the kustomization, chart, folder or file at a place.
func (p *project) readInstall(place string) (*install, error) {
	if base := path.Base(place); base == "Chart.yaml" || place == p.kustomization(path.Dir(place)) {
		place = path.Dir(place)
	}
	in := &install{place: place}
	switch {
	case !p.has(place):
		return nil, fmt.Errorf("no such file or folder")
	case p.kustomization(place) != "":
		in.Kustomize = place
	case p.has(path.Join(place, "Chart.yaml")):
		in.Chart, in.Release = place, p.releaseName(place)
		in.Namespace = in.Release + "-system"
	default:
		return in, p.readPlain(in)
	}
	return in, p.render(in)
}

// render gives a kustomization or a chart to the loader of scenarios, so that init sees the objects that a run will.
func (p *project) render(in *install) error {
	source := fmt.Sprintf("{kustomize: %s}", text(in.Kustomize))
	if in.Chart != "" {
		source = fmt.Sprintf("{helm: {chart: %s, release: %s, namespace: %s}}", text(in.Chart), text(in.Release), text(in.Namespace))
	}
	file := p.onDisk("init")
	scenarios, err := sim.Parse(file, fmt.Appendf(nil, `{apiVersion: ctrlsim.dev/v1alpha1, kind: Scenario, name: init, duration: 1m,
 programs: {manager: {package: .}}, timeline: [{at: 0s, apply: %s}]}`, source), func(name string) ([]byte, error) {
		p.read = append(p.read, p.onDisk(name))
		return yamldoc.Beside(file)(name)
	})
	var objects []*yamldoc.Node
	if err == nil {
		err = sim.Validate(sim.System{}, scenarios[0], func(o *runopts.Options) { o.Applied = &objects })
	}
	if len(objects) == 0 {
		// The user has no such file to look into.
		return errors.New(regexp.MustCompile(`^`+regexp.QuoteMeta(file)+`[:\d]* `).ReplaceAllString(err.Error(), ""))
	}
	// An object that a cluster would refuse is the run's to report, once there is a scenario to mend.
	rendered := manifestOf(objects)
	in.objects = rendered.objects
	return rendered.err
}

// releaseName gives the chart's own name, with which most charts name their objects plainly.
func (p *project) releaseName(chart string) string {
	var about struct{ Name string }
	data, _ := p.readFile(path.Join(chart, "Chart.yaml"))
	_ = yaml.Unmarshal(data, &about) // rendering it tells what is wrong with it
	return strings.ToLower(about.Name)
}

// readPlain takes the YAML files at the install's place, but for samples, which must wait for the operator.
func (p *project) readPlain(in *install) error {
	files := []string{in.place}
	if inside := p.filesIn(in.place); len(inside) > 0 {
		files = where(inside, func(name string) bool { return isYAML(name) && ships(strings.TrimPrefix(name, in.place)) })
	}
	all := &install{}
	for _, name := range files {
		if p.manifest(name).err != nil {
			return p.manifest(name).err
		}
		all.objects = append(all.objects, p.manifest(name).objects...)
	}
	crds := all.crds()
	for _, name := range files {
		objects := p.manifest(name).objects
		if slices.ContainsFunc(objects, func(o *object) bool { return definitionOf(crds, o) == nil }) {
			in.Files, in.objects = append(in.Files, name), append(in.objects, objects...)
		}
	}
	if len(in.Files) == 0 {
		return fmt.Errorf("it has no kustomization, no chart and no Kubernetes objects")
	}
	return nil
}

// withCRDs adds the project's files of CRDs to an install that has none, as many charts leave them to the user.
func (p *project) withCRDs(in *install) *install {
	if slices.ContainsFunc(in.objects, isCRD) {
		return in
	}
	var added []string
	for _, name := range where(p.files, func(name string) bool { return isYAML(name) && ships(name) }) {
		objects := p.manifest(name).objects
		if len(objects) > 0 && !slices.ContainsFunc(objects, func(o *object) bool {
			_, whole := as[struct {
				Spec map[string]any `json:"spec"`
			}](o.Object).Spec["names"] // a patch of a CRD has none
			return !isCRD(o) || !whole || slices.ContainsFunc(in.objects, func(had *object) bool { return isCRD(had) && had.GetName() == o.GetName() })
		}) {
			added, in.objects = append(added, name), append(in.objects, objects...)
		}
	}
	if len(added) > 0 {
		p.note("the install has no CRDs, so these are applied with it: %s", strings.Join(added, ", "))
	}
	in.Files = append(in.Files, added...)
	return in
}

type crd = apiextensionsv1.CustomResourceDefinition

func (in *install) crds() (crds []crd) {
	for _, o := range where(in.objects, isCRD) {
		crds = append(crds, as[crd](o.Object))
	}
	return crds
}

// definitionOf gives the CRD of an object's kind, or nil.
func definitionOf(crds []crd, o *object) *crd {
	for i, c := range crds {
		if c.Spec.Group == o.GroupVersionKind().Group && c.Spec.Names.Kind == o.GetKind() {
			return &crds[i]
		}
	}
	return nil
}

func (in *install) String() string {
	switch {
	case in.Kustomize != "":
		return "the kustomization " + in.place
	case in.Chart != "":
		return "the chart " + in.place + " with its default values"
	}
	return "the YAML in " + in.place
}
