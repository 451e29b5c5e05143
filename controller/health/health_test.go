package health

import (
	"context"
	"errors"
	"slices"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/ctrlsim/ctrlsim/controller/api/v1alpha1"
	"github.com/ctrlsim/ctrlsim/controller/internal/fakecluster"
)

func TestHealth(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "health")
}

var _ = Describe("the operator's health", func() {
	var (
		ctx           = context.Background()
		errServer     = apierrors.NewInternalError(errors.New("request 4711 failed"))
		cluster       *fakecluster.Cluster
		s             *system
		cloud, bundle *copier
		roll          *rollup
	)
	restart := func() {
		s = &system{client: cluster.Client, clock: cluster.Clock, events: cluster, settings: DefaultSettings(), parts: Parts{Summarize: summarize}}
		cloud = &copier{system: s, input: inputs[0], outage: outage{name: inputs[0].name}}
		bundle = &copier{system: s, input: inputs[1], outage: outage{name: inputs[1].name}}
		roll = &rollup{system: s, outage: outage{name: operandPart}}
	}
	// The bundle goes first, so that the stored order is not the sorted one.
	passAfter := func(d time.Duration) (err error) {
		cluster.Clock.Add(d)
		cluster.Writes = nil
		for _, r := range []reconcile.Reconciler{roll, bundle, cloud, roll} {
			_, e := r.Reconcile(ctx, reconcile.Request{})
			err = errors.Join(err, e)
		}
		return err
	}
	put := func(key client.ObjectKey, data map[string]string) {
		cm := &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: key.Namespace, Name: key.Name}}
		Expect(controllerutil.CreateOrUpdate(ctx, cluster.Store, cm, func() error { cm.Data = data; return nil })).Error().NotTo(HaveOccurred())
	}
	setRegion := func(region string) {
		put(s.sourceKey(cloud.input), map[string]string{"provider": "azure", "region": region})
	}
	setBundle := func(pem string) { put(s.sourceKey(bundle.input), map[string]string{bundleKey: pem}) }
	status := func() *v1alpha1.OperatorStatus {
		o := &v1alpha1.OperatorStatus{}
		Expect(cluster.Store.Get(ctx, statusKey, o)).To(Succeed())
		return o
	}
	holding := func() (types []string) {
		for _, c := range status().Status.Conditions {
			if c.Status == metav1.ConditionTrue {
				types = append(types, c.Type)
			}
		}
		slices.Sort(types)
		return types
	}
	message := func() string { return meta.FindStatusCondition(status().Status.Conditions, conditionDegraded).Message }
	allWell := []string{"Available", "CloudConfigAvailable", "TrustedCABundleAvailable"}
	const rollout, copyCloud = "update Deployment cloud-controller", "update ConfigMap cloud-config"

	BeforeEach(func() {
		cluster = fakecluster.New()
		restart()
	})

	It("names every degraded sub-controller, sorted, and installs nothing", func() {
		Expect(passAfter(0)).To(Succeed())
		Expect(message()).To(Equal("CloudConfig: ConfigMap ctrlsim-system/cloud-config does not exist; " +
			"TrustedCABundle: ConfigMap ctrlsim-system/trusted-ca-bundle does not exist"))
		Expect(cluster.Writes).NotTo(ContainElement(ContainSubstring("Deployment")))
		Expect(cluster.Events).To(Equal([]string{"Degraded: " + message()}))
	})

	Context("once installed", func() {
		BeforeEach(func() {
			setRegion("east")
			setBundle(certificate)
			Expect(passAfter(0)).To(Succeed())
			Expect(holding()).To(Equal(allWell))
		})

		It("writes nothing more", func() {
			Expect(passAfter(time.Hour)).To(Succeed())
			Expect(cluster.Writes).To(BeEmpty())
		})

		It("repairs a copy and the operand", func() {
			put(s.copyKey(cloud.input), map[string]string{"region": "elsewhere"})
			Expect(cluster.Store.DeleteAllOf(ctx, &appsv1.Deployment{}, client.InNamespace("ctrlsim-operand"))).To(Succeed())
			Expect(passAfter(0)).To(Succeed())
			Expect(cluster.Writes).To(ContainElements(copyCloud, "create Deployment cloud-controller"))
		})

		It("holds a rollout back until nothing is degraded", func() {
			setBundle("")
			setRegion("west")
			Expect(passAfter(0)).To(Succeed())
			Expect(holding()).To(Equal([]string{"CloudConfigAvailable", "Degraded", "TrustedCABundleDegraded"}))
			Expect(cluster.Writes).To(Equal([]string{"patch OperatorStatus/status cluster", copyCloud, "patch OperatorStatus/status cluster"}))
			setBundle(certificate)
			Expect(passAfter(0)).To(Succeed())
			Expect(cluster.Writes).To(ContainElement(rollout))
			Expect(cluster.Events).To(HaveExactElements(HavePrefix("Degraded"), HavePrefix("Recovered")))
		})

		It("does not overwrite the other's conditions from a stale cache", func() {
			stale := fakecluster.New(fakecluster.Holding(status())).Store
			setBundle("")
			Expect(bundle.Reconcile(ctx, reconcile.Request{})).To(BeZero())
			s.client = cluster.Lagging(stale)
			Expect(cloud.Reconcile(ctx, reconcile.Request{})).To(Equal(reconcile.Result{RequeueAfter: time.Second}))
			Expect(holding()).To(ContainElement("TrustedCABundleDegraded"))
		})

		DescribeTable("degrades when errors have lasted two minutes, across a restart",
			func(write, want string) {
				cluster.Fail[write] = errServer
				setRegion("west")
				Expect(passAfter(0)).To(MatchError(errServer))
				restart()
				Expect(passAfter(119 * time.Second)).To(MatchError(errServer))
				Expect(holding()).To(Equal(allWell))
				Expect(passAfter(time.Second)).To(MatchError(errServer))
				Expect(holding()).To(ContainElement("Degraded"))
				Expect(message()).To(Equal(want))

				clear(cluster.Fail)
				Expect(passAfter(time.Second)).To(Succeed())
				Expect(holding()).To(Equal(allWell))
				Expect(status().Status.FailingSince).To(BeEmpty())
			},
			Entry("on a copy", copyCloud, "CloudConfig: Copying ConfigMap cloud-config keeps failing (InternalError)"),
			Entry("on the operand", rollout, "Writing Deployment cloud-controller keeps failing (InternalError)"),
		)

		It("counts the time for which the status was out of reach too", func() {
			cluster.Fail[copyCloud], cluster.Fail["patch OperatorStatus/status cluster"] = errServer, errServer
			setRegion("west")
			Expect(passAfter(0)).To(MatchError(errServer))
			delete(cluster.Fail, "patch OperatorStatus/status cluster")
			Expect(passAfter(2 * time.Minute)).To(MatchError(errServer))
			Expect(holding()).To(ContainElement("CloudConfigDegraded"))
		})
	})
})

