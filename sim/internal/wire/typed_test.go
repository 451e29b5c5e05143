package wire

import (
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"math/rand"
	"reflect"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/apitesting/fuzzer"
	metafuzzer "k8s.io/apimachinery/pkg/apis/meta/fuzzer"
	"k8s.io/apimachinery/pkg/runtime"
	clientscheme "k8s.io/client-go/kubernetes/scheme"
	kjson "sigs.k8s.io/json"

	"github.com/ctrlsim/ctrlsim/sim/internal/catalog"
)

func encodeAlike(t *testing.T, plain, quick runtime.Encoder, obj runtime.Object) {
	t.Helper()
	want, wantErr := runtime.Encode(plain, obj)
	got, err := runtime.Encode(quick, obj)
	if string(got) != string(want) || fmt.Sprint(err) != fmt.Sprint(wantErr) {
		t.Errorf("got  %s, %v\nwant %s, %v", got, err, want, wantErr)
	}
}

// byAddress encodes itself only where it has an address.
type byAddress struct{ Text string }

func (b *byAddress) MarshalJSON() ([]byte, error) {
	if b.Text == "fail" {
		return nil, errors.New("it fails")
	}
	return []byte(b.Text), nil
}

type odd struct {
	everything `json:"-"`
	Field      byAddress            `json:"field"`
	InMap      map[string]byAddress `json:"inMap,omitempty"`
	Zero       struct{ N int }      `json:"zero,omitzero"`
	Empty      struct{ N int }      `json:"empty,omitempty"`
	Error      error                `json:"error"`
}

func TestEverySortOfFieldIsEncodedAsByTheLibrary(t *testing.T) {
	_, plain, quick := codecs()
	for _, text := range append([]string{`{}`}, usual...) {
		obj := &everything{}
		if err := kjson.UnmarshalCaseSensitivePreserveInts([]byte(text), obj); err != nil {
			t.Fatal(err)
		}
		encodeAlike(t, plain.Serializer, quick.Serializer, obj)
	}
	encodeAlike(t, plain.Serializer, quick.Serializer, &everything{Any: math.NaN()})
	for _, text := range []string{`"plain"`, `"<"`, `{ "a": 1 }`, `"open`, `"a" "b"`, ``, `fail`} {
		encodeAlike(t, plain.Serializer, quick.Serializer, &odd{Field: byAddress{text}, InMap: map[string]byAddress{"<": {text}, "a": {}}})
	}
}

func TestEveryBuiltInKindIsWrittenAndConvertedAsByTheLibraries(t *testing.T) {
	filler := fuzzer.FuzzerFor(metafuzzer.Funcs, rand.NewSource(1), clientscheme.Codecs).NilChance(0.3).NumElements(0, 2)
	for _, kind := range catalog.Builtin() {
		if !clientscheme.Scheme.Recognizes(kind.GroupVersionKind) {
			continue
		}
		var like map[string]any
		for range 4 {
			obj, _ := clientscheme.Scheme.New(kind.GroupVersionKind)
			filler.Fill(obj)
			if want, err := json.Marshal(obj); err != nil || string(Marshal(obj)) != string(want) {
				t.Fatalf("got  %s\nwant %s, %v", Marshal(obj), want, err)
			}
			want, err := runtime.DefaultUnstructuredConverter.ToUnstructured(obj)
			for _, like := range []map[string]any{nil, like, want} {
				if got := Members(obj, like); err != nil || !reflect.DeepEqual(got, want) {
					t.Fatalf("got  %#v\nwant %#v, %v", got, want, err)
				}
			}
			like = want
		}
	}
}

func TestStatesShareJustWhatIsEqual(t *testing.T) {
	pod := &corev1.Pod{Spec: corev1.PodSpec{NodeName: "n", NodeSelector: map[string]string{"a": "1", "b": "2"}, Containers: []corev1.Container{{Name: "a"}, {Name: "b"}}}}
	before := Members(pod, nil)
	pod.Status.Phase = corev1.PodRunning
	if after := Members(pod, before, "metadata"); !Identical(after["spec"].(map[string]any), before["spec"].(map[string]any)) || after["metadata"] != nil {
		t.Errorf("%v does not share its spec with %v, or has its metadata", after, before)
	}
	for what, change := range map[string]func(*corev1.PodSpec){
		"a field less":  func(s *corev1.PodSpec) { s.NodeName = "" },
		"another field": func(s *corev1.PodSpec) { s.NodeName, s.Hostname = "", "n" },
		"a key less":    func(s *corev1.PodSpec) { delete(s.NodeSelector, "a") },
		"an item less":  func(s *corev1.PodSpec) { s.Containers = s.Containers[:1] },
		"no items":      func(s *corev1.PodSpec) { s.Containers = []corev1.Container{} },
		"no list":       func(s *corev1.PodSpec) { s.Containers = nil },
	} {
		changed := pod.DeepCopy()
		change(&changed.Spec)
		if got, want := Members(changed, before), Members(changed, nil); !reflect.DeepEqual(got, want) || Equal(got["spec"], before["spec"]) {
			t.Errorf("with %s: got %v, want %v", what, got, want)
		}
	}
}

func TestEqualIsDeepEqual(t *testing.T) {
	values := func() []any {
		return []any{
			nil, "", "1", int64(1), 1.0, true, []any(nil), []any{}, []any{nil}, []any{int64(1)}, []any{1.0},
			map[string]any(nil), map[string]any{}, map[string]any{"a": nil}, map[string]any{"b": nil}, map[string]any{"a": []any{}},
		}
	}
	for _, a := range values() {
		for _, b := range values() {
			if Equal(a, b) != reflect.DeepEqual(a, b) {
				t.Errorf("%#v equals %#v: %t", a, b, Equal(a, b))
			}
		}
	}
}

func TestFieldSetsAreDecodedAlikeEachTime(t *testing.T) {
	for range 3 { // a set is remembered at its second coming
		for _, text := range []string{`{}`, `{"f:a":{".":{},"k:{\"a\":\"}\"}":{}},"f:b":{".":{}}}`, `{"f:\\\"":{}}`, `{"f:\u003c":{}}`, `{ "f:a": {} }`, `{"a":1}`, `null`} {
			var want any
			if err := kjson.UnmarshalCaseSensitivePreserveInts([]byte(text), &want); err != nil {
				want = nil
			}
			if got := FieldSet([]byte(text)); !reflect.DeepEqual(got, want) {
				t.Errorf("%s gave %#v, want %#v", text, got, want)
			}
		}
	}
}
