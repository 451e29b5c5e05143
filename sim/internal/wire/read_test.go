package wire

import (
	"encoding/json"
	"math/rand/v2"
	"net/netip"
	"reflect"
	"slices"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/intstr"
	kjson "sigs.k8s.io/json"
)

// shout has its own way to decode, which even a null goes through.
type shout string

func (s *shout) UnmarshalJSON(data []byte) error {
	*s = shout(strings.ToUpper(string(data)))
	return nil
}

type Shared struct {
	A string `json:"a"`
	B int8   `json:"b,omitempty"`
}

type hidden struct{ Deep string }

type Word string

type tree struct {
	Children []tree `json:"children"`
}

// everything has each sort of field that the short cut reads, or must know to leave alone.
type everything struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitzero"`
	Shared
	Untagged   bool
	Skipped    string `json:"-"`
	Dash       string `json:"-,"` //nolint:staticcheck // it is named "-"
	unexported string

	Pointer  **int32                 `json:"pointer"`
	List     []*Shared               `json:"list"`
	Map      map[Word][]string       `json:"map"`
	Structs  map[string]Shared       `json:"structs"`
	Tree     tree                    `json:"tree"`
	Time     metav1.Time             `json:"time"`
	Times    []*metav1.Time          `json:"times"`
	Shouts   map[string]shout        `json:"shouts"`
	Shout    shout                   `json:"shout"`
	Bytes    []byte                  `json:"bytes"`
	Array    [2]int                  `json:"array"`
	Any      any                     `json:"any"`
	Float    float32                 `json:"float"`
	Unsigned uint8                   `json:"unsigned"`
	Number   json.Number             `json:"number"`
	ByNumber map[int]string          `json:"byNumber"`
	ByText   map[netip.Addr]string   `json:"byText"`
	Address  netip.Addr              `json:"address"`
	Quantity resource.Quantity       `json:"quantity"`
	Port     *intstr.IntOrString     `json:"port"`
	Raw      runtime.RawExtension    `json:"raw"`
	Hidden   struct{ hidden }        `json:"hidden"`
	Indirect struct{ *Shared }       `json:"indirect"`
	Named    struct{ Word }          `json:"named"`
	Promoted []struct{ metav1.Time } `json:"promoted"`
	Shadow   struct {
		Over string `json:"a"`
		Shared
	} `json:"shadow"`
	Quoted struct {
		N int `json:"n,string"`
	} `json:"quoted"`
}

func (e *everything) DeepCopyObject() runtime.Object { return &everything{unexported: e.unexported} }

const head = `{"apiVersion":"g/v1","kind":"Everything",`

// usual has texts that the short cuts must take.
var usual = []string{
	head + `"metadata":{"name":"x","generateName":"g","namespace":"n","selfLink":"s","uid":"u","resourceVersion":"7","generation":2,` +
		`"creationTimestamp":"2026-01-01T00:00:00Z","deletionTimestamp":"2026-01-02T03:04:05+02:00","deletionGracePeriodSeconds":0,` +
		`"labels":{"a":"b"},"annotations":{"k":"{\"a\":\"\u003c日本\ud83d\ude00\n\"}"},"finalizers":["f"],` +
		`"ownerReferences":[{"apiVersion":"v1","kind":"Pod","name":"p","uid":"1","controller":true,"blockOwnerDeletion":false}],` +
		`"managedFields":[{"manager":"m","operation":"Apply","apiVersion":"g/v1","time":"2026-01-01T00:00:00Z","fieldsType":"FieldsV1",` +
		`"fieldsV1":{"f:list":{".":{},"k:{\"a\":\"}\"}":{}}},"subresource":"status"}]},"a":"x"}` + "\n",
	head + `"metadata":{"labels":{},"finalizers":[]},"any":{"a":[1,-2.5,1e30,9007199254740993,null,true,"s",{}]},"list":[]}`,
	head + `"a":"é","b":-128,"Untagged":true,"-":"d","pointer":7,"list":[{"a":"x"},null,{}],"map":{"k":["v"],"e":[],"n":null}}`,
	head + `"structs":{"x":{"a":"1"},"y":{"b":2}},"tree":{"children":[{"children":[{}]}]},"time":null,"times":["2026-01-01T00:00:00Z",null]}`,
	head + `"shouts":{"a":"x","b":{"c":[1]}},"shout":null,"bytes":"aGk=","array":[1,2,3],"float":0.1,"unsigned":255,"number":1.50}`,
	head + `"byNumber":{"1":"x"},"byText":{"::1":"x"},"address":"10.0.0.1","quantity":"1500m","port":"a,]}","raw":{"b":[1,{"c":"]"}]}}`,
	head + `"hidden":{"Deep":"x"},"indirect":{"a":"x"},"named":{"Word":"x"},"shadow":{"a":"x","b":1},"quoted":{"n":"5"}}`,
}