var _ = DescribeTable("a bundle as people save it is accepted",
	func(pem string) {
		Expect(checkBundle(map[string]string{bundleKey: pem})).To(HaveKeyWithValue(bundleKey, Not(ContainSubstring("\ufeff"))))
	},
	Entry("with CRLF", strings.ReplaceAll(certificate, "\n", "\r\n")),
	Entry("joined from files with byte-order marks", "\ufeff"+certificate+"\ufeff"+certificate),
	Entry("with comments", "# Our root\n"+certificate+"\n"),
)

var _ = DescribeTable("a bad source is refused with its cause",
	func(check func(map[string]string) (map[string]string, error), data map[string]string, want string) {
		Expect(check(data)).Error().To(MatchError(ContainSubstring(want)))
	},
	Entry("no bundle", checkBundle, nil, "ca-bundle.crt: data does not contain"),
	Entry("a block cut short", checkBundle, map[string]string{bundleKey: certificate + certificate[:90]}, "only 1 of 2"),
	Entry("a key among them", checkBundle, map[string]string{bundleKey: certificate + strings.ReplaceAll(certificate, "CERTIFICATE", "PRIVATE KEY")}, "only 1 of 2"),
	Entry("no settings", checkCloudConfig, map[string]string{"region": " "}, "no provider and no region"),
)

var _ = DescribeTable("settings that cannot work are named",
	func(change func(*Settings), want string) {
		settings := DefaultSettings()
		Expect(settings.Validate()).To(Succeed())
		change(&settings)
		Expect(settings.Validate()).To(MatchError(ContainSubstring(want)))
	},
	Entry(nil, func(s *Settings) { s.SourceNamespace = "" }, "sourceNamespace"),
	Entry(nil, func(s *Settings) { s.OperandNamespace = "A b" }, "operandNamespace"),
	Entry(nil, func(s *Settings) { s.OperandNamespace = s.SourceNamespace }, "must differ"),
	Entry(nil, func(s *Settings) { s.Image = "" }, "image"),
	Entry(nil, func(s *Settings) { s.ErrorTolerance.Duration = -1 }, "errorTolerance"),
)

const certificate = `-----BEGIN CERTIFICATE-----
MIIBQDCB86ADAgECAhRYnY4R4a8WoYixBUKu0JJwZDxnsjAFBgMrZXAwFTETMBEG
A1UEAwwKZXhhbXBsZS1jYTAgFw0yNjEyMjUxMjA5NTBaGA8yMTI2MTIwMTEyMDk1
MFowFTETMBEGA1UEAwwKZXhhbXBsZS1jYTAqMAUGAytlcAMhAG/iC4+kVxdBJlQS
yzYBd8xSJx+/+xldUkmFXCJznrrAo1MwUTAdBgNVHQ4EFgQUQdrHayCqygpaE7dI
nGwQFVxR78wwHwYDVR0jBBgwFoAUQdrHayCqygpaE7dInGwQFVxR78wwDwYDVR0T
AQH/BAUwAwEB/zAFBgMrZXADQQDeyCsL5kDyB+F3y74nAvP8PeZjl9Fu3l/l/clF
hVlGMd4aCB4e9627ntw559MAK+5tGql0eigqfGD//3F+pdcI
-----END CERTIFICATE-----
`
