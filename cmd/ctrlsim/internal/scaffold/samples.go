package scaffold

import (
	"context"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"
	"unicode"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/yaml"

	"github.com/ctrlsim/ctrlsim/internal/yamldoc"
	"github.com/ctrlsim/ctrlsim/sim"
)

// firstScenario is what the template of the first scenario needs.
type firstScenario struct {
	// Samples has each object as an entry under `apply`.
	Samples []string
	Counts  []*kindCount
	// Reconciled says that a reconciler is named after the kind of a sample.
	Reconciled bool
	Todo       []string
}

// kindCount is the measure that counts the samples of one kind.
type kindCount struct {
	Measure, Kind string
	Count         int
}

// firstScenario takes those of the project's samples that a cluster accepts.
func (p *project) firstScenario(ctx context.Context, w *wiring) (*firstScenario, error) {
	first := &firstScenario{}
	for _, name := range p.yamlIn(configFolder + "/samples") {
		objects, err := p.readSamples(name)
		if err != nil {
			first.Todo = append(first.Todo, fmt.Sprintf("%s is left out: %s", name, oneLine(err)))
		}
		for _, object := range objects {
			sample, err := asEntry(object)
			if err == nil {
				err = p.try(ctx, append(slices.Clone(first.Samples), sample))
			}
			if ctx.Err() != nil {
				return nil, ctx.Err()
			} else if err != nil {
				first.Todo = append(first.Todo, fmt.Sprintf("%s is left out: %s", name, oneLine(err)))
				continue
			}
			gvk := schema.FromAPIVersionAndKind(fmt.Sprint(object["apiVersion"]), fmt.Sprint(object["kind"]))
			first.Samples = append(first.Samples, sample)
			first.count(gvk.GroupKind())
			first.Reconciled = first.Reconciled ||
				slices.ContainsFunc(w.Setups, func(call string) bool { return strings.Contains(call, "."+gvk.Kind+"Reconciler{") })
		}
	}
	if len(first.Samples) == 0 {
		first.Todo = append(first.Todo, "no sample could be used; apply an object that your controller reconciles")
	}
	return first, nil
}

func (first *firstScenario) count(kind schema.GroupKind) {
	if !strings.Contains(kind.Group, ".") {
		return // a built-in kind, of which the cluster may have others
	}
	measure := string(unicode.ToLower(rune(kind.Kind[0]))) + kind.Kind[1:] + "Count"
	for _, c := range first.Counts {
		if c.Kind == kind.String() {
			c.Count++
			return
		} else if c.Measure == measure {
			measure += fmt.Sprint(len(first.Counts) + 1)
		}
	}
	first.Counts = append(first.Counts, &kindCount{Measure: measure, Kind: kind.String(), Count: 1})
}

func (p *project) readSamples(name string) ([]map[string]any, error) {
	data, err := fs.ReadFile(p.fsys, name)
	if err != nil {
		return nil, err
	}
	docs, err := yamldoc.Parse(path.Base(name), data)
	var objects []map[string]any
	for _, doc := range docs {
		value, err := doc.JSON()
		if err != nil {
			return nil, err
		}
		if object, ok := value.(map[string]any); ok {
			// kubebuilder writes a spec with only a comment in it, and a CRD that requires one.
			if spec, given := object["spec"]; given && spec == nil {
				object["spec"] = map[string]any{}
			}
			objects = append(objects, object)
		}
	}
	return objects, err
}

func asEntry(object map[string]any) (string, error) {
	data, err := yaml.Marshal([]any{object})
	const indent = "      "
	text := strings.ReplaceAll(strings.TrimSuffix(string(data), "\n"), "${", "$${")
	return indent + strings.ReplaceAll(text, "\n", "\n"+indent), err
}

// checkManifests refuses CRDs that cannot be read, and leaves out such RBAC.
func (p *project) checkManifests(ctx context.Context) error {
	err := p.try(ctx, nil)
	if err != nil && p.drop("RBAC") {
		p.notes = append(p.notes, "config/rbac is left out, so the manager may do anything: "+oneLine(err))
		err = p.try(ctx, nil)
	}
	return err
}

// try applies samples to a simulated cluster that has the project's CRDs and no controller.
func (p *project) try(ctx context.Context, samples []string) error {
	system := sim.System{Name: "init", Setup: func(_ context.Context, mgr manager.Manager, _ *sim.Env) error {
		return mgr.Add(manager.RunnableFunc(func(context.Context) error { return nil })) // an empty manager is refused
	}}
	for _, m := range p.Manifests {
		folder, err := fs.Sub(p.fsys, path.Join(configFolder, m.Folder))
		if err != nil {
			return err
		}
		switch m.Field {
		case "CRDs":
			system.CRDs = folder
		case "RBAC":
			system.RBAC = folder
		}
	}
	text := "apiVersion: ctrlsim.dev/v1alpha1\nkind: Scenario\nname: init\nsystem: init\nduration: 1s\n"
	if len(samples) > 0 {
		text += "timeline:\n  - at: 0s\n    apply:\n" + strings.Join(samples, "\n") + "\n"
	}
	// Without a file's name, errors do not point into a file that the user never sees.
	scenarios, err := sim.Parse("", []byte(text), nil)
	if err != nil {
		return err
	}
	result, err := sim.Run(ctx, system, scenarios[0])
	if err != nil {
		return err
	}
	for _, check := range result.Checks {
		if !check.Passed {
			return fmt.Errorf("%s", check.Message)
		}
	}
	return nil
}

func oneLine(err error) string { return strings.Join(strings.Fields(err.Error()), " ") }
