package render

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"path"
	"slices"
	"strconv"
	"strings"
	"time"

	"helm.sh/helm/v4/pkg/chart/common"
	"helm.sh/helm/v4/pkg/chart/common/util"
	chart "helm.sh/helm/v4/pkg/chart/v2"
	"helm.sh/helm/v4/pkg/chart/v2/loader"
	chartutil "helm.sh/helm/v4/pkg/chart/v2/util"
	"helm.sh/helm/v4/pkg/engine"
	release "helm.sh/helm/v4/pkg/release/v1"
	releaseutil "helm.sh/helm/v4/pkg/release/v1/util"

	"github.com/ctrlsim/ctrlsim/internal/yamldoc"
	"github.com/ctrlsim/ctrlsim/sim/internal/catalog"
	"github.com/ctrlsim/ctrlsim/sim/internal/manifest"
)

// Release is what `helm install` is given, and what it finds.
type Release struct {
	// Name is the chart's own if it is empty.
	Name, Namespace string
	// Values is JSON.
	Values json.RawMessage
	Now    time.Time
	// KubeVersion is the server's, and Kinds what it serves.
	KubeVersion string
	Kinds       *catalog.Catalog `json:"-"`
}

// Helm returns the objects that `helm install` creates from a chart, in its order.
// All have a namespace, whether their kind has one or not.
func Helm(s Source, rel Release) ([]*yamldoc.Node, error) {
	options, err := json.Marshal([]any{rel, rel.Kinds.APIVersions()})
	if err != nil {
		return nil, err
	}
	return once(s, string(options), func(r *rendering) ([]*yamldoc.Node, error) {
		c, err := r.loadChart()
		if err != nil {
			return nil, err
		}
		rel.Name = cmp.Or(rel.Name, c.Name())
		if err := chartutil.ValidateReleaseName(rel.Name); err != nil {
			return nil, fmt.Errorf("release %q: %w", rel.Name, err)
		}
		return install{rel, c, s.Name}.objects()
	})
}

// install is one chart on its way to being a release.
type install struct {
	Release
	chart *chart.Chart
	// source names the chart in positions.
	source string
}

// parse reads a file that Helm names after the chart.
func (in install) parse(name, suffix string, data []byte) ([]*yamldoc.Node, error) {
	_, name, _ = strings.Cut(name, "/")
	docs, err := yamldoc.Parse(path.Join(in.source, name)+suffix, data)
	objects := manifest.Flatten(docs)
	for _, object := range objects {
		err = cmp.Or(err, manifest.Check(object))
	}
	return objects, err
}

func (in install) objects() ([]*yamldoc.Node, error) {
	values, err := loader.LoadValues(strings.NewReader(string(in.Values)))
	if err != nil {
		return nil, err
	}
	if err := chartutil.ProcessDependencies(in.chart, values); err != nil {
		return nil, err
	}
	var crds []*yamldoc.Node
	for _, file := range in.chart.CRDObjects() {
		objects, err := in.parse(file.Filename, "", file.File.Data)
		if err != nil {
			return nil, err
		}
		crds = append(crds, objects...)
	}
	texts, err := in.execute(values, crds)
	if err != nil {
		return nil, err
	}
	var all []*yamldoc.Node
	size := 0
	for _, name := range slices.Sorted(maps.Keys(texts)) {
		if size += len(texts[name]); size > maxBytes {
			return nil, fmt.Errorf("it renders more than the limit of %d MiB", maxBytes>>20)
		}
		if strings.HasSuffix(name, "NOTES.txt") {
			continue
		}
		objects, err := in.parse(name, " (rendered)", []byte(texts[name]))
		if err != nil {
			return nil, err
		}
		all = append(all, objects...)
	}
	all, err = in.arrange(all)
	return append(crds, all...), err
}

// execute renders the templates, for a cluster that has the chart's crds by then.
func (in install) execute(values map[string]any, crds []*yamldoc.Node) (map[string]string, error) {
	version, err := common.ParseKubeVersion(in.KubeVersion)
	if err != nil {
		return nil, err
	}
	if need := in.chart.Metadata.KubeVersion; need != "" && !chartutil.IsCompatibleRange(need, version.String()) {
		return nil, fmt.Errorf("the chart requires Kubernetes %s, and the cluster is %s", need, version)
	}
	capabilities := &common.Capabilities{KubeVersion: *version, APIVersions: in.Kinds.APIVersions()}
	capabilities.HelmVersion.Version = common.DefaultCapabilities.HelmVersion.Version
	for _, crd := range crds {
		if versions := crd.Get("spec").Get("versions"); versions != nil {
			for _, v := range versions.Items {
				if served := text(v, "served"); yamldoc.Resolve(served) == true {
					name := text(crd, "spec", "group") + "/" + text(v, "name")
					capabilities.APIVersions = append(capabilities.APIVersions, name, name+"/"+text(crd, "spec", "names", "kind"))
				}
			}
		}
	}
	if err := checkSchemas(in.chart); err != nil {
		return nil, err
	}
	top, err := util.ToRenderValues(in.chart, values, common.ReleaseOptions{Name: in.Name, Namespace: in.Namespace, Revision: 1, IsInstall: true}, capabilities)
	if err != nil {
		return nil, err
	}
	return engine.Engine{CustomTemplateFuncs: repeatable(in.Release)}.Render(in.chart, top)
}

