//go:build patched

package controlplane

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"time"
)

// A scenario has a step that makes the nodes, and then this many phases of equal length.
const (
	phases      = 4
	phaseLength = 3 * time.Minute
	// firstPhase leaves the control plane time to start, and is in step with no periodic loop.
	firstPhase = 32 * time.Second
)

// script is a scenario in the making.
type script struct {
	*rand.Rand
	steps []string
	// zones holds the number of pools in each. A pool is one node, and a spare that takes its place.
	zones []int
	// margin is by how much the times of the two sides may differ.
	margin time.Duration
	// nodesFail says that the last phases belong to the nodes.
	nodesFail bool
}

// generate returns the timeline of a seed, and the margin of its times.
func generate(seed uint64) (timeline string, margin time.Duration) {
	s := &script{Rand: rand.New(rand.NewPCG(seed, 0)), margin: usualMargin}
	s.nodesFail = s.chance(0.4)
	s.addNodes()
	stories := []func(story){deployment, deployment, statefulSet, statefulSet, daemonSet, job, job, cronJob, owners, claims}
	for i := range 1 + s.IntN(3) {
		w := story{script: s, namespace: fmt.Sprint("n", i), pool: s.anyPool()}
		s.steps = append(s.steps, fmt.Sprintf("{at: 0s, apply: {apiVersion: v1, kind: Namespace, metadata: {name: %s}}}", w.namespace))
		pick(s, stories...)(w)
	}
	if s.nodesFail {
		s.disturbNodes()
	}
	return "timeline:\n  - " + strings.Join(s.steps, "\n  - ") + "\n", s.margin
}

func (s *script) allow(margin time.Duration) { s.margin = max(s.margin, margin) }

func (s *script) chance(p float64) bool { return s.Float64() < p }

func pick[T any](s *script, among ...T) T { return among[s.IntN(len(among))] }

// step adds a verb to a phase. Its target may be gone by then.
func (s *script) step(phase int, format string, args ...any) {
	s.steps = append(s.steps, fmt.Sprintf("{at: %s, optional: true, %s}", firstPhase+time.Duration(phase)*phaseLength, fmt.Sprintf(format, args...)))
}

func poolName(zone, i int) string { return fmt.Sprintf("%c%d", 'a'+zone, i) }

func (s *script) anyPool() string { return poolName(0, s.IntN(s.zones[0])) }

func (s *script) addNodes() {
	s.zones = []int{1 + s.IntN(4), s.IntN(2)}
	for zone, pools := range s.zones {
		for i := range pools {
			s.steps = append(s.steps, "{at: 0s, apply: "+node(poolName(zone, i), poolName(zone, i), fmt.Sprintf("%c", 'a'+zone))+"}")
		}
	}
}

func node(name, pool, zone string) string {
	return fmt.Sprintf("{apiVersion: v1, kind: Node, metadata: {name: %s, labels: {pool: %s, kubernetes.io/hostname: %[1]s, topology.kubernetes.io/zone: %[3]s}}, "+
		"status: {capacity: %[4]s, allocatable: %[4]s}}", name, pool, zone, "{cpu: '64', memory: 64Gi, ephemeral-storage: 1Ti, pods: '110'}")
}

// disturbNodes does something to the first zone in the third phase, and may undo it in the fourth.
func (s *script) disturbNodes() {
	s.allow(nodeMargin)
	var struck []string
	for i := range pick(s, 1, 1, s.zones[0], 1+s.IntN(s.zones[0])) {
		struck = append(struck, poolName(0, i))
	}
	ready := func(phase int, name, status string) {
		s.step(phase, "patch: {kind: Node, name: %s, subresource: status, merge: {status: {conditions: [{type: Ready, status: '%s', reason: Scripted}]}}}", name, status)
	}
	how, spare, after := pick(s, "Unknown", "Unknown", "False", "delete", "taint", "drain", "drain"), s.chance(0.6), s.IntN(3)
	for _, name := range struck {
		switch how {
		case "delete":
			s.step(2, "delete: {kind: Node, name: %s}", name)
		case "taint":
			s.step(2, "patch: {kind: Node, name: %s, merge: {spec: {taints: [{key: repair, effect: NoExecute}]}}}", name)
		case "drain":
			s.step(2, "patch: {kind: Node, name: %s, merge: {metadata: {labels: {%s: 'true'}}, spec: {unschedulable: true}}}", name, drainLabel)
		default:
			if ready(2, name, how); after == 0 && !spare {
				ready(3, name, "True")
			} else if after == 1 {
				s.step(3, "patch: {kind: Node, name: %s, merge: {metadata: {labels: {%s: 'true'}}}}", name, fenceLabel)
			}
			s.allow(nodeMargin + time.Duration(len(struck)-1)*10*time.Second) // the nodes of a zone take turns, in any order
		}
		if spare {
			s.step(2, "apply: %s", node(name+"-spare", name, "spare"))
		}
	}
}
