// Cert-manager is ctrlsim's command line around the CA injector of the released cert-manager.
package main

import (
	"context"
	"embed"
	"io/fs"
	"os"
	"path/filepath"
	"reflect"
	goruntime "runtime"

	certmanager "github.com/cert-manager/cert-manager/pkg/apis/certmanager/v1"
	"github.com/cert-manager/cert-manager/pkg/controller/cainjector"
	corev1 "k8s.io/api/core/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/runtime"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	clientgoscheme "k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/rest"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/ctrlsim/ctrlsim/cmd/ctrlsim/app"
	"github.com/ctrlsim/ctrlsim/sim"
)

//go:embed scenarios
var scenarios embed.FS

func system() sim.System {
	scheme := runtime.NewScheme()
	utilruntime.Must(clientgoscheme.AddToScheme(scheme))
	utilruntime.Must(apiextensionsv1.AddToScheme(scheme))
	utilruntime.Must(certmanager.AddToScheme(scheme))
	return sim.System{
		Name:      "cainjector",
		Scheme:    scheme,
		CRDs:      released("deploy/crds"),
		Scenarios: scenarios,
		Options:   configure,
		Setup:     setUp,
	}
}

// released opens a folder of cert-manager's module. The binary records where the
// compiler read that module, so this needs neither the go command nor a network.
func released(folder string) fs.FS {
	pc := reflect.ValueOf(cainjector.RegisterAllInjectors).Pointer()
	file, _ := goruntime.FuncForPC(pc).FileLine(pc)
	return os.DirFS(filepath.Join(filepath.Dir(file), "../../..", folder))
}

func configure(options *ctrl.Options, config *rest.Config, _ *sim.Env) error {
	// The injector names its field manager after the user agent.
	config.UserAgent = "cert-manager-cainjector"
	// It watches only the metadata of Secrets, and reads their data live.
	options.Client.Cache = &client.CacheOptions{DisableFor: []client.Object{&corev1.Secret{}}}
	return nil
}

func setUp(ctx context.Context, mgr ctrl.Manager, _ *sim.Env) error {
	return cainjector.RegisterAllInjectors(ctx, mgr, cainjector.SetupOptions{
		EnableCertificatesDataSource: true,
		// APIServices are left out, as the scenario has none.
		EnabledReconcilersFor: map[string]bool{
			cainjector.MutatingWebhookConfigurationName:   true,
			cainjector.ValidatingWebhookConfigurationName: true,
			cainjector.CustomResourceDefinitionName:       true,
		},
	})
}

func main() { app.Main(system()) }
