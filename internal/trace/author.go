package trace

import "cmp"

// actorWords has the cluster's actors whose names would not read as the subject of a sentence.
var actorWords = map[string]string{
	"autoscalers":       "the HorizontalPodAutoscaler controller",
	"certManager":       "cert-manager",
	"clusterRoles":      "the ClusterRole aggregation controller",
	"cronJobs":          "the CronJob controller",
	"daemonSets":        "the DaemonSet controller",
	"deployments":       "the Deployment controller",
	"disruptionBudgets": "the disruption controller",
	"endpoints":         "the endpoints controller",
	"garbageCollector":  "the garbage collector",
	"jobs":              "the Job controller",
	"namespaces":        "the namespace controller",
	"nodes":             "the node controller",
	"replicaSets":       "the ReplicaSet controller",
	"resourceQuotas":    "the ResourceQuota controller",
	"rootCertificates":  "the root CA publisher",
	"serviceAccounts":   "the ServiceAccount controller",
	"statefulSets":      "the StatefulSet controller",
	"volumes":           "the volume controller",
}

// Author names the controller that caused the event, or else the actor, for people.
func (e *Event) Author() string { return cmp.Or(e.Controller, actorWords[e.Actor], e.Actor) }