// unusual has those that they may take only if they agree.
var unusual = []string{
	``, `null`, `[]`, `{}`, `{} `, `{}{}`, ` {}`, `{"a" : "x"}`, `{"a":"x",}`, `{"a":"x","a":"y"}`, `{"a":"x","\u0061":"y"}`, `{"A":"x"}`,
	`{"b":128}`, `{"b":1.0}`, `{"b":01}`, `{"b":-0}`, `{"b":+1}`, `{"b":1E2}`, `{"any":-0}`, `{"any":1e999}`, `{"any":nul}`, `{"a":null}`,
	"{\"a\":\"\xff\"}", "{\"a\":\"\t\"}", `{"a":"\ud800"}`, `{"a":"\x"}`, `{"Skipped":"x"}`, `{"unexported":"x"}`, `{"bytes":[1,2]}`,
	`{"list":[{"a":"x"}],"list":[{"b":1}]}`, `{"map":{"k":["a"],"k":[]}}`, `{"any":{"k":1,"k":2}}`, `{"number":"x"}`, `{"address":"x"}`,
	`{"promoted":["2026-01-01T00:00:00Z"]}`, `{"promoted":[{}]}`, `{"time":"soon"}`, `{"kind":"a","kind":"b"}`, `{"shout":[}`,
	`{"metadata":null}`, `{"metadata":{"name":"a","name":"b"}}`, `{"metadata":{"nam":"x"}}`,
	`{"metadata":{"creationTimestamp":null}}`, `{"metadata":{"labels":{"a":null}}}`, `{"metadata":{"labels":{"a":"1","a":"2"}}}`,
	`{"metadata":{"managedFields":[{"fieldsV1":{"\x":{}}}]}}`, `{"metadata":{"managedFields":[{"fieldsV1":{"a":1}}]}}`,
	`{"any":` + strings.Repeat("[", 10_001) + strings.Repeat("]", 10_001) + `}`,
}

// agree checks each short cut that takes the text against Kubernetes' decoder, and counts them.
func agree(t *testing.T, data []byte) (taken int) {
	t.Helper()
	same := func(name string, got, want any) {
		t.Helper()
		taken++
		if problems, err := kjson.UnmarshalStrict(data, want); err != nil || len(problems) > 0 || !reflect.DeepEqual(got, want) {
			t.Fatalf("%s of %q gave\n%#v\nand the library %v, %v,\n%#v", name, data, got, err, problems, want)
		}
	}
	if got := new(everything); Fill(data, got) {
		same("Fill", got, new(everything))
	} else if !reflect.DeepEqual(got, new(everything)) {
		t.Fatalf("Fill of %q left %#v", data, got)
	}
	var got metav1.PartialObjectMetadata
	if content, ok := Read(data, &got.TypeMeta, &got.ObjectMeta); ok {
		taken++
		var want metav1.PartialObjectMetadata
		var whole map[string]any
		problems, err := kjson.UnmarshalStrict(data, &whole)
		_ = kjson.UnmarshalCaseSensitivePreserveInts(data, &want)
		delete(whole, "apiVersion")
		delete(whole, "kind")
		delete(whole, "metadata")
		if inFieldSet := got.ManagedFields != nil; err != nil || len(problems) > 0 && !inFieldSet || !reflect.DeepEqual(got, want) || !reflect.DeepEqual(content, whole) {
			t.Fatalf("Read of %q gave\n%#v %#v\nand the library %v, %v,\n%#v %#v", data, got, content, err, problems, want, whole)
		}
	}
	s := &scanner{data: data}
	if value := s.value(); s.finished() {
		same("value", &value, new(any))
	}
	return taken
}

func TestTheUsualIsReadByTheShortCuts(t *testing.T) {
	for _, text := range usual {
		if taken := agree(t, []byte(text)); taken != 3 {
			t.Errorf("%d of 3 took %s", taken, text)
		}
	}
}

func TestDamagedTextsAreReadAsKubernetesWouldOrNotAtAll(t *testing.T) {
	random, taken := rand.New(rand.NewPCG(1, 1)), 0
	const pieces = "\"\\{}[],: \n-.0e1nx\x00\xff"
	for range 20_000 {
		data := []byte(usual[random.IntN(len(usual))])
		at, other := random.IntN(len(data)), random.IntN(len(data))
		switch piece := pieces[random.IntN(len(pieces))]; random.IntN(4) {
		case 0:
			data[at] = piece
		case 1:
			data = slices.Insert(data, at, piece)
		case 2:
			data = slices.Delete(data, at, min(len(data), at+1+other%20))
		default:
			data = slices.Insert(data, at, slices.Clone(data[min(at, other):at])...)
		}
		taken += agree(t, data)
	}
	if taken < 1000 {
		t.Errorf("only %d were taken", taken)
	}
}

func FuzzReading(f *testing.F) {
	for _, text := range slices.Concat(usual, unusual) {
		f.Add([]byte(text))
	}
	f.Fuzz(func(t *testing.T, data []byte) { agree(t, data) })
}