// arrange puts the release's own objects between its install hooks, and drops all other hooks.
func (in install) arrange(all []*yamldoc.Node) ([]*yamldoc.Node, error) {
	// Helm puts kinds that it does not know last, by their names.
	rank := func(n *yamldoc.Node) uint { return uint(slices.Index(releaseutil.InstallOrder, text(n, "kind"))) }
	slices.SortStableFunc(all, func(a, b *yamldoc.Node) int {
		return cmp.Or(cmp.Compare(rank(a), rank(b)), strings.Compare(text(a, "kind"), text(b, "kind")))
	})
	var own []*yamldoc.Node
	for i, n := range all {
		if text(n, "metadata", "namespace") == "" {
			all[i] = with(n, in.Namespace, "metadata", "namespace")
		}
		if n = all[i]; n.Get("metadata").Get("annotations").Get(release.HookAnnotation) == nil {
			n = with(n, "Helm", "metadata", "labels", "app.kubernetes.io/managed-by")
			n = with(n, in.Name, "metadata", "annotations", "meta.helm.sh/release-name")
			own = append(own, with(n, in.Namespace, "metadata", "annotations", "meta.helm.sh/release-namespace"))
		}
	}
	before, after := hooks(all, release.HookPreInstall), hooks(all, release.HookPostInstall)
	if i := slices.IndexFunc(before, runs); i >= 0 {
		return nil, before[i].Pos.Errorf("not modelled: the pre-install hook %q, which Helm would run to its end first; "+
			"turn it off in the values, and apply what it makes", text(before[i], "metadata", "name"))
	}
	// A hook of both events is made anew for the second.
	before = slices.DeleteFunc(before, func(n *yamldoc.Node) bool { return slices.Contains(after, n) })
	return slices.Concat(before, own, after), nil
}

// hooks returns those of one event that Helm would leave in place, or that a Job among them may need.
func hooks(all []*yamldoc.Node, event release.HookEvent) []*yamldoc.Node {
	lists := func(n *yamldoc.Node, annotation, word string) bool {
		words := strings.Split(text(n, "metadata", "annotations", annotation), ",")
		return slices.ContainsFunc(words, func(w string) bool { return strings.EqualFold(strings.TrimSpace(w), word) })
	}
	weight := func(n *yamldoc.Node) int {
		w, _ := strconv.Atoi(text(n, "metadata", "annotations", release.HookWeightAnnotation)) // Helm takes anything else for 0
		return w
	}
	found := slices.DeleteFunc(slices.Clone(all), func(n *yamldoc.Node) bool { return !lists(n, release.HookAnnotation, event.String()) })
	slices.SortStableFunc(found, func(a, b *yamldoc.Node) int {
		return cmp.Or(cmp.Compare(weight(a), weight(b)), strings.Compare(text(a, "metadata", "name"), text(b, "metadata", "name")))
	})
	if slices.ContainsFunc(found, runs) {
		return found
	}
	return slices.DeleteFunc(found, func(n *yamldoc.Node) bool {
		return text(n, "kind") != "CustomResourceDefinition" && lists(n, release.HookDeleteAnnotation, release.HookSucceeded.String())
	})
}

func runs(n *yamldoc.Node) bool { return text(n, "kind") == "Job" || text(n, "kind") == "Pod" }

func text(n *yamldoc.Node, keys ...string) string {
	for _, key := range keys {
		n = n.Get(key)
	}
	if n == nil || !n.Scalar() {
		return ""
	}
	return n.Text
}

// with returns a copy of n that has a text under some keys. What is no map is left for the loader to refuse.
func with(n *yamldoc.Node, value string, keys ...string) *yamldoc.Node {
	if len(keys) == 0 {
		return &yamldoc.Node{Pos: n.Pos, Kind: yamldoc.Text, Text: value}
	}
	if n.Kind != yamldoc.Map && n.Kind != yamldoc.Null {
		return n
	}
	out := &yamldoc.Node{Pos: n.Pos, Kind: yamldoc.Map, Entries: slices.Clone(n.Entries)}
	i := slices.IndexFunc(out.Entries, func(e yamldoc.Entry) bool { return e.Key.Text == keys[0] })
	if i < 0 {
		i, out.Entries = len(out.Entries), append(out.Entries, yamldoc.Entry{Key: with(n, keys[0]), Value: &yamldoc.Node{Pos: n.Pos}})
	}
	out.Entries[i].Value = with(out.Entries[i].Value, value, keys[1:]...)
	return out
}
