package apiserver

import (
	"reflect"
	"testing"
)

func TestTheShortCutAgreesWithDecodingByParts(t *testing.T) {
	for _, text := range []string{
		`{}`, `null`, `[]`, `{"spec":null}`, `{"status":{},"metadata":null,"kind":null}`, `{"Spec":{}}`, `{"other":1}`,
		`{"apiVersion":"a/v1","kind":"K","metadata":{"name":"x"},"spec":{"a":1,"b":1.0,"c":[null,9007199254740993]},"status":"s"}`,
		`{"spec":{"a":1,"a":2}}`, `{"spec":{"a":1},"spec":{"b":2}}`, `{"metadata":{"nam":"x"}}`, `{"kind":1}`,
	} {
		got, gotStrict, gotErr := decodeCustom([]byte(text))
		want, wantStrict, wantErr := decodeByParts([]byte(text))
		if !reflect.DeepEqual([]any{got, gotStrict, gotErr}, []any{want, wantStrict, wantErr}) {
			t.Errorf("%s gave %#v, %v, %v; want %#v, %v, %v", text, got, gotStrict, gotErr, want, wantStrict, wantErr)
		}
	}
}
