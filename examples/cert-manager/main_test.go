package main

import (
	"testing"

	"github.com/ctrlsim/ctrlsim/sim"
	"github.com/ctrlsim/ctrlsim/sim/simtest"
)

func TestRotationConverges(t *testing.T) {
	for seed := range int64(3) {
		simtest.Run(t, system(), "", sim.WithSeed(seed+1))
	}
}

func TestRotationRepeats(t *testing.T) {
	scenario, err := sim.Load("scenarios/ca-rotation.yaml")
	if err != nil {
		t.Fatal(err)
	}
	hashes := map[string]int{}
	for range 5 {
		result, err := sim.Run(t.Context(), system(), scenario)
		if err != nil {
			t.Fatal(err)
		}
		hashes[result.TraceHash]++
	}
	if len(hashes) != 1 {
		t.Errorf("one seed gave several traces: %v", hashes)
	}
}
