package scenario

import (
	"math"
	"slices"
)

// The values of a scenario's apiVersion and kind.
const (
	apiGroup   = "ctrlsim.dev"
	apiVersion = apiGroup + "/v1alpha1"
	kindName   = "Scenario"
)

// variedKeys are the sections that a variant merges over, beside params.
var variedKeys = []key{
	{"config", anyMap, "What the system reads through Env.Config."},
	{"env", mapOf(aText), "Environment variables of the manager."},
	{"cluster", clusterShape, "How the simulated cluster behaves."},
	{"services", mapOf(serviceShape), "The world outside the cluster, by name."},
	{"expect", mapOf(aCEL), "Named conditions that are judged at the end."},
	{"findings", findingsShape, "What each kind of finding does to the run."},
}

var paramsKey = key{"params", anyMap, "Named values for ${...} and for checks, which variants and --set may change."}

var scenarioShape = structOf(slices.Concat([]key{
	{"apiVersion!", oneOf("apiVersion", apiVersion), "The version of the format."},
	{"kind!", oneOf("kind", kindName), "Always Scenario."},
	{"name!", aLiteral, "The scenario's name in results and on the command line."},
	{"description", aProse, "What the scenario shows."},
	{"system", aLiteral, "The name of the System under test."},
	{"start", aTime, "The time at which the clock begins."},
	{"duration!", aSpan, "How long the run lasts, in virtual time."},
	{"seed", between(formInteger, math.MinInt64, math.MaxInt64), "The seed of a run that is given none. The default is 1."},
	paramsKey,
	{"timeline", listOf(stepShape), "What happens, and when."},
	{"reactions", listOf(reactionShape), "What the rest of the world does each time an object comes to match."},
	{"measures", mapOf(measureShape), "Named numbers that change over time."},
	{"converged", convergedShape, "The condition that must become true and stay true."},
	{"invariants", mapOf(aCEL), "Named conditions that hold after every event."},
	{"show", listOf(aText), "The measures to show in the table."},
	{"variants", listOf(variantShape), "Other runs of the same timeline."},
}, variedKeys)...)

var variantShape = structOf(slices.Concat([]key{
	{"name!", aLiteral, "The variant's name. One named default adds to the base's own run."},
	{"description", aProse, "What is different."},
	paramsKey,
	{"fails", oneOrMore(aText), "Exactly the checks that this variant must fail."},
}, variedKeys)...)
