package wire

import (
	"errors"
	"math/rand"
	"reflect"
	"testing"
	"testing/quick"
)

// Random values fill every field, so one that the coder forgets fails here.
func randomFrame(t *testing.T, seed int64) Frame {
	value, ok := quick.Value(reflect.TypeFor[Frame](), rand.New(rand.NewSource(seed)))
	if !ok {
		t.Fatal("a frame cannot be made up")
	}
	f := value.Interface().(Frame)
	f.Messages = f.Messages[:min(len(f.Messages), 3)]
	emptyToNil(reflect.ValueOf(&f).Elem())
	return f
}

func emptyToNil(v reflect.Value) {
	switch v.Kind() {
	case reflect.Struct:
		for _, field := range v.Fields() {
			emptyToNil(field)
		}
	case reflect.Slice:
		for i := range v.Len() {
			emptyToNil(v.Index(i))
		}
	case reflect.Map:
		for key, values := range v.Seq2() {
			if values.Len() == 0 {
				v.SetMapIndex(key, reflect.Zero(values.Type()))
			}
		}
	default:
	}
	if (v.Kind() == reflect.Slice || v.Kind() == reflect.Map) && v.Len() == 0 {
		v.SetZero()
	}
}

func TestFramesSurviveTheTrip(t *testing.T) {
	for seed := range int64(20) {
		want := randomFrame(t, seed)
		data := want.Append([]byte("before"))[len("before"):]
		got, err := Decode(data)
		clear(data)
		if err != nil || !reflect.DeepEqual(got, want) {
			t.Fatalf("seed %d: the frame changed, with the error %v", seed, err)
		}
	}
}

func TestDamageIsAnErrorAndNoPanic(t *testing.T) {
	data := Frame{Time: 5, Messages: []Message{{Kind: Request, Header: map[string][]string{"A": {"b"}}, Body: []byte("c"), Event: &Event{Name: "d"}}}}.Append(nil)
	for cut := range data {
		if Whole(data[:cut]) {
			t.Errorf("%d of %d bytes are a whole frame", cut, len(data))
		}
		for _, damage := range []byte{0, 0x7e, 0xff} {
			damaged := append([]byte(nil), data...)
			damaged[cut] = damage
			if _, err := Decode(damaged); err != nil && !errors.Is(err, ErrMalformed) {
				t.Error(err)
			}
		}
	}
	for _, bad := range [][]byte{data[:len(data)-1], append(data, 0)} {
		if _, err := Decode(bad); !errors.Is(err, ErrMalformed) {
			t.Errorf("%d bytes in place of %d give %v", len(bad), len(data), err)
		}
	}
}

func TestEveryKindHasAName(t *testing.T) {
	if got := Request.String() + Observed.String() + Quit.String() + (Quit + 1).String(); got != "RequestObservedQuitUnknown" {
		t.Error(got)
	}
}
