//go:build envtest

package conformance

import (
	"bytes"
	"encoding/base64"
	"encoding/pem"
	"errors"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/go-logr/logr"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/util/json"
	"k8s.io/client-go/rest"
	"k8s.io/klog/v2"
	"sigs.k8s.io/controller-runtime/pkg/envtest"
	ctrllog "sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/ctrlsim/ctrlsim/sim/internal/catalog"
	"github.com/ctrlsim/ctrlsim/sim/internal/manifest"
)

// patience is how long the real server may take to show what it has accepted.
// Only a failing case waits it out.
const patience = 30 * time.Second

// suite is what all cases share.
var suite struct {
	// env runs the one real server.
	env *envtest.Environment
	// admin has a client certificate, and anonymous has none, for tokens.
	admin, anonymous *http.Client
	crds             []*apiextensionsv1.CustomResourceDefinition
	// hooks fills in $hooks and $ca, the address and certificate of the test webhooks.
	hooks *strings.Replacer
}

func TestMain(m *testing.M) {
	if err := run(m); err != nil {
		log.Fatal(err)
	}
}

func run(m *testing.M) (err error) {
	if os.Getenv("KUBEBUILDER_ASSETS") == "" {
		return errors.New("KUBEBUILDER_ASSETS must name a folder with kube-apiserver and etcd; make test-envtest sets it")
	}
	ctrllog.SetLogger(logr.Discard())
	klog.SetLogger(logr.Discard()) // the libraries log each bad request that the cases send
	hooks := httptest.NewUnstartedServer(webhooks(realSide))
	hooks.Config.ErrorLog = log.New(io.Discard, "", 0)
	hooks.StartTLS()
	defer hooks.Close()
	ca := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: hooks.Certificate().Raw})
	suite.hooks = strings.NewReplacer("$hooks", hooks.URL, "$ca", base64.StdEncoding.EncodeToString(ca))

	suite.env = &envtest.Environment{UseExistingCluster: new(false), ControlPlaneStartTimeout: 3 * time.Minute, ControlPlaneStopTimeout: time.Minute}
	suite.env.ControlPlane.GetAPIServer().Configure().
		Disable("disable-admission-plugins").
		Set("enable-admission-plugins", "OwnerReferencesPermissionEnforcement").
		Set("service-account-issuer", "https://kubernetes.default.svc.cluster.local").
		Set("service-cluster-ip-range", "10.96.0.0/16").
		Set("enable-priority-and-fairness", "false").
		Set("allow-privileged", "true")
	config, err := suite.env.Start()
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, suite.env.Stop()) }()
	if suite.admin, err = rest.HTTPClientFor(config); err != nil {
		return err
	}
	if suite.anonymous, err = rest.HTTPClientFor(rest.AnonymousClientConfig(config)); err != nil {
		return err
	}
	if err := installCRDs(); err != nil {
		return err
	}
	m.Run()
	return nil
}

func installCRDs() error {
	text, err := os.ReadFile("testdata/crds.yaml")
	if err != nil {
		return err
	}
	docs, err := manifest.Read("crds.yaml", []byte(suite.hooks.Replace(string(text))))
	if err != nil {
		return err
	}
	if suite.crds, err = catalog.CRDs(docs); err != nil {
		return err
	}
	for _, doc := range docs {
		body, err := json.Marshal(doc.Object)
		if err != nil {
			return err
		}
		if got := sendReal(request{method: "POST", path: crds, body: body}); got.status != http.StatusCreated {
			return fmt.Errorf("installing a CRD: %s", got.body)
		}
	}
	for _, crd := range suite.crds {
		for _, kind := range catalog.KindsOf(crd) {
			// A list from the cache succeeds once watches can be served.
			path := fmt.Sprintf("/apis/%s/%s?resourceVersion=0", kind.GroupVersion(), kind.Resource)
			if !soon(func() bool { return sendReal(request{method: "GET", path: path}).status == http.StatusOK }) {
				return fmt.Errorf("the real server does not serve %s", path)
			}
		}
	}
	return nil
}

// soon polls until a condition holds.
func soon(holds func() bool) bool {
	for deadline := time.Now().Add(patience); !holds(); time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			return false
		}
	}
	return true
}

// request is one HTTP request, to either server.
type request struct {
	method, path string
	header       http.Header
	body         []byte
}

// answer is one HTTP response. A request that could not be sent has status 0.
type answer struct {
	status int
	header http.Header
	body   []byte
}

func (r request) http(host string) *http.Request {
	sent, err := http.NewRequest(r.method, strings.TrimSuffix(host, "/")+r.path, bytes.NewReader(r.body))
	if err != nil {
		panic(err)
	}
	sent.Header.Set("User-Agent", "conformance/1")
	sent.Header.Set("Content-Type", "application/json")
	for name, values := range r.header {
		sent.Header[name] = values
	}
	return sent
}

func sendReal(r request) answer {
	client := suite.admin
	if r.header.Get("Authorization") != "" {
		client = suite.anonymous
	}
	response, err := client.Do(r.http(suite.env.Config.Host))
	if err != nil {
		return answer{body: []byte(err.Error())}
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	if err != nil {
		return answer{body: []byte(err.Error())}
	}
	return answer{status: response.StatusCode, header: response.Header, body: body}
}
