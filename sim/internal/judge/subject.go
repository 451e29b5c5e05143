package judge

import (
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/ctrlsim/ctrlsim/internal/trace"
	"github.com/ctrlsim/ctrlsim/sim/internal/expr"
	"github.com/ctrlsim/ctrlsim/sim/internal/judge/measure"
	"github.com/ctrlsim/ctrlsim/sim/internal/scenario"
)

// subject says how a measure sees one object. It is made only for a story.
type subject struct {
	scenario.Measure
	// named chooses by all but the selector and `where`.
	named *measure.Chooser
	// programs has those of where, by, of and until that the measure has.
	programs map[string]*expr.Program
}

// subjectOf returns nil for a measure that follows no objects.
func (f *follower) subjectOf(name string) *subject {
	i := slices.IndexFunc(f.specs, func(m scenario.Measure) bool { return m.Name == name })
	if i < 0 || f.specs[i].Objects.Kind == nil {
		return nil
	}
	s := &subject{Measure: f.specs[i], programs: map[string]*expr.Program{}}
	loose := s.Objects
	loose.Selector, loose.Where = labels.Everything(), scenario.Expr{}
	var err error
	if s.named, err = measure.NewChooser(&scenario.Reaction{Pos: s.Pos, When: loose}, f.params); err != nil {
		return nil
	}
	scope := expr.Scope{Params: f.params, Self: s.Objects.Kind.Fields(), Old: s.Objects.Kind.Fields()}
	for _, key := range []string{"where", "by", "of", "until"} {
		if source := scenario.Source(s.Value.Get(key)); source.Source != "" {
			if s.programs[key], err = expr.Compile(source.Pos, source.Source, scope); err != nil {
				return nil
			}
		}
	}
	return s
}

func (f *follower) subjectsOf(c *condition) (subjects []*subject) {
	for _, m := range c.measures {
		subjects = append(subjects, f.subjectOf(m.Name))
	}
	return subjects
}

// standing is how near an object comes to being chosen.
type standing int

const (
	elsewhere standing = iota
	unselected
	rejected
	chosen
)

func (s *subject) standing(r *record) standing {
	vars := expr.Vars{Self: r.object}
	if named, _ := s.named.Matches(r.ref, vars); !named { // with an error it is not
		return elsewhere
	}
	if !s.Objects.Selector.Matches(labelsOf(r.object)) {
		return unselected
	}
	if where := s.programs["where"]; where != nil && s.Type != "changed" {
		if holds, _ := where.Bool(vars); !holds {
			return rejected
		}
	}
	return chosen
}

func labelsOf(object map[string]any) labels.Set {
	return (&unstructured.Unstructured{Object: object}).GetLabels()
}

// under reports whether an object has one of the keys. With none, any will do.
func (s *subject) under(keys []any, object map[string]any) bool {
	if s.programs["by"] == nil || len(keys) == 0 {
		return true
	}
	key, err := s.programs["by"].Value(expr.Vars{Self: object, Old: object})
	return err == nil && slices.ContainsFunc(keys, func(wanted any) bool { return expr.CompareKeys(wanted, key) == 0 })
}

// labels returns the fields that the selector reads.
func (s *subject) labels(object map[string]any) (fields []expr.Field) {
	requirements, _ := s.Objects.Selector.Requirements()
	for _, requirement := range requirements {
		field := expr.Field{Path: trace.Path("metadata.labels", requirement.Key())}
		if value, ok := labelsOf(object)[requirement.Key()]; ok {
			field.Value = value
		}
		fields = append(fields, field)
	}
	return fields
}

// explain returns the fields that decide one of the measure's expressions, and words its first deciding part.
func (s *subject) explain(key string, vars expr.Vars) (fields []expr.Field, words string) {
	if s.programs[key] == nil {
		return nil, ""
	}
	for _, part := range s.programs[key].Explain(vars) {
		fields = append(fields, part.Fields...)
		if holds, ok := part.Value.(bool); ok && words == "" {
			words = fmt.Sprintf("`%s` is %t", part.Source, holds)
		}
	}
	return fields, words
}

// fields returns all that the measure reads of an object, as its last write left it.
func (s *subject) fields(r *record) (all []expr.Field) {
	vars := expr.Vars{Self: r.object}
	if len(r.writes) > 0 {
		vars.Old = r.writes[len(r.writes)-1].Change.Old
	}
	for _, key := range []string{"of", "until", "by", "where"} {
		fields, _ := s.explain(key, vars)
		all = append(all, fields...)
	}
	return append(all, s.labels(r.object)...)
}
