package scenario

import (
	"math"

	"github.com/ctrlsim/ctrlsim/sim/internal/chance"
)

// The values of a scenario's apiVersion and kind.
const (
	apiGroup   = "ctrlsim.dev"
	apiVersion = apiGroup + "/v1alpha1"
	kindName   = "Scenario"
)

// Vocabulary is what the parts of the simulator add to the format.
type Vocabulary struct {
	Verbs    []Verb
	Measures []MeasureType
	// Actors has the named delays of each of the cluster's own controllers.
	Actors map[string]map[string]chance.Delay
	// KubeVersion is the version that the API server reports.
	KubeVersion string
}

// Format is the scenario format with one vocabulary. Files are checked by its
// shapes, and the JSON Schema is made from them.
type Format struct {
	Vocabulary
	scenario, variant, step, reaction, measure *Shape
}

// NewFormat returns the format that has a vocabulary.
func NewFormat(v Vocabulary) *Format {
	f := &Format{Vocabulary: v, step: stepShape, reaction: reactionShape, measure: StructOf()}
	for _, verb := range v.Verbs {
		f.step, f.reaction = f.step.With(verb.Key), f.reaction.With(verb.Key)
	}
	for _, t := range v.Measures {
		f.measure = f.measure.With(t.Key)
	}
	f.measure = f.measure.With(betterKey)

	cluster := clusterShape(v.Actors)
	// A variant merges over these sections, and over params.
	varied := []Key{
		{"programs", MapOf(programShape), "Go programs that run as processes of their own, by name."},
		{"config", AnyMap, "What the system reads through Env.Config."},
		{"env", MapOf(AText), "Environment variables of the manager."},
		{"cluster", cluster, "How the simulated cluster behaves."},
		{clustersName, MapOf(furtherClusterShape(cluster)), "Further clusters, by name. ${clusters.NAME.kubeconfig} leads to one."},
		{"services", MapOf(serviceShape), "The world outside the cluster, by name."},
		{"expect", MapOf(ACEL), "Named conditions that are judged at the end."},
		{"findings", findingsShape, "What each kind of finding does to the run."},
	}
	params := Key{"params", AnyMap, "Named values for ${...} and for checks, which variants and --set may change."}
	f.variant = StructOf([]Key{
		{"name!", aLiteral, "The variant's name. One named default adds to the base's own run."},
		{"description", aProse, "What is different."},
		params,
		{"fails", OneOrMore(AText), "Exactly the checks that this variant must fail."},
	}...).With(varied...)
	f.scenario = StructOf([]Key{
		{"apiVersion!", OneOf("apiVersion", apiVersion), "The version of the format."},
		{"kind!", OneOf("kind", kindName), "Always Scenario."},
		{"name!", aLiteral, "The scenario's name in results and on the command line."},
		{"description", aProse, "What the scenario shows."},
		{"extends", aLiteral, "The file of another scenario, which this one merges over."},
		{"system", aLiteral, "The name of the System under test."},
		{"start", aTime, "The time at which the clock begins."},
		{"duration!", ASpan, "How long the run lasts, in virtual time."},
		{"seed", IntegerIn(math.MinInt64, math.MaxInt64), "The seed of a run that is given none. The default is 1."},
		params,
		{"timeline", listOf(f.step), "What happens, and when."},
		{"reactions", listOf(f.reaction), "What the rest of the world does each time an object comes to match."},
		{"measures", MapOf(f.measure), "Named numbers that change over time."},
		{"converged", convergedShape, "The condition that must become true and stay true."},
		{"invariants", MapOf(ACEL), "Named conditions that hold after every event."},
		{"show", listOf(AText), "The measures to show in the table."},
		{"variants", listOf(f.variant), "Other runs of the same timeline."},
	}...).With(varied...)
	return f
}
