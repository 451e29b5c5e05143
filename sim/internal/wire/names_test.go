package wire

import (
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

func TestNamesAreFoundInEitherEncoding(t *testing.T) {
	gvk := corev1.SchemeGroupVersion.WithKind("ConfigMap")
	obj := &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Name: "n", GenerateName: "g", Namespace: "ns"}, Data: map[string]string{"name": "x"}}
	bare := Marshal(obj)
	obj.SetGroupVersionKind(gvk)
	message, _ := obj.Marshal()
	wrapped := Wrap(gvk, message)
	for _, body := range [][]byte{bare, Marshal(obj), wrapped} {
		if namespace, name := Names(body); namespace != "ns" || name != "n" {
			t.Errorf("%q has the names %q and %q", body, namespace, name)
		}
	}
	if namespace, name := Names(wrapped[:30]); namespace+name != "" {
		t.Errorf("a part of a body has the names %q and %q", namespace, name)
	}
}
