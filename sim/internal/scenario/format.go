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
		{"programs", MapOf(programShape), "The Go programs under test, by name. Each runs as a separate process."},
		{"config", AnyMap, "The settings that the System reads with `Env.Config`, by the JSON names of its fields."},
		{"env", MapOf(AText), "Environment variables for the System's manager and for every program."},
		{"cluster", cluster, "How the simulated cluster behaves."},
		{clustersName, MapOf(furtherClusterShape(cluster)), "Further clusters for the controller to manage, by name. `${clusters.NAME.kubeconfig}` gives a kubeconfig for one."},
		{"services", MapOf(serviceShape), "The services outside the cluster that the controller calls, by name."},
		{"expect", MapOf(ACEL), "Conditions that must hold at the end of the run, by name."},
		{"findings", findingsShape, "For each kind of finding, whether it fails the run, is a warning, or is left out of the result."},
	}
	params := Key{"params", AnyMap, "Named values for use in `${...}` and in checks. Variants and `--set` can override them."}
	f.variant = StructOf([]Key{
		{"name!", aLiteral, "The variant's name. A variant named `default` changes the run of the base scenario, and no other."},
		{"description", aProse, "How the variant differs from the base scenario."},
		params,
		{"fails", OneOrMore(AText), "The checks that this variant must fail. It passes only if exactly these fail."},
	}...).With(varied...)
	f.scenario = StructOf([]Key{
		{"apiVersion!", OneOf("apiVersion", apiVersion), "The version of the format."},
		{"kind!", OneOf("kind", kindName), "The kind of the document."},
		{"name!", aLiteral, "The scenario's name in results and on the command line."},
		{"description", aProse, "What the scenario shows."},
		{"extends", aLiteral, "The path of another scenario file, which this scenario is merged over."},
		{"system", aLiteral, "The name of the `sim.System` under test. A scenario with `programs` needs none."},
		{"start", aTime, "The date and time at which the virtual clock starts, in the years 2000 to 2150. The default is `2026-01-01T00:00:00Z`."},
		{"duration!", ASpan, "How long the run lasts, in virtual time."},
		{"seed", IntegerIn(math.MinInt64, math.MaxInt64), "The seed to use when `--seed` is not given. The default is `1`."},
		params,
		{"timeline", listOf(f.step), "The steps, which say what happens and when."},
		{"reactions", listOf(f.reaction), "Rules that act each time an object starts to match, in the role of a user or of another controller."},
		{"measures", MapOf(f.measure), "The numbers to track during the run, by name."},
		{"converged", convergedShape, "The condition that must become true and stay true. An expression is short for `{when: EXPRESSION}`."},
		{"invariants", MapOf(ACEL), "Conditions that must hold after every event, by name."},
		{"show", listOf(AText), "The measures to show in the table of results."},
		{"variants", listOf(f.variant), "Further runs of the same timeline with other settings."},
	}...).With(varied...)
	return f
}
