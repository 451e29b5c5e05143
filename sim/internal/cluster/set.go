package cluster

import (
	"cmp"
	"io"
	"slices"
	"strconv"
	"time"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"

	"github.com/ctrlsim/ctrlsim/internal/trace"
	"github.com/ctrlsim/ctrlsim/sim/internal/scenario"
)

// revisionsEach is more than a run has events. So no two clusters give out the same
// resourceVersion, and one says which cluster its object is from.
const revisionsEach = 100_000_000

// Set is the clusters of a run, the main one first. Its methods are for tasks.
type Set []*Cluster

// OpenSet opens the main cluster, and each further one on the same kernel and network.
// Those that ask for it begin with systemCRDs.
func OpenSet(main Config, further []scenario.FurtherCluster, systemCRDs []*apiextensionsv1.CustomResourceDefinition) (Set, error) {
	configs := []Config{main}
	for i, f := range further {
		config := Config{
			Cluster: f.Cluster, Further: Further{FurtherCluster: f, FirstRevision: int64(i+1) * revisionsEach}, Manager: scenario.ClusterUser,
			Kernel: main.Kernel, Network: main.Network, Emit: main.Emit, Traced: main.Traced, TraceCRDs: main.TraceCRDs,
		}
		if f.SystemCRDs {
			config.CRDs = systemCRDs
		}
		if main.Runtime != nil {
			config.Further.IsProgram = main.Runtime.Runs
		}
		configs = append(configs, config)
	}
	var news *watchNews
	if len(further) > 0 {
		news = &watchNews{latest: map[string]delivery{}, listed: map[[2]string]string{}}
	}
	var all Set
	for _, config := range configs {
		c, err := Open(config)
		if err != nil {
			return nil, err
		}
		c.news, all = news, append(all, c)
	}
	return all, nil
}

// Get returns the cluster of a name that the plan has, and the main one for "".
func (s Set) Get(name string) *Cluster {
	return s[slices.IndexFunc(s, func(c *Cluster) bool { return c.Name() == name })]
}

// Dump writes the objects of one cluster after another.
func (s Set) Dump(w io.Writer) error {
	for _, c := range s {
		if err := c.Dump(w); err != nil {
			return err
		}
	}
	return nil
}

// CheckOmissions stops the run if the controller has looked for what a real cluster would have made, and nobody has.
func (s Set) CheckOmissions() error {
	for _, c := range s {
		if what := c.Actors.Omitted(); what != "" {
			return c.unmodelled(what)
		}
	}
	return nil
}

// watchNews remembers what the clusters last told each process. It is nil where there is only one.
type watchNews struct {
	// latest has each actor's last watch event, if that came from a further cluster.
	latest map[string]delivery
	// listed has, by actor and kind, the cluster that last answered a list or opened a watch.
	listed map[[2]string]string
}

type delivery struct {
	object trace.Ref
	at     time.Duration
}

func (n *watchNews) answered(e *trace.Event) {
	if n != nil && (e.Call.Operation == "list" || e.Call.Operation == "watch") {
		n.listed[[2]string{e.Actor, e.Object.Kind}] = e.Object.Cluster
	}
}

func (n *watchNews) delivered(w *watch, frame []byte) {
	if n == nil {
		return
	}
	delete(n.latest, w.peer.Actor)
	if object := w.objectOf(frame); object.Cluster != "" && object.Name != "" {
		n.latest[w.peer.Actor] = delivery{object: object, at: w.endpoint.config.Kernel.Now()}
	}
}

// PlaceTrigger completes an enqueue with the cluster of the object that caused it, which a
// process cannot tell: its handlers are given objects, and not the connection that they came by.
func (s Set) PlaceTrigger(e *trace.Event) {
	if len(s) < 2 || e.Type != trace.TypeEnqueue {
		return
	}
	news := s[0].news
	revision, err := strconv.ParseUint(e.Version, 10, 63)
	switch last, heard := news.latest[e.Actor]; {
	case e.Cause == trace.CauseSource && heard && last.at == s[0].config.Kernel.Now():
		// A cache that the process has made itself tells nothing, but acts in the instant of the event.
		e.Cause, e.Trigger = trace.CauseWatch, last.object
	case e.Trigger.Name == "":
	case err == nil && revision/revisionsEach < uint64(len(s)):
		e.Trigger.Cluster = s[revision/revisionsEach].Name()
	default:
		// A deletion that a new list has brought to light has no version.
		e.Trigger.Cluster = news.listed[[2]string{e.Actor, e.Trigger.Kind}]
	}
	if e.Trigger.Cluster != "" {
		e.Trigger.Group = cmp.Or(e.Trigger.Group, s.Get(e.Trigger.Cluster).GroupOf(e.Trigger.Kind))
	}
}
