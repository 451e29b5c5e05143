package simtest_test

import (
	"context"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/onsi/ginkgo/v2"
	"github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/ctrlsim/ctrlsim/sim"
	"github.com/ctrlsim/ctrlsim/sim/simtest"
)

// reaper deletes each ConfigMap when it is six hours old.
var reaper = sim.System{Name: "reaper", Setup: func(_ context.Context, mgr ctrl.Manager, _ *sim.Env) error {
	reap := func(ctx context.Context, m *corev1.ConfigMap) (ctrl.Result, error) {
		if left := time.Until(m.CreationTimestamp.Add(6 * time.Hour)); left > 0 {
			return ctrl.Result{RequeueAfter: left}, nil
		}
		return ctrl.Result{}, mgr.GetClient().Delete(ctx, m)
	}
	return ctrl.NewControllerManagedBy(mgr).For(&corev1.ConfigMap{}).Complete(reconcile.AsReconciler(mgr.GetClient(), objectFunc(reap)))
}}

func TestDriveWaitsForHours(t *testing.T) {
	t.Parallel()
	result := simtest.Drive(t, reaper, nil, func(ctx context.Context, c client.WithWatch) {
		g := gomega.NewWithT(t)
		old := &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: "default", Name: "old"}}
		get := func() error { return c.Get(ctx, client.ObjectKeyFromObject(old), old) }

		g.Expect(c.Create(ctx, old)).To(gomega.Succeed())
		g.Consistently(get, 5*time.Hour+50*time.Minute, 10*time.Minute).Should(gomega.Succeed())
		g.Eventually(get, 15*time.Minute, time.Minute).Should(gomega.MatchError(gomega.ContainSubstring("not found")))
	})
	if result.Metrics["writes"] != 1 {
		t.Errorf("the controller's writes are %v; the test's own must not count", result.Metrics["writes"])
	}
}

// TestDriveFails reads what go test prints, from a second process in which tests may fail.
func TestDriveFails(t *testing.T) {
	if os.Getenv(innerVariable) != "" {
		failInEveryWay(t)
		return
	}
	cmd := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^TestDriveFails$", "-test.v", "-ginkgo.no-color")
	cmd.Env = append(os.Environ(), innerVariable+"=1")
	out, _ := cmd.CombinedOutput()
	for _, text := range []string{
		"--- FAIL: TestDriveFails/fatal", "no widgets", "--- SKIP: TestDriveFails/skip",
		"--- FAIL: TestDriveFails/too_long", "had not returned", "--- FAIL: TestDriveFails/check", "check busy failed",
		"1 Passed | 1 Failed", "[FAILED] Timed out after 3600",
	} {
		if !strings.Contains(string(out), text) || strings.Contains(string(out), "went on") {
			t.Fatalf("no %q, or a test that went on, in:\n%s", text, out)
		}
	}
}

func failInEveryWay(t *testing.T) {
	short, err := sim.Parse("short.yaml", []byte("{apiVersion: ctrlsim.dev/v1alpha1, kind: Scenario, name: short, duration: 1m, expect: {busy: writes > 0}}"), nil)
	if err != nil {
		t.Fatal(err)
	}
	for name, test := range map[string]func(*testing.T){
		"fatal":    func(t *testing.T) { t.Fatal("no widgets") },
		"skip":     func(t *testing.T) { t.Skip() },
		"too long": func(*testing.T) { time.Sleep(time.Hour) },
		"check":    func(*testing.T) {},
	} {
		t.Run(name, func(t *testing.T) {
			simtest.Drive(t, reaper, short[0], func(context.Context, client.WithWatch) { test(t) })
			t.Log("went on")
		})
	}
	for name, outcome := range map[string]bool{"passes": true, "fails": false} {
		ginkgo.It(name, func() {
			simtest.Drive(ginkgo.GinkgoTB(), reaper, nil, func(context.Context, client.WithWatch) {
				gomega.NewGomega(ginkgo.Fail).Eventually(func() bool { return outcome }, time.Hour, time.Minute).Should(gomega.BeTrue())
			})
		})
	}
	ginkgo.RunSpecs(t, "Driven")
}
