package simtest_test

import (
	"context"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/ctrlsim/ctrlsim/sim"
	"github.com/ctrlsim/ctrlsim/sim/simtest"
	"github.com/ctrlsim/ctrlsim/sim/simtest/simginkgo"
)

// The examples need what go test passes to a test, so they are compiled and not run.
var (
	t *testing.T
	b *testing.B
	m *testing.M
	// system stands for yours.
	system sim.System
)

func ExampleMain() {
	// In func TestMain(m *testing.M):
	simtest.Main(m, system)
}

func ExampleRun() {
	// In func TestScenarios(t *testing.T):
	simtest.Run(t, system, "scenarios")
	simtest.Run(t, system, "scenarios/crash.yaml", sim.WithSeed(2))
}

func ExampleBenchmark() {
	// In func BenchmarkScenarios(b *testing.B):
	simtest.Benchmark(b, system, "scenarios")
}

func ExampleDrive() {
	// In func TestAMapIsMarked(t *testing.T):
	simtest.Drive(t, system, nil, func(ctx context.Context, c client.WithWatch) {
		widget := &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: "default", Name: "widget"}}
		if err := c.Create(ctx, widget); err != nil {
			t.Fatal(err)
		}
		time.Sleep(time.Hour) // of virtual time
		if err := c.Get(ctx, client.ObjectKeyFromObject(widget), widget); err != nil || widget.Data["marked"] != "yes" {
			t.Errorf("it holds %v: %v", widget.Data, err)
		}
	})
}

func Example_ginkgo() {
	// At the top level of a Ginkgo suite's file:
	var _ = simginkgo.Describe(system, "scenarios")
}
