package wire

import (
	"fmt"
	"io"
	"maps"
	"math/rand"
	"reflect"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/apitesting/fuzzer"
	metafuzzer "k8s.io/apimachinery/pkg/apis/meta/fuzzer"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/runtime/serializer"
	"k8s.io/apimachinery/pkg/runtime/serializer/streaming"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	clientscheme "k8s.io/client-go/kubernetes/scheme"
)

// codecs returns a client's JSON codec as it comes, and with the short cuts.
func codecs() (scheme *runtime.Scheme, plain, quick runtime.SerializerInfo) {
	scheme = runtime.NewScheme()
	utilruntime.Must(clientscheme.AddToScheme(scheme))
	scheme.AddKnownTypeWithName(schema.GroupVersionKind{Group: "g", Version: "v1", Kind: "Everything"}, &everything{})
	factory := serializer.NewCodecFactory(scheme)
	plain, _ = runtime.SerializerInfoForMediaType(factory.SupportedMediaTypes(), runtime.ContentTypeJSON)
	return scheme, plain, WithShortCuts(plain, scheme)
}

func decodeAlike(t *testing.T, plain, quick runtime.Decoder, data []byte, target func() runtime.Object) {
	t.Helper()
	var outcomes [2][]any
	for i, decoder := range []runtime.Decoder{plain, quick} {
		into := target()
		obj, gvk, err := decoder.Decode(data, nil, into)
		outcomes[i] = []any{obj, gvk, fmt.Sprint(err), into, obj == into}
	}
	if !reflect.DeepEqual(outcomes[0], outcomes[1]) {
		t.Errorf("%s\ngave %#v\nwant %#v", data, outcomes[1], outcomes[0])
	}
}

func TestEveryBuiltInKindDecodesAlikeByTheShortCut(t *testing.T) {
	scheme, plain, quick := codecs()
	filler := fuzzer.FuzzerFor(metafuzzer.Funcs, rand.NewSource(1), clientscheme.Codecs).NilChance(0.3).NumElements(0, 2)
	all := clientscheme.Scheme.AllKnownTypes()
	taken, tried := 0, 0
	for _, gvk := range slices.SortedFunc(maps.Keys(all), func(a, b schema.GroupVersionKind) int { return strings.Compare(a.String(), b.String()) }) {
		blank := func() runtime.Object { obj, _ := scheme.New(gvk); return obj }
		obj := blank()
		if gvk.Kind == metav1.WatchEventKind {
			continue
		}
		filler.Fill(obj)
		obj.GetObjectKind().SetGroupVersionKind(gvk)
		data := Marshal(obj)
		decodeAlike(t, plain.Serializer, quick.Serializer, data, blank)
		if tried++; Fill(data, blank()) {
			taken++
		}
	}
	if taken < tried*9/10 {
		t.Errorf("the short cut took %d of %d", taken, tried)
	}
}

func TestAnyTargetGetsWhatKubernetesWouldGiveIt(t *testing.T) {
	_, plain, quick := codecs()
	texts := slices.Concat(usual, []string{
		head + `"new":{"a":[1]},"a":"x"}`, head + `"a":"x","b":"wrong"}`, head + `"a":"x"`, `{"a":"x"}`, `{"apiVersion":"g/v1","kind":"Other"}`,
		`{"apiVersion":"a/b/c","kind":"Everything"}`, `{"kind":"Status","apiVersion":"v1","metadata":{},"status":"Failure","code":409}`,
	})
	for _, text := range texts {
		for _, target := range []func() runtime.Object{
			func() runtime.Object { return nil },
			func() runtime.Object { return &everything{} },
			func() runtime.Object {
				return &everything{List: []*Shared{{B: 1}}, Map: map[Word][]string{"kept": nil}}
			},
			func() runtime.Object { return &corev1.ConfigMap{} },
			func() runtime.Object { return &unstructured.Unstructured{} },
			func() runtime.Object { return &runtime.Unknown{} },
		} {
			decodeAlike(t, plain.Serializer, quick.Serializer, []byte(text), target)
		}
	}
}

// lines is a watch's body.
type lines struct{ left []string }

func (*lines) Close() error       { return nil }
func (*lines) ReadsStopAtEvents() {}

func (l *lines) Read(p []byte) (int, error) {
	if len(l.left) == 0 {
		return 0, io.EOF
	}
	n := copy(p, l.left[0])
	if l.left[0] = l.left[0][n:]; l.left[0] == "" {
		l.left = l.left[1:]
	}
	return n, nil
}

func TestAWatchIsCutIntoTheSameEvents(t *testing.T) {
	_, plain, quick := codecs()
	sent := []string{`{"object":{},"type":"ERROR"}` + "\n", `{"type":"ADDED","object":{"a":"}"},"more":{}}` + "\n", `{"type":"ADDED","object":null}` + "\n"}
	// The reader's buffer begins at 1,024 bytes.
	for size := 980; size < 5000; size += 1 + size/1000*500 {
		sent = append(sent, fmt.Sprintf(`{"type":"MODIFIED","object":{"a":%q}}`+"\n", strings.Repeat("x", size)))
	}
	events := func(info runtime.SerializerInfo, body io.ReadCloser) (all []metav1.WatchEvent) {
		decoder := streaming.NewDecoder(info.StreamSerializer.NewFrameReader(body), info.StreamSerializer.Serializer)
		for {
			var event metav1.WatchEvent
			if _, _, err := decoder.Decode(&schema.GroupVersionKind{Version: "v1", Kind: metav1.WatchEventKind}, &event); err != nil {
				return all
			}
			all = append(all, event)
		}
	}
	want := events(plain, &lines{slices.Clone(sent)})
	for _, body := range []io.ReadCloser{&lines{slices.Clone(sent)}, io.NopCloser(strings.NewReader(strings.Join(sent, "")))} {
		if got := events(quick, body); len(got) != len(sent) || !reflect.DeepEqual(got, want) {
			t.Errorf("a %T gave %d events of %d:\n%s\nwant\n%s", body, len(got), len(sent), Marshal(got), Marshal(want))
		}
	}
}
