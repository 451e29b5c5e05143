package builtin

import (
	"fmt"
	"maps"
	"reflect"
	"slices"
	"testing"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"sigs.k8s.io/randfill"
	"sigs.k8s.io/yaml"

	"github.com/ctrlsim/ctrlsim/sim/internal/catalog"
)

// The conformance suite holds each rule to a real server. These tests cover
// what would disturb a server that cases share, and what holds for all kinds.

type fakeWorld struct {
	// objects holds each resource's objects by name.
	objects  map[string]map[string]map[string]any
	counters map[string]int64
	lists    int
}

func newFakeWorld() *fakeWorld {
	return &fakeWorld{objects: map[string]map[string]map[string]any{}, counters: map[string]int64{}}
}

func (w *fakeWorld) Get(gr schema.GroupResource, _, name string) map[string]any {
	return w.objects[gr.Resource][name]
}

func (w *fakeWorld) List(gr schema.GroupResource, _ string) []map[string]any {
	w.lists++
	var all []map[string]any
	for _, name := range sortedKeys(w.objects[gr.Resource]) {
		all = append(all, w.objects[gr.Resource][name])
	}
	return all
}

func (w *fakeWorld) Next(counter string) int64 {
	w.counters[counter]++
	return w.counters[counter]
}

// create takes an object through the rules of its kind, and stores it.
func create[T runtime.Object](t *testing.T, w *fakeWorld, kindName, text string) (T, error) {
	t.Helper()
	kind, err := catalog.New(nil).ByName(kindName)
	if err != nil {
		t.Fatal(err)
	}
	obj, rules := empty(t, kind), For(kind.GroupKind())
	if err := yaml.UnmarshalStrict([]byte(text), obj); err != nil {
		t.Fatal(err)
	}
	if rules.Default != nil {
		rules.Default(obj)
	}
	if rules.Prepare != nil {
		if err := rules.Prepare(obj, nil, w); err != nil {
			return obj.(T), err
		}
	}
	if w.objects[kind.Resource] == nil {
		w.objects[kind.Resource] = map[string]map[string]any{}
	}
	w.objects[kind.Resource][obj.(metav1.Object).GetName()], err = runtime.DefaultUnstructuredConverter.ToUnstructured(obj)
	return obj.(T), err
}

func mustCreate[T runtime.Object](t *testing.T, w *fakeWorld, kindName, text string) T {
	t.Helper()
	obj, err := create[T](t, w, kindName, text)
	if err != nil {
		t.Fatal(err)
	}
	return obj
}

func empty(t *testing.T, kind *catalog.Kind) runtime.Object {
	t.Helper()
	obj, err := catalog.Scheme().New(kind.GroupVersionKind)
	if err != nil {
		t.Fatal(err)
	}
	return obj
}

func TestEveryRuleIsOfAServedKind(t *testing.T) {
	for _, name := range slices.Concat(slices.Collect(maps.Keys(kinds)), laxFinalizers) {
		if !slices.ContainsFunc(catalog.Builtin(), func(k *catalog.Kind) bool { return k.QualifiedName() == name }) {
			t.Errorf("%s is not served", name)
		}
	}
}

func TestEveryStoredKindIsValidated(t *testing.T) {
	// A ServiceAccount has only its metadata to check, and the server has a CRD's rules.
	exempt := []string{"ServiceAccount", "CustomResourceDefinition"}
	for _, kind := range catalog.Builtin() {
		if rules := kinds[kind.QualifiedName()]; rules.Validate == nil && !kind.CreateOnly && !slices.Contains(exempt, kind.Kind) {
			t.Errorf("any %s would be taken", kind.Kind)
		}
	}
}

func TestFieldsOfLaterVersionsAreDropped(t *testing.T) {
	for of, names := range newerFields {
		for _, name := range names {
			if _, has := of.FieldByName(name); !has {
				t.Errorf("%s has no field %s", of, name)
			}
		}
	}
	pod := mustCreate[*corev1.Pod](t, newFakeWorld(), "Pod", "{metadata: {name: p}, spec: {containers: [{name: c, image: i}], volumes: [{name: v, emptyDir: {medium: Memory, mode: 448}}]}}")
	if got := *pod.Spec.Volumes[0].EmptyDir; got.Mode != nil || got.Medium != corev1.StorageMediumMemory {
		t.Errorf("the volume is %+v", got)
	}
}

// Whatever a client sends, the rules answer without a panic, and the same each time.
func TestRulesTakeAnyObject(t *testing.T) {
	for _, kind := range catalog.Builtin() {
		if _, modelled := kinds[kind.QualifiedName()]; !modelled {
			continue
		}
		rules := For(kind.GroupKind())
		for seed := range int64(12) {
			filler := randfill.NewWithSeed(seed).NilChance(float64(seed%4)/4).NumElements(1, 1).Funcs(func(*runtime.RawExtension, randfill.Continue) {})
			var old runtime.Object
			for range 2 {
				obj := empty(t, kind)
				if filler.Fill(obj); rules.Default != nil {
					rules.Default(obj)
					again := obj.DeepCopyObject()
					if rules.Default(again); !same(again, obj) {
						t.Fatalf("%s, seed %d: defaults change a defaulted object", kind.Kind, seed)
					}
				}
				var before runtime.Object
				if old != nil {
					before = old.DeepCopyObject()
				}
				if rules.Prepare != nil {
					if err := rules.Prepare(obj, old, newFakeWorld()); err != nil && apierrors.ReasonForError(err) == metav1.StatusReasonUnknown {
						t.Fatalf("%s, seed %d: %v is no API error", kind.Kind, seed, err)
					}
				}
				if rules.Validate != nil && !reflect.DeepEqual(rules.Validate(obj, old), rules.Validate(obj, old)) {
					t.Fatalf("%s, seed %d: two validations differ", kind.Kind, seed)
				}
				for _, check := range []func(obj, old runtime.Object) field.ErrorList{rules.ValidateStatus, rules.ValidateProgress} {
					if check != nil && old != nil && !reflect.DeepEqual(check(obj, old), check(obj, old)) {
						t.Fatalf("%s, seed %d: two validations of the status differ", kind.Kind, seed)
					}
				}
				if old != nil && !same(old, before) {
					t.Fatalf("%s, seed %d: the stored object was modified", kind.Kind, seed)
				}
				old = obj
			}
		}
	}
}

