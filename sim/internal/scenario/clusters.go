package scenario

import (
	"encoding/base64"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"sync"

	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/ctrlsim/ctrlsim/internal/input"
	"github.com/ctrlsim/ctrlsim/internal/yamldoc"
	"github.com/ctrlsim/ctrlsim/sim/internal/chance"
	"github.com/ctrlsim/ctrlsim/sim/internal/pki"
)

// This file has the `clusters` section, and what expressions know of it.

// FurtherCluster is one entry of `clusters`.
type FurtherCluster struct {
	Cluster
	Pos  input.Pos
	Name string
	// SystemCRDs says that it begins with the System's CRDs, as the main cluster does.
	SystemCRDs bool
}

const (
	// clustersName is that of the section, and of its value in expressions.
	clustersName = "clusters"
	// mainCluster names the one that `cluster` describes. In a Plan, its name is empty.
	mainCluster = "main"
	// ClusterDomain is reserved, so that nothing real can have a name in it.
	ClusterDomain = ".clusters.ctrlsim.invalid"
	// ClusterUser is whom a further cluster's kubeconfig stands for.
	ClusterUser = "kubernetes-admin"
)

// Host returns the name that the cluster's API server answers to.
func (c FurtherCluster) Host() string { return c.Name + ClusterDomain }

// Token returns that of ClusterUser.
func (c FurtherCluster) Token() string { return "admin-of-" + c.Name }

// ClustersAuthority vouches for every host of a run that has further clusters. Expressions
// give its certificate before there is a run, so it cannot follow from the run's seed.
var ClustersAuthority = sync.OnceValue(func() *pki.Authority { return pki.NewAuthority(chance.Key(0).With(clustersName)) })

// The server is HTTPS, or client-go would not send the token. There is no CA, which would
// make client-go build a transport of its own: a plain build cannot lead that anywhere.
const kubeconfigText = `apiVersion: v1
kind: Config
clusters:
- name: %[1]q
  cluster:
    server: https://%[2]s
users:
- name: "%[1]s-admin"
  user:
    token: %[3]s
contexts:
- name: %[1]q
  context:
    cluster: %[1]q
    user: "%[1]s-admin"
current-context: %[1]q
`

// access returns what expressions know of the cluster.
func (c FurtherCluster) access() map[string]any {
	ca := ClustersAuthority().PEM
	return map[string]any{
		"kubeconfig": fmt.Sprintf(kubeconfigText, c.Name, c.Host(), c.Token()),
		"server":     "https://" + c.Host(), "token": c.Token(), "ca": string(ca), "caData": base64.StdEncoding.EncodeToString(ca),
	}
}

func furtherClusterShape(main *Shape) *Shape {
	shape := main.With(Key{"systemCRDs", ABool, "Installs the System's CRDs in this cluster, which otherwise starts with none. The default is `false`."})
	shape.keys = slices.DeleteFunc(shape.keys, func(k Key) bool { return k.name == "replicas" || k.name == "controlPlane" })
	shape.refused = map[string]string{
		"replicas":     "replicas counts the System's managers, which run beside the main cluster; give it under `cluster`",
		"controlPlane": "controlPlane cannot be chosen for a further cluster, which always has the actors; only `cluster` takes it",
	}
	return shape
}

// checkClusterNames sees to it that the names are known before any param is.
func checkClusterNames(root *Node) error {
	for _, part := range append([]*Node{root}, items(root.Get("variants"))...) {
		clusters := part.Get(clustersName)
		if clusters != nil && clusters.Scalar() {
			return clusters.Pos.Errorf("clusters: write each entry out; ${...} may stand only inside one")
		}
		for i, e := range entries(clusters) {
			switch name := e.Key.Text; {
			case len(validation.IsDNS1123Label(name)) > 0:
				return e.Key.Pos.Errorf("cluster %q: a name has up to 63 lower-case letters, digits and -, and no - at either end", name)
			case name == mainCluster:
				return e.Key.Pos.Errorf("%q names the main cluster, whose settings are under `cluster`; give this one another name", name)
			case i == maxClusters:
				return e.Key.Pos.Errorf("there are more than the limit of %d further clusters", maxClusters)
			}
		}
	}
	return nil
}

// accessOf returns the value of `clusters` in a variant's expressions, or nil if it has no further cluster.
func accessOf(root, variant *Node) map[string]any {
	over, all := variant.Get(clustersName), map[string]any{}
	if over != nil && over.Kind == yamldoc.Null {
		return nil
	}
	for _, name := range append(keysOf(root.Get(clustersName)), keysOf(over)...) {
		if n := over.Get(name); n == nil || n.Kind != yamldoc.Null {
			all[name] = FurtherCluster{Name: name}.access()
		}
	}
	if len(all) == 0 {
		return nil
	}
	return all
}

var accessPath = regexp.MustCompile(`(^|[^.\w])clusters\.([\w-]+)(\.\w+)?(\s*\()?`)

// spellAccess checks each clusters.NAME.PART in CEL source, and writes a name that CEL would
// read as a subtraction, such as edge-1, in brackets.
func spellAccess(source string, access map[string]any) (string, error) {
	if access == nil {
		return source, nil
	}
	for _, at := range slices.Backward(accessPath.FindAllStringSubmatchIndex(withoutStrings(source), -1)) {
		name, hasPart, isCall := source[at[4]:at[5]], at[6] >= 0, at[8] >= 0
		parts, known := access[name].(map[string]any)
		switch {
		case isCall && !hasPart:
			continue
		case !known:
			return "", fmt.Errorf("%s", input.Unknown("further cluster", name, slices.Collect(maps.Keys(access))))
		case hasPart && !isCall && parts[source[at[6]+1:at[7]]] == nil:
			return "", fmt.Errorf("clusters.%s: %s", name, input.Unknown("part", source[at[6]+1:at[7]], slices.Collect(maps.Keys(parts))))
		}
		source = source[:at[4]-1] + "['" + name + "']" + source[at[5]:]
	}
	return source, nil
}

// nameClusters gives the plan its further clusters. Their settings may name kinds, and so come later.
func (r sectionReader) nameClusters(n *Node) {
	for _, e := range entries(n) {
		r.plan.Clusters = append(r.plan.Clusters, FurtherCluster{Pos: e.Key.Pos, Name: e.Key.Text, SystemCRDs: Flag(e.Value.Get("systemCRDs"))})
	}
	slices.SortFunc(r.plan.Clusters, func(a, b FurtherCluster) int { return strings.Compare(a.Name, b.Name) })
}

func (r sectionReader) readClusters(root *Node) {
	r.plan.Cluster = r.readCluster(root.Get("cluster"))
	for i, c := range r.plan.Clusters {
		r.plan.Clusters[i].Cluster = r.readCluster(root.Get(clustersName).Get(c.Name))
	}
}
