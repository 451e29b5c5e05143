//go:build e2e

package e2e

import (
	"encoding/json"
	"path/filepath"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/gexec"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/ctrlsim/ctrlsim/controller/api/v1alpha1"
	"github.com/ctrlsim/ctrlsim/scenarios/accounts"
	"github.com/ctrlsim/ctrlsim/scenarios/validation"
)

// hurried is laid over the deployed configuration. The Lease keeps its
// timings, since a short one would be lost on a busy machine.
const hurried = `
accounts: {creationGap: 1s, limitRetry: 1s, statusInterval: 500ms, requestTimeout: 10s, settleTime: 10s}
reservations: {checkInterval: 500ms, grace: 2s, placementRetry: 1s}
validation: {cooldown: 2s}
`

func condition(name, field string) string {
	return `{.status.conditions[?(@.type=="` + name + `")].` + field + `}`
}

var _ = Describe("The deployed controller", Ordered, func() {
	var (
		c             *cluster
		aws, azure    *cloud
		first, second *replica
		deployed      string
		deployment    appsv1.Deployment
		replicas      []*replica
		start         func(args ...string) *replica
	)
	apply := func(sample string) { c.kubectl("apply", "--filename=controller/config/samples/"+sample+".yaml") }
	patch := func(merge string, what ...string) {
		GinkgoHelper()
		c.kubectl(append([]string{"patch", "--type=merge", "--patch=" + merge}, what...)...)
	}

	BeforeAll(func() {
		c = startCluster()
		binary := filepath.Join(c.dir, "manager")
		c.run("go", "build", "-ldflags=-w", "-o", binary, "./cmd/manager")
		deployed = c.run("make", "--silent", "deploy", "KUBECTL="+c.env.ControlPlane.KubectlPath, "IMAGE=example.com/manager", "TAG=e2e")
		c.kubectl("wait", "--for=condition=Established", "--timeout=3m", "crd", "--all")

		// The replicas get what the Deployment's pods would: its ServiceAccount and its ConfigMap.
		Expect(c.Get(ctx, client.ObjectKey{Namespace: systemNamespace, Name: "ctrlsim-manager"}, &deployment)).To(Succeed())
		pod := deployment.Spec.Template.Spec
		var mounted corev1.ConfigMap
		Expect(c.Get(ctx, client.ObjectKey{Namespace: systemNamespace, Name: pod.Volumes[0].ConfigMap.Name}, &mounted)).To(Succeed())
		settings := c.writeFile("config.yaml", []byte(mounted.Data["config.yaml"]+"---"+hurried))
		kubeconfig := c.kubeconfigOf(pod.ServiceAccountName)

		aws = startCloud(accounts.NewOrganizations(), `{"creationTime": "1s", "rates": {"CreateAccount": {"perSecond": 10, "burst": 10}}}`)
		azure = startCloud(validation.NewARM(), `{"missingIdentities": ["kubelet"]}`)
		start = func(args ...string) *replica {
			r := startReplica(binary, append(args, "--config="+settings, "--kubeconfig="+kubeconfig, "--aws-endpoint="+aws.url, "--azure-endpoint="+azure.url)...)
			replicas = append(replicas, r)
			return r
		}
		DeferCleanup(func() {
			for _, r := range replicas {
				<-r.Kill().Exited
			}
		})
		first = start()
		Eventually(first.scrape).Should(leading())
		second = start()
	})

	It("has the given image, and passes the restricted pod security standard", func() {
		Expect(deployment.Spec.Template.Spec.Containers[0].Image).To(Equal("example.com/manager:e2e"))
		Expect(deployed).NotTo(ContainSubstring("Warning"))
		pod := &corev1.Pod{Spec: *deployment.Spec.Template.Spec.DeepCopy()}
		pod.Namespace, pod.Name = systemNamespace, "manager"
		Expect(c.Create(ctx, pod.DeepCopy(), client.DryRunAll)).To(Succeed())
		pod.Spec.SecurityContext = nil
		Expect(c.Create(ctx, pod, client.DryRunAll)).To(MatchError(ContainSubstring("violates PodSecurity")))
	})

	It("answers the Deployment's probes on both replicas, of which one leads", func() {
		container := deployment.Spec.Template.Spec.Containers[0]
		for _, r := range []*replica{first, second} {
			Eventually(fetch).WithArguments(r.probes, container.LivenessProbe.HTTPGet.Path).Should(Equal("ok"))
			Eventually(fetch).WithArguments(r.probes, container.ReadinessProbe.HTTPGet.Path).Should(Equal("ok"))
		}
		Eventually(second.scrape).ShouldNot(leading())
		Expect(second.scrape()).NotTo(ContainSubstring("ctrlsim_leader_election_disabled"))
	})

	It("fills a pool once the limit allows, and binds a claim", func() {
		apply("accounts")
		Eventually(c.get(condition("Satisfied", "reason"), "accountpool/main")).Should(Equal("AccountLimit"))
		Expect(aws.State()["accounts"] + aws.State()["inProgress"]).To(Equal(1.0))
		patch(`{"data": {"limit": "20"}}`, "configmap/account-limit", "-n", systemNamespace)
		Eventually(c.get("{.status.accountID}", "accountclaim/team-a")).Should(MatchRegexp(`^\d{12}$`))
		Eventually(aws.State).Should(HaveKeyWithValue("created", 4.0))
		Eventually(c.get("{.status.available} {.status.progressing}", "accountpool/main")).Should(Equal("3 0"))
		Eventually(c.get("{.items[*].reason}", "events")).Should(ContainSubstring("Bound"))
	})

	It("places a reservation, and relieves its host of it", func() {
		const roomy = `{"status": {"capacity": {"memory": "256Gi", "cpu": "64"}, "allocation": {"memory": "128Gi", "cpu": "8"}}}`
		host := c.get("{.status.host}", "reservation/sample-slot")
		apply("reservations")
		patch(roomy, "hypervisor/sample-host", "--subresource=status")
		Eventually(host).Should(Equal("sample-host"))

		Expect(c.Create(ctx, &v1alpha1.Hypervisor{ObjectMeta: metav1.ObjectMeta{Name: "spare"}, Spec: v1alpha1.HypervisorSpec{Zone: "east"}})).To(Succeed())
		patch(roomy, "hypervisor/spare", "--subresource=status")
		patch(`{"status": {"effectiveCapacity": {"memory": "160Gi"}}}`, "hypervisor/sample-host", "--subresource=status")
		Eventually(host).Should(Equal("spare"))
		Eventually(c.get("{.status.overloadedSince}", "hypervisor/sample-host")).Should(BeEmpty())
		Eventually(first.scrape).Should(MatchRegexp(`(?m)^ctrlsim_reservation_evictions_total(\{.*\})? 1$`))
	})

	It("validates a cluster and its node pool against Azure", func() {
		apply("validation")
		Eventually(c.get("{.status.conditions[*].status}", "hostedcluster/sample")).Should(Equal("True True True True"))
		Eventually(c.get(`{.status.conditions[?(@.status=="False")].message}`, "nodepool/sample-workers")).Should(ContainSubstring("kubelet"))
		Expect(azure.State()["reads"]).To(BeNumerically(">=", 4))
	})

	It("names both missing sources, and rolls out the operand once they are there", func() {
		operand := c.get("{.items[*].metadata.name}", "deployments", "-n", "ctrlsim-operand")
		Eventually(c.get(condition("Degraded", "message"), "operatorstatus/cluster")).Should(MatchRegexp("^CloudConfig: .*; TrustedCABundle: "))
		Expect(operand()).To(BeEmpty())
		apply("health")
		Eventually(c.get(condition("Degraded", "status"), "operatorstatus/cluster")).Should(Equal("False"))
		Eventually(operand).Should(Equal("cloud-controller"))
	})

	It("installs the default autoscaler, and repairs an operand", func() {
		operands := func() int {
			return strings.Count(c.kubectl("get", "deployments,services,configmaps", "-n", systemNamespace, "-o=name"), "/autoscaler-default-")
		}
		Eventually(operands).Should(Equal(5))
		c.kubectl("delete", "deployment/autoscaler-default-updater", "-n", systemNamespace, "--wait=false")
		Eventually(operands).Should(Equal(5))
		c.kubectl("delete", "autoscaler/default", "-n", systemNamespace, "--timeout=3m")
	})

	It("may not touch its own Deployment or the account limit, nor read other namespaces", func() {
		cfg := rest.CopyConfig(c.env.Config)
		cfg.Impersonate.UserName = "system:serviceaccount:" + systemNamespace + ":" + deployment.Spec.Template.Spec.ServiceAccountName
		manager, err := client.New(cfg, client.Options{Scheme: c.Scheme(), DryRun: new(true)})
		Expect(err).NotTo(HaveOccurred())
		named := func(name string) metav1.ObjectMeta { return metav1.ObjectMeta{Namespace: systemNamespace, Name: name} }
		byPolicy := MatchError(ContainSubstring("only the autoscaler's operands"))
		Expect(manager.Update(ctx, deployment.DeepCopy())).To(byPolicy)
		Expect(manager.Update(ctx, &corev1.ConfigMap{ObjectMeta: named("account-limit")})).To(byPolicy)
		Expect(manager.Delete(ctx, &corev1.ConfigMap{ObjectMeta: named("account-limit")})).To(byPolicy)
		Expect(manager.Create(ctx, &corev1.ConfigMap{ObjectMeta: named("other")})).To(byPolicy)
		Expect(manager.Create(ctx, &corev1.ConfigMap{ObjectMeta: named("autoscaler-other")})).To(Succeed())
		for _, list := range []client.ObjectList{&corev1.ConfigMapList{}, &corev1.ServiceList{}, &appsv1.DeploymentList{}} {
			Expect(manager.List(ctx, list, client.InNamespace("kube-system"))).To(MatchError(ContainSubstring("cannot list")))
		}
	})

	It("carries on when the leader is killed in the midst of CreateAccount, and makes no account twice", func() {
		aws.victim.Store(first)
		patch(`{"spec": {"size": 5}}`, "accountpool/main")
		Eventually(first).Should(gexec.Exit(128 + 9))
		Eventually(second.scrape).Should(leading())
		Eventually(c.get("{.status.available} {.status.progressing} {.status.waiting}", "accountpool/main")).Should(Equal("5 0 0"))
		Expect(aws.State()).To(Equal(map[string]float64{
			"accounts": 7, "created": 6, "inProgress": 0, "duplicates": 0, "orphans": 0, "failed": 0, "closed": 0,
		}))
		Expect(strings.Fields(c.get("{.items[*].status.accountID}", "accounts")())).To(HaveLen(6))
	})

	It("does not bring back the deleted default autoscaler under the new leader", func() {
		apply("autoscaler")
		Eventually(c.get("{.metadata.name}", "deployment/autoscaler-sample-updater", "-n", systemNamespace)).ShouldNot(BeEmpty())
		Expect(c.get("{.items[*].metadata.name}", "autoscalers", "-n", systemNamespace)()).To(Equal("sample"))
	})

	It("shuts down cleanly, and gives up its Lease", func() {
		Eventually(second.Terminate()).Should(gexec.Exit(0))
		Expect(c.get("{.spec.leaseDurationSeconds}:{.spec.holderIdentity}", "lease/ctrlsim-manager", "-n", systemNamespace)()).To(Equal("1:"))
	})

	It("runs one system alone, with no other's role and no election", func() {
		c.kubectl("delete", "clusterrolebindings", "ctrlsim-reservations", "ctrlsim-validation", "ctrlsim-health", "ctrlsim-autoscaler")
		c.kubectl("delete", "rolebindings", "-n", systemNamespace, "ctrlsim-health", "ctrlsim-autoscaler", "ctrlsim-leader-election")
		alone := start("--systems=accounts", "--leader-elect=false")
		Eventually(alone.scrape).Should(ContainSubstring("\nctrlsim_leader_election_disabled 1"))
		patch(`{"spec": {"size": 6}}`, "accountpool/main")
		Eventually(c.get("{.status.available}", "accountpool/main")).Should(Equal("6"))
		c.kubectl("delete", "account/"+c.get("{.status.account}", "accountclaim/team-a")(), "--timeout=3m")
		Expect(c.get("{.items[*].message}", "events", "--field-selector=reason=LeftOpen")()).To(MatchRegexp(`^AWS account \d{12} stays in the organization$`))
		Eventually(alone.Terminate()).Should(gexec.Exit(0))
	})

	It("has logged nothing but JSON, and no refusal by RBAC or pod security", func() {
		for _, r := range replicas {
			for _, line := range r.logLines() {
				Expect(json.Valid([]byte(line))).To(BeTrue(), line)
				Expect(line).NotTo(MatchRegexp("(?i)forbidden|PodSecurity"))
			}
		}
	})
})
