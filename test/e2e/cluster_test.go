//go:build e2e

package e2e

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	authenticationv1 "k8s.io/api/authentication/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/envtest"

	"github.com/ctrlsim/ctrlsim/controller/config"
)

const (
	repository      = "../.."
	systemNamespace = "ctrlsim-system"
)

func TestEndToEnd(t *testing.T) {
	RegisterFailHandler(Fail)
	ctrl.SetLogger(GinkgoLogr)
	// Only a broken run waits this long, however slow the machine.
	SetDefaultEventuallyTimeout(3 * time.Minute)
	SetDefaultEventuallyPollingInterval(200 * time.Millisecond)
	RunSpecs(t, "end to end")
}

var ctx = context.Background()

// cluster is kube-apiserver and etcd, with no other controller and no kubelet.
type cluster struct {
	client.Client
	env *envtest.Environment
	dir string
}

func startCluster() *cluster {
	assets := os.Getenv("KUBEBUILDER_ASSETS")
	Expect(filepath.Join(assets, "kube-apiserver")).To(BeARegularFile(), "run this suite with make test-e2e")
	c := &cluster{dir: GinkgoT().TempDir(), env: &envtest.Environment{
		UseExistingCluster:       new(false),
		ControlPlaneStartTimeout: 3 * time.Minute,
		ControlPlaneStopTimeout:  time.Minute,
	}}
	c.env.ControlPlane.GetAPIServer().Configure().Append("enable-admission-plugins", "OwnerReferencesPermissionEnforcement")
	cfg, err := c.env.Start()
	Expect(err).NotTo(HaveOccurred())
	DeferCleanup(c.env.Stop)
	c.Client, err = client.New(cfg, client.Options{Scheme: config.Scheme()})
	Expect(err).NotTo(HaveOccurred())
	c.writeFile("admin.kubeconfig", c.env.KubeConfig)
	return c
}

func (c *cluster) writeFile(name string, data []byte) string {
	path := filepath.Join(c.dir, name)
	Expect(os.WriteFile(path, data, 0o600)).To(Succeed())
	return path
}

// run runs a program in the repository, with this cluster as the current one.
func (c *cluster) run(program string, args ...string) string {
	GinkgoHelper()
	cmd := exec.Command(program, args...)
	cmd.Dir = repository
	cmd.Env = append(os.Environ(), "KUBECONFIG="+filepath.Join(c.dir, "admin.kubeconfig"), "KUBECACHEDIR="+filepath.Join(c.dir, "cache"))
	out, err := cmd.CombinedOutput()
	Expect(err).NotTo(HaveOccurred(), "%s %v:\n%s", program, args, out)
	return string(out)
}

func (c *cluster) kubectl(args ...string) string {
	GinkgoHelper()
	return c.run(c.env.ControlPlane.KubectlPath, args...)
}

// get polls `kubectl get` for a JSONPath, in Eventually. What does not exist gives "".
func (c *cluster) get(jsonPath string, what ...string) func() string {
	return func() string {
		return c.kubectl(append([]string{"get", "--ignore-not-found", "--output=jsonpath=" + jsonPath}, what...)...)
	}
}

// kubeconfigOf returns a file that holds a ServiceAccount's token and no other credential.
func (c *cluster) kubeconfigOf(serviceAccount string) string {
	request := &authenticationv1.TokenRequest{}
	account := &corev1.ServiceAccount{ObjectMeta: metav1.ObjectMeta{Namespace: systemNamespace, Name: serviceAccount}}
	Expect(c.SubResource("token").Create(ctx, account, request)).To(Succeed())
	data, err := clientcmd.Write(clientcmdapi.Config{
		Clusters:       map[string]*clientcmdapi.Cluster{"e2e": {Server: c.env.Config.Host, CertificateAuthorityData: c.env.Config.CAData}},
		AuthInfos:      map[string]*clientcmdapi.AuthInfo{"e2e": {Token: request.Status.Token}},
		Contexts:       map[string]*clientcmdapi.Context{"e2e": {Cluster: "e2e", AuthInfo: "e2e"}},
		CurrentContext: "e2e",
	})
	Expect(err).NotTo(HaveOccurred())
	return c.writeFile(serviceAccount+".kubeconfig", data)
}
