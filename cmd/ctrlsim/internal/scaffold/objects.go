package scaffold

import (
	"path"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/kubernetes/scheme"

	"github.com/ctrlsim/ctrlsim/internal/yamldoc"
)

type object = unstructured.Unstructured

// manifestFile is a YAML file of the project.
type manifestFile struct {
	objects []*object
	// mixed says that it also holds documents that are no objects.
	mixed bool
	err   error
}

// manifest reads a file, once.
func (p *project) manifest(name string) manifestFile {
	file, ok := p.parsed[name]
	if !ok {
		var docs []*yamldoc.Node
		data, err := p.readFile(name)
		if err == nil {
			docs, err = yamldoc.Parse(name, data)
		}
		if file = (manifestFile{err: err}); err == nil {
			file = manifestOf(docs)
		}
		p.parsed[name] = file
	}
	return file
}

func manifestOf(docs []*yamldoc.Node) (file manifestFile) {
	for ; len(docs) > 0; docs = docs[1:] {
		if items := docs[0].Get("items"); items != nil && docs[0].Get("kind") != nil && strings.HasSuffix(docs[0].Get("kind").Text, "List") {
			docs = append(docs, items.Items...)
			continue
		}
		value, err := docs[0].JSON()
		if err != nil {
			return manifestFile{err: err}
		}
		fields, _ := value.(map[string]any)
		if o := (&object{Object: fields}); o.GetAPIVersion() != "" && o.GetKind() != "" && o.GetName()+o.GetGenerateName() != "" {
			file.objects = append(file.objects, o)
		} else if value != nil {
			file.mixed = true
		}
	}
	return file
}

// as reads an object into its Go type. The API server judges it in the run, so
// here a field that does not fit only leaves the rest empty.
func as[T any](fields map[string]any) (typed T) {
	_ = runtime.DefaultUnstructuredConverter.FromUnstructured(fields, &typed)
	return typed
}

func isYAML(name string) bool {
	return slices.Contains([]string{".yaml", ".yml"}, strings.ToLower(path.Ext(name)))
}

func isCRD(o *object) bool { return o.GetKind() == "CustomResourceDefinition" }

func isWorkload(o *object) bool {
	return o.GroupVersionKind().Group == "apps" && slices.Contains([]string{"Deployment", "StatefulSet", "DaemonSet"}, o.GetKind())
}

func isBuiltIn(kind schema.GroupVersionKind) bool { return scheme.Scheme.Recognizes(kind) }
