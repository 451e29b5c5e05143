// Package measure owns the measures of a run. Each follows the event stream,
// and none ever scans the store.
package measure

import (
	"maps"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/ctrlsim/ctrlsim/internal/trace"
	"github.com/ctrlsim/ctrlsim/sim/internal/expr"
	"github.com/ctrlsim/ctrlsim/sim/internal/scenario"
)

// Sources is what measures read besides events.
type Sources struct {
	// State gives a service model's numbers, or nil if the service has no model.
	State func(service string) map[string]float64
	// Metric sums the controller's Prometheus series. It is costly.
	Metric func(name string, labels map[string]string) (float64, error)
	// Measures holds those that the system defines in Go.
	Measures map[string]GoMeasure
	// Emit takes events that describe the run. It is nil when nobody wants them.
	Emit func(*trace.Event)
}

// observer brings one measure up to date with an event.
type observer func(e *trace.Event) error

// collection is the objects of one kind in one cluster.
type collection struct {
	cluster string
	kind    schema.GroupKind
}

// Set holds the measures of one run.
type Set struct {
	sources Sources
	params  map[string]any
	all     []*Measure
	byName  map[string]*Measure
	byKind  map[collection][]observer
	byType  map[trace.Type][]observer
	// readings take their value from outside the stream, when read says so.
	readings []*reading

	now     time.Duration
	seq     int64
	begun   bool
	version int64
}

// measureTypes is all that a scenario's measure can be.
var measureTypes = []measureType{countType, sumType, createdType, changedType, deletedType, waitType, callsType, stateType, metricType}

type measureType struct {
	key  scenario.Key
	read func(*scenario.Reader, *scenario.Measure)
	add  func(*Set, scenario.Measure) error
}

// Types returns the measures' part of the scenario format.
func Types() (all []scenario.MeasureType) {
	for _, t := range measureTypes {
		all = append(all, scenario.MeasureType{Key: t.key, Read: t.read})
	}
	return all
}

// New compiles the plan's measures, and adds the system's and the built-in ones.
func New(plan *scenario.Plan, sources Sources) (*Set, error) {
	s := &Set{
		sources: sources, params: plan.Params, byName: map[string]*Measure{},
		byKind: map[collection][]observer{}, byType: map[trace.Type][]observer{},
	}
	s.addBuiltIn()
	for _, name := range slices.Sorted(maps.Keys(sources.Measures)) {
		if err := s.addGo(name, sources.Measures[name]); err != nil {
			return nil, err
		}
	}
	for _, m := range plan.Measures {
		if _, isParam := plan.Params[m.Name]; isParam || s.taken(m.Name) {
			return nil, m.Pos.Errorf("the name %q is taken by a param, another measure or a built-in name", m.Name)
		}
		i := slices.IndexFunc(measureTypes, func(t measureType) bool { return t.key.Name() == m.Type })
		if err := measureTypes[i].add(s, m); err != nil {
			return nil, err
		}
	}
	if s.byName[evictions] == nil {
		s.addEvictions()
	}
	return s, nil
}

func (s *Set) taken(name string) bool {
	return s.byName[name] != nil || name == expr.Now || name == expr.Convergence || name == expr.Recovery
}

// All returns the measures, in the same order on every run.
func (s *Set) All() []*Measure { return s.all }

// Get returns a measure, or nil.
func (s *Set) Get(name string) *Measure { return s.byName[name] }

// Version rises whenever any measure's does.
func (s *Set) Version() int64 { return s.version }

// Observe takes the next event.
func (s *Set) Observe(e *trace.Event) error {
	s.now, s.seq = e.At, e.Seq
	lists := [2][]observer{s.byType[e.Type]}
	if e.Type == trace.TypeChange {
		lists[1] = s.byKind[collection{e.Object.Cluster, e.Object.GroupKind()}]
	}
	for _, list := range lists {
		for _, observe := range list {
			if err := observe(e); err != nil {
				return err
			}
		}
	}
	return s.read(e, func(r *reading) bool { return r.due(e) })
}

// Begin marks the moment from which levels count, and gives each measure's first sample.
func (s *Set) Begin() error {
	if err := s.read(nil, func(*reading) bool { return true }); err != nil {
		return err
	}
	s.begun = true
	for _, m := range s.all {
		m.begin()
	}
	return nil
}

// Advance moves the time on, and reads again what may change without an event.
func (s *Set) Advance(now time.Duration) error {
	s.now = now
	return s.read(nil, func(r *reading) bool { return !r.costly })
}

// Finish takes the last readings.
func (s *Set) Finish(now time.Duration) error {
	s.now = now
	for _, m := range s.all {
		if m.wait != nil {
			m.sample()
		}
	}
	return s.read(nil, func(*reading) bool { return true })
}
