package actors

import (
	"time"

	"github.com/ctrlsim/ctrlsim/sim/internal/chance"
)

// The actors, as scenarios and traces name them.
const (
	garbageCollector = "garbageCollector"
	namespaces       = "namespaces"
	serviceAccounts  = "serviceAccounts"
	budgets          = "disruptionBudgets"
	volumes          = "volumes"
	nodes            = "nodes"
	scheduler        = "scheduler"
	kubelet          = "kubelet"
	deployments      = "deployments"
	replicaSets      = "replicaSets"
	statefulSets     = "statefulSets"
	daemonSets       = "daemonSets"
	jobs             = "jobs"
	cronJobs         = "cronJobs"
	autoscalers      = "autoscalers"
	resourceQuotas   = "resourceQuotas"
	clusterRoles     = "clusterRoles"
	rootCertificates = "rootCertificates"
	endpoints        = "endpoints"
)

// CertManager is the actor in package certmanager.
const CertManager = "certManager"

// The delays. Each actor has delayReact, the time from a change to its answer.
const (
	delayReact = "delay"
	delayStart = "start"
	delayReady = "ready"
	delayRun   = "run"
	delayStop  = "stop"
	delaySweep = "sweep"
	// delayRefresh is the time from a change of a ConfigMap or a Secret to the files of a program.
	delayRefresh = "refresh"
)

// Settings is what a scenario says of one actor.
type Settings struct {
	Off bool
	// Named says that the scenario has a word on it at all.
	Named bool
	// Real says that the real control plane runs, and plays the actor if that has Counterparts.
	Real bool
	// Delays replaces some of the actor's Defaults.
	Delays map[string]chance.Delay
}

// Defaults returns each actor's delays by name.
func Defaults() map[string]map[string]chance.Delay {
	all := map[string]map[string]chance.Delay{}
	for _, name := range []string{
		garbageCollector, serviceAccounts, budgets, volumes, nodes, scheduler, kubelet,
		deployments, replicaSets, statefulSets, daemonSets, jobs, cronJobs, endpoints, CertManager,
		resourceQuotas, clusterRoles, rootCertificates,
	} {
		all[name] = map[string]chance.Delay{delayReact: {Median: 10 * time.Millisecond}}
	}
	// The real one waits five seconds, so that every API server knows of the deletion.
	all[namespaces] = map[string]chance.Delay{delayReact: {Median: 5 * time.Second}}
	all[autoscalers] = map[string]chance.Delay{delayReact: {Median: 15 * time.Second}}
	all[nodes][delaySweep] = chance.Delay{Median: 40 * time.Second}
	all[kubelet][delayStart] = chance.Delay{Median: 2 * time.Second}
	all[kubelet][delayReady] = chance.Delay{Median: time.Second}
	all[kubelet][delayRun] = chance.Delay{Median: 10 * time.Second}
	all[kubelet][delayStop] = chance.Delay{Median: time.Second}
	all[kubelet][delayRefresh] = chance.Delay{Median: time.Minute}
	addPaces(all)
	return all
}
