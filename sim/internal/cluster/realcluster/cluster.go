// Package realcluster owns the envtest backend: a real kube-apiserver behind
// the same requests and change events as the simulated one.
package realcluster

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/envtest"

	"github.com/ctrlsim/ctrlsim/sim/internal/catalog"
	"github.com/ctrlsim/ctrlsim/sim/internal/cluster/apiserver"
)

// startTimeout allows for a busy machine.
const startTimeout = 3 * time.Minute

// Options sets a cluster up.
type Options struct {
	CRDs                   []*apiextensionsv1.CustomResourceDefinition
	EnforceOwnerReferences bool
}

// Cluster is a running API server, with a copy of its objects. Discover is for
// any goroutine; the other methods are for the scheduler's tasks.
type Cluster struct {
	environment *envtest.Environment
	host        string
	client      *http.Client
	dynamic     dynamic.Interface
	life        context.Context
	end         context.CancelFunc

	versions map[schema.GroupVersionResource]*catalog.Kind
	kinds    []*catalog.Kind
	mirror
}

// Start starts etcd and kube-apiserver, and installs the CRDs.
func Start(options Options) (*Cluster, error) {
	assets, err := findAssets()
	if err != nil {
		return nil, err
	}
	environment := &envtest.Environment{
		// Whatever USE_EXISTING_CLUSTER says, a run never reaches a cluster that it did not start.
		UseExistingCluster:       new(false),
		BinaryAssetsDirectory:    assets,
		ControlPlaneStartTimeout: startTimeout,
		ControlPlaneStopTimeout:  startTimeout,
		CRDInstallOptions:        envtest.CRDInstallOptions{MaxTime: startTimeout},
	}
	for _, crd := range options.CRDs {
		environment.CRDs = append(environment.CRDs, crd.DeepCopy())
	}
	if options.EnforceOwnerReferences {
		environment.ControlPlane.GetAPIServer().Configure().Append("enable-admission-plugins", "OwnerReferencesPermissionEnforcement")
	}
	c := &Cluster{environment: environment, versions: map[schema.GroupVersionResource]*catalog.Kind{}}
	c.life, c.end = context.WithCancel(context.Background())
	config, err := environment.Start()
	if err == nil {
		err = c.connect(config, options.CRDs)
	}
	if err != nil {
		return nil, errors.Join(fmt.Errorf("starting a real API server: %w", err), c.Stop())
	}
	return c, nil
}

func findAssets() (string, error) {
	onPath, _ := exec.LookPath("kube-apiserver")
	if onPath != "" {
		onPath = filepath.Dir(onPath)
	}
	folder := cmp.Or(os.Getenv("KUBEBUILDER_ASSETS"), onPath)
	if folder == "" {
		return "", errors.New("the envtest backend needs kube-apiserver and etcd: set KUBEBUILDER_ASSETS to their folder, as `setup-envtest use -p path` prints it")
	}
	return folder, nil
}

func (c *Cluster) connect(config *rest.Config, crds []*apiextensionsv1.CustomResourceDefinition) (err error) {
	config.QPS, config.WarningHandler = -1, rest.NoWarnings{}
	c.host = strings.TrimSuffix(config.Host, "/")
	if c.client, err = rest.HTTPClientFor(config); err != nil {
		return err
	}
	if c.dynamic, err = dynamic.NewForConfigAndClient(config, c.client); err != nil {
		return err
	}
	all := append([]*catalog.Kind(nil), catalog.Builtin()...)
	for _, crd := range crds {
		// A kind is followed in its first version here, and measures expect the stored one.
		versions := catalog.KindsOf(crd)
		if i := slices.IndexFunc(versions, func(k *catalog.Kind) bool { return k == k.Stored() }); i > 0 {
			versions[0], versions[i] = versions[i], versions[0]
		}
		all = append(all, versions...)
	}
	return c.follow(all)
}

// Stop ends the server.
func (c *Cluster) Stop() error {
	c.end()
	if c.client != nil {
		c.client.CloseIdleConnections()
	}
	return c.environment.Stop()
}

// Kind returns the kind at gvr, or nil.
func (c *Cluster) Kind(gvr schema.GroupVersionResource) *catalog.Kind { return c.versions[gvr] }

// Kinds returns one version of each kind that the server stores.
func (c *Cluster) Kinds() []*catalog.Kind { return c.kinds }

// Compact does nothing: a real server keeps its history as it sees fit.
func (c *Cluster) Compact() {}

// Discover serves a request for no resource.
func (c *Cluster) Discover(_ context.Context, request *apiserver.Request) *apiserver.Response {
	return c.send(request)
}
