//go:build e2e

package e2e

import (
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os/exec"
	"strings"
	"sync/atomic"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/gexec"

	"github.com/ctrlsim/ctrlsim/sim"
)

// replica is one process of the manager.
type replica struct {
	*gexec.Session
	metrics, probes string
}

func freeAddress() string {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	Expect(err).NotTo(HaveOccurred())
	defer listener.Close()
	return listener.Addr().String()
}

// startReplica gives the process none of this one's environment, and so no real credential.
func startReplica(binary string, args ...string) *replica {
	r := &replica{metrics: freeAddress(), probes: freeAddress()}
	cmd := exec.Command(binary, append([]string{
		"--metrics-bind-address=" + r.metrics, "--health-probe-bind-address=" + r.probes,
		"--aws-static-credentials", "--azure-static-credentials",
	}, args...)...)
	cmd.Env = []string{"AWS_ACCESS_KEY_ID=e2e", "AWS_SECRET_ACCESS_KEY=e2e", "AZURE_ACCESS_TOKEN=e2e"}
	var err error
	r.Session, err = gexec.Start(cmd, GinkgoWriter, GinkgoWriter)
	Expect(err).NotTo(HaveOccurred())
	return r
}

func fetch(address, path string) (string, error) {
	response, err := http.Get("http://" + address + path)
	if err != nil {
		return "", err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	if response.StatusCode != http.StatusOK {
		return "", fmt.Errorf("%s: %s: %s", path, response.Status, body)
	}
	return string(body), err
}

func (r *replica) scrape() (string, error) { return fetch(r.metrics, "/metrics") }

func leading() OmegaMatcher {
	return ContainSubstring(`leader_election_master_status{name="ctrlsim-manager"} 1`)
}

func (r *replica) logLines() []string {
	return strings.Split(strings.TrimSpace(string(r.Err.Contents())), "\n")
}

// cloud serves a model on loopback.
type cloud struct {
	sim.Service
	url string
	// victim, if set, is killed once the next CreateAccount has taken effect, and gets no reply.
	victim atomic.Pointer[replica]
}

func startCloud(model sim.Service, settings string) *cloud {
	Expect(model.Configure(func(into any) error { return json.Unmarshal([]byte(settings), into) })).To(Succeed())
	c := &cloud{Service: model}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if model.Operation(r) == "CreateAccount" {
			if victim := c.victim.Swap(nil); victim != nil {
				model.ServeHTTP(httptest.NewRecorder(), r)
				<-victim.Kill().Exited
				return
			}
		}
		model.ServeHTTP(w, r)
	}))
	DeferCleanup(server.Close)
	c.url = server.URL
	return c
}
