package certmanager_test

import (
	"crypto/tls"
	"crypto/x509"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/ctrlsim/ctrlsim/internal/trace"
	"github.com/ctrlsim/ctrlsim/sim/internal/cluster"
	"github.com/ctrlsim/ctrlsim/sim/internal/cluster/apiserver"
	"github.com/ctrlsim/ctrlsim/sim/internal/cluster/certmanager"
	"github.com/ctrlsim/ctrlsim/sim/internal/kernel"
	"github.com/ctrlsim/ctrlsim/sim/internal/kernel/kerneltest"
	"github.com/ctrlsim/ctrlsim/sim/internal/network"
)

// stage is a cluster and a script for it. Objects are named as "Kind name" or "Kind namespace/name".
type stage struct {
	*cluster.Cluster
	t      *testing.T
	kernel *kernel.Kernel
	clock  time.Duration
	// writes has each change that the stand-in made.
	writes []string
}

func play(t *testing.T, adjust func(*cluster.Config), script func(*stage)) (*stage, error) {
	t.Helper()
	s := &stage{t: t}
	return s, kerneltest.Play(t, func(k *kernel.Kernel) {
		emit := func(e *trace.Event) {
			if e.Actor == "certManager" {
				object, _ := json.Marshal(e.Change.New)
				s.writes = append(s.writes, fmt.Sprint(k.Now(), string(object)))
			}
		}
		config := cluster.Config{Kernel: k, Network: network.New(k, emit), Emit: emit, CRDs: certmanager.CRDs(), CertManager: true}
		if adjust != nil {
			adjust(&config)
		}
		var err error
		if s.Cluster, err = cluster.Open(config); err != nil {
			k.Stop(err)
			return
		}
		s.kernel = k
		script(s)
	})
}

func mustPlay(t *testing.T, script func(*stage)) *stage {
	t.Helper()
	s, err := play(t, nil, script)
	if err != nil {
		t.Fatal(err)
	}
	return s
}

// after adds a step, some time after the one before.
func (s *stage) after(d time.Duration, step func()) {
	s.clock += d
	s.kernel.At(s.clock, step)
}

func (s *stage) find(object string) (resource schema.GroupVersionResource, kind, namespace, name string) {
	kind, name, _ = strings.Cut(object, " ")
	for _, k := range s.Kinds() {
		if k.Kind == kind {
			if resource = k.GroupVersion().WithResource(k.Resource); k.Namespaced {
				namespace = "default"
			}
			break
		}
	}
	if before, after, ok := strings.Cut(name, "/"); ok {
		namespace, name = before, after
	}
	return resource, kind, namespace, name
}

func (s *stage) send(verb, object, subresource, contentType, body string) {
	resource, _, namespace, name := s.find(object)
	request := &apiserver.Request{
		User: apiserver.Admin, Verb: verb, Resource: resource, Namespace: namespace, Name: name, Subresource: subresource,
		Query: url.Values{"fieldManager": {"test"}}, Header: http.Header{"Content-Type": {contentType}}, Body: []byte(body),
	}
	if err := s.Serve(cluster.Writer{Actor: "test"}, request).Err; err != nil {
		s.t.Errorf("%s %s: %v", verb, object, err)
	}
}

func (s *stage) apply(object, annotations, fields string) {
	resource, kind, _, name := s.find(object)
	s.send("patch", object, "", "application/apply-patch+yaml",
		fmt.Sprintf("{apiVersion: %s, kind: %s, metadata: {name: %s, annotations: {%s}}, %s}", resource.GroupVersion(), kind, name, annotations, fields))
}

func (s *stage) patch(object, operations string) {
	s.send("patch", object, "", "application/json-patch+json", operations)
}

// field returns the value at a path with "|" between its parts, or "".
func (s *stage) field(object, path string) string {
	resource, _, namespace, name := s.find(object)
	var value any = s.Get(resource.GroupResource(), namespace, name)
	for part := range strings.SplitSeq(path, "|") {
		list, _ := value.([]any)
		fields, _ := value.(map[string]any)
		value = fields[part]
		if i, err := strconv.Atoi(part); err == nil && i < len(list) {
			value = list[i]
		}
		for _, item := range list {
			if condition, _ := item.(map[string]any); condition["type"] == part {
				value = condition
			}
		}
	}
	if value == nil {
		return ""
	}
	return fmt.Sprint(value)
}

func (s *stage) expect(object, path, want string) {
	s.t.Helper()
	if got := s.field(object, path); got != want {
		s.t.Errorf("at %s, %s has %s = %q, want %q", s.kernel.Now(), object, path, got, want)
	}
}

func (s *stage) bytes(object, path string) []byte {
	data, _ := base64.StdEncoding.DecodeString(s.field(object, path))
	return data
}

func (s *stage) pair(secret string) tls.Certificate {
	s.t.Helper()
	pair, err := tls.X509KeyPair(s.bytes(secret, "data|tls.crt"), s.bytes(secret, "data|tls.key"))
	if err != nil {
		s.t.Errorf("at %s, %s: %v", s.kernel.Now(), secret, err)
		pair.Leaf = &x509.Certificate{}
	}
	return pair
}

// verify checks a server's chain as a client would now.
func (s *stage) verify(pair tls.Certificate, bundle []byte, host string) {
	s.t.Helper()
	options := x509.VerifyOptions{DNSName: host, Roots: x509.NewCertPool(), Intermediates: x509.NewCertPool()}
	options.Roots.AppendCertsFromPEM(bundle)
	for i, der := range pair.Certificate {
		if link, err := x509.ParseCertificate(der); err == nil && i > 0 {
			options.Intermediates.AddCert(link)
		}
	}
	if _, err := pair.Leaf.Verify(options); err != nil {
		s.t.Errorf("at %s, %s: %v", s.kernel.Now(), host, err)
	}
}