func TestDefaultClasses(t *testing.T) {
	w := newFakeWorld()
	for _, class := range [][3]string{{"old", "2020", "true"}, {"new", "2021", "true"}, {"newest", "2022", "false"}} {
		const frame = "metadata: {name: %s, creationTimestamp: '%s-01-01T00:00:00Z', annotations: {%s.kubernetes.io/is-default-class: '%s'}}"
		mustCreate[runtime.Object](t, w, "StorageClass", fmt.Sprintf(frame, class[0], class[1], "storageclass", class[2]))
		mustCreate[runtime.Object](t, w, "IngressClass", fmt.Sprintf(frame, class[0], class[1], "ingressclass", class[2]))
	}
	mustCreate[runtime.Object](t, w, "PriorityClass", "{metadata: {name: usual}, value: 7, globalDefault: true}")
	mustCreate[runtime.Object](t, w, "RuntimeClass", "{metadata: {name: vm}, scheduling: {nodeSelector: {vm: able}}}")
	pod := mustCreate[*corev1.Pod](t, w, "Pod", "spec: {runtimeClassName: vm}")
	got := fmt.Sprintf("%s %q %s %s %d %v",
		*mustCreate[*corev1.PersistentVolumeClaim](t, w, "PersistentVolumeClaim", "{}").Spec.StorageClassName,
		*mustCreate[*corev1.PersistentVolumeClaim](t, w, "PersistentVolumeClaim", "spec: {storageClassName: ''}").Spec.StorageClassName,
		*mustCreate[*networkingv1.Ingress](t, w, "Ingress", "{}").Spec.IngressClassName,
		pod.Spec.PriorityClassName, *pod.Spec.Priority, pod.Spec.NodeSelector)
	if want := `new "" new usual 7 map[vm:able]`; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestServicesGetWhatNoOtherHas(t *testing.T) {
	w := newFakeWorld()
	service := func(name, spec string) string {
		return "{metadata: {name: " + name + "}, spec: {type: NodePort, " + spec + "}}"
	}
	mustCreate[*corev1.Service](t, w, "Service", service("a", "ports: [{port: 1}]"))
	mustCreate[*corev1.Service](t, w, "Service", service("chosen", "clusterIP: 10.96.1.1, ports: [{port: 1, nodePort: 30087}]"))
	if w.lists > 0 {
		t.Error("what was never given out caused a look at all Services")
	}
	spec := mustCreate[*corev1.Service](t, w, "Service", service("b", "ports: [{port: 1}]")).Spec
	if got := fmt.Sprint(spec.ClusterIP, " ", spec.Ports[0].NodePort); got != "10.96.1.2 30088" {
		t.Errorf("got %s, want the first address and port after those that were chosen", got)
	}

	all := &corev1.Service{ObjectMeta: metav1.ObjectMeta{Name: "all"}, Spec: corev1.ServiceSpec{Type: corev1.ServiceTypeNodePort}}
	for port := range int32(maxNodePort - minNodePort - 1) {
		all.Spec.Ports = append(all.Spec.Ports, corev1.ServicePort{Port: port})
	}
	if err := prepareService(all, nil, w); !apierrors.IsInternalError(err) || !usesNodePort(&all.Spec, minNodePort) {
		t.Errorf("one port more than there are: %v", err)
	}
}

func TestPodGrace(t *testing.T) {
	for _, test := range []struct {
		pod   string
		asked *int64
		want  int64
	}{
		{"spec: {nodeName: a}", nil, 30},
		{"spec: {nodeName: a}", new(int64(90)), 90},
		{"spec: {nodeName: a, terminationGracePeriodSeconds: -5}", nil, 1},
		{"spec: {}", new(int64(90)), 0},
	} {
		if got := podGrace(mustCreate[*corev1.Pod](t, newFakeWorld(), "Pod", test.pod), test.asked); got != test.want {
			t.Errorf("%s: %d, want %d", test.pod, got, test.want)
		}
	}
}

func TestFieldsHaveAValueWhenUnset(t *testing.T) {
	pod := For(schema.GroupKind{Kind: "Pod"}).Fields(map[string]any{"spec": map[string]any{"nodeName": "a"}})
	event := For(schema.GroupKind{Kind: "Event"}).Fields(map[string]any{"reportingComponent": "c"})
	job := For(schema.GroupKind{Group: "batch", Kind: "Job"}).Fields(map[string]any{"status": map[string]any{"succeeded": int64(2)}})
	got := fmt.Sprintf("%s %s %t %s %s", pod["spec.nodeName"], pod["spec.hostNetwork"], pod.Has("status.phase"), event["source"], job["status.successful"])
	if want := "a false true c 2"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}
