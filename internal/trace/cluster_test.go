package trace

import (
	"bytes"
	"testing"
)

func TestNamesakesInTwoClustersStayApart(t *testing.T) {
	hashes := map[string]bool{}
	for cluster, want := range map[string]string{"": "Pod shop/web", "east": "Pod shop/web in cluster east", "west": "Pod shop/web in cluster west"} {
		e := &Event{Type: TypeCall, Call: &Call{}, Object: Ref{Cluster: cluster, Kind: "Pod", Namespace: "shop", Name: "web"}}
		h, file := NewHash(), new(bytes.Buffer)
		h.Add(e)
		hashes[h.String()] = true
		w := NewWriter(file)
		if w.Write(e); w.Flush() != nil {
			t.Fatal(w.Flush())
		}
		for read, err := range Read(file) {
			if err != nil || read.Object.String() != want {
				t.Errorf("read %v (%v), want %s", read, err, want)
			}
		}
	}
	if len(hashes) != 3 {
		t.Errorf("three events have %d hashes", len(hashes))
	}
}
