package wire

import (
	"encoding/json"
	"maps"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	kjson "sigs.k8s.io/json"
	"sigs.k8s.io/randfill"
)

// Random values reach every field, so this also notices one that Kubernetes adds.
func TestWritingGivesTheLibrarysBytes(t *testing.T) {
	texts := []string{"", "plain", `"\`, "<a&b>", "\t\x7f", "日本\u2028", "\xff"}
	fieldSets := []string{``, `{}`, `{"f:a":{".":{},"k:{\"a\":\" \"}":{}}}`, `{"f:<":{}}`, `{ "f:a": {} }`, "{}\n", `{"a":1}`}
	filler := randfill.NewWithSeed(1).NilChance(0.3).NumElements(0, 2).Funcs(
		func(s *string, c randfill.Continue) { *s = texts[c.Intn(len(texts))] },
		func(f *metav1.FieldsV1, c randfill.Continue) {
			*f = *metav1.NewFieldsV1(fieldSets[c.Intn(len(fieldSets))])
		},
		func(at *metav1.Time, c randfill.Continue) {
			*at = [...]metav1.Time{{}, metav1.Unix(c.Int63n(1<<32), 5)}[c.Intn(2)]
		},
	)
	for i := range 1000 {
		var head metav1.PartialObjectMetadata
		if i > 0 {
			filler.Fill(&head)
		}
		var content map[string]any
		if err := kjson.UnmarshalCaseSensitivePreserveInts([]byte(usual[i%len(usual)]), &content); err != nil {
			t.Fatal(err)
		}
		content["<odd>"] = []any{map[string]any(nil), []any(nil), 1, texts[i%len(texts)]}
		whole := maps.Clone(content)
		maps.DeleteFunc(content, func(key string, _ any) bool { return key == "apiVersion" || key == "kind" || key == "metadata" })
		whole["apiVersion"], whole["kind"], whole["metadata"] = head.APIVersion, head.Kind, &head.ObjectMeta
		want, err := json.Marshal(whole)
		if err != nil {
			t.Fatal(err)
		}
		for _, got := range [][]byte{Write(head.TypeMeta, &head.ObjectMeta, content), Marshal(whole)} {
			if string(got) != string(want) {
				t.Fatalf("got  %s\nwant %s", got, want)
			}
		}
	}
}
