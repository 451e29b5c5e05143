package main

import (
	"context"
	"testing"
	"time"

	"github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/ctrlsim/ctrlsim/sim/simtest"
)

func TestMain(m *testing.M) { simtest.Main(m, system) }

func TestScenarios(t *testing.T) { simtest.Run(t, system, "scenarios") }

func BenchmarkScenarios(b *testing.B) { simtest.Benchmark(b, system, "scenarios") }

func TestWidgetIsRegistered(t *testing.T) {
	widget := &corev1.ConfigMap{}
	widget.Namespace, widget.Name = "default", "shop"
	simtest.Drive(t, system, nil, func(ctx context.Context, c client.WithWatch) {
		g := gomega.NewWithT(t)
		g.Expect(c.Create(ctx, widget)).To(gomega.Succeed())
		g.Eventually(func() (map[string]string, error) {
			err := c.Get(ctx, client.ObjectKeyFromObject(widget), widget)
			return widget.Data, err
		}, time.Hour, time.Minute).Should(gomega.HaveKey("registered"))
	})
	if _, ok := zone.Load("shop"); !ok {
		t.Error("the widget's name is not in the zone")
	}
}
