package measure

import (
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/ctrlsim/ctrlsim/internal/input"
	"github.com/ctrlsim/ctrlsim/internal/trace"
)

// GoMeasure is a measure that the system defines in Go.
type GoMeasure interface {
	Observe(before, after *unstructured.Unstructured) error
	Value() float64
}

func (s *Set) addGo(name string, m GoMeasure) error {
	if _, isParam := s.params[name]; isParam || s.taken(name) {
		return input.Errorf("the name of the system's measure %q is taken by a param or a built-in name", name)
	}
	s.byType[trace.TypeChange] = append(s.byType[trace.TypeChange], func(e *trace.Event) error {
		if e.Object.Cluster != "" {
			return nil // it is not told the cluster, and would take namesakes for one object
		}
		if err := m.Observe(wrap(e.Change.Old), wrap(e.Change.New)); err != nil {
			return input.Errorf("measure %s, on %s: %w", name, e.Object, err)
		}
		return nil
	})
	s.addReading(name, &reading{
		take: func() (float64, error) { return m.Value(), nil },
		due:  func(e *trace.Event) bool { return e.Type == trace.TypeChange },
	})
	return nil
}

func wrap(object map[string]any) *unstructured.Unstructured {
	if object == nil {
		return nil
	}
	return &unstructured.Unstructured{Object: object}
}
