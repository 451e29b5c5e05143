//go:build envtest

package conformance

import (
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"sync"

	admissionv1 "k8s.io/api/admission/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
)

// lastReviews holds, by side and namespace, the request that /record saw last.
var lastReviews sync.Map

type reviewKey struct {
	side      side
	namespace string
}

// webhooks serves the test webhooks, which are the same for both servers.
func webhooks(s side) http.Handler {
	mux := http.NewServeMux()
	mux.HandleFunc("/convert", convertGauges)
	mux.HandleFunc("/broken", func(w http.ResponseWriter, _ *http.Request) {
		http.Error(w, "out of order", http.StatusInternalServerError)
	})
	admit := func(path string, decide func(*http.Request, *admissionv1.AdmissionRequest, *admissionv1.AdmissionResponse)) {
		mux.HandleFunc(path, func(w http.ResponseWriter, r *http.Request) {
			var review admissionv1.AdmissionReview
			if err := json.NewDecoder(r.Body).Decode(&review); err != nil {
				http.Error(w, err.Error(), http.StatusBadRequest)
				return
			}
			review.Response = &admissionv1.AdmissionResponse{UID: review.Request.UID, Allowed: true}
			decide(r, review.Request, review.Response)
			writeJSON(w, review)
		})
	}
	patch := func(response *admissionv1.AdmissionResponse, patch string) {
		response.Patch, response.PatchType = []byte(patch), new(admissionv1.PatchTypeJSONPatch)
	}
	admit("/deny", func(_ *http.Request, _ *admissionv1.AdmissionRequest, response *admissionv1.AdmissionResponse) {
		response.Allowed, response.Result = false, &metav1.Status{Code: http.StatusForbidden, Reason: metav1.StatusReasonForbidden, Message: "not today"}
	})
	admit("/deny-mutely", func(_ *http.Request, _ *admissionv1.AdmissionRequest, response *admissionv1.AdmissionResponse) {
		response.Allowed = false
	})
	admit("/warn", func(_ *http.Request, _ *admissionv1.AdmissionRequest, response *admissionv1.AdmissionResponse) {
		response.Warnings = []string{"take care"}
	})
	admit("/forget", func(_ *http.Request, _ *admissionv1.AdmissionRequest, response *admissionv1.AdmissionResponse) {
		response.UID = "another"
	})
	admit("/record", func(_ *http.Request, asked *admissionv1.AdmissionRequest, response *admissionv1.AdmissionResponse) {
		lastReviews.Store(reviewKey{s, asked.Namespace}, text(asked))
		response.Warnings = []string{"recorded"}
	})
	admit("/size/{n}", func(r *http.Request, _ *admissionv1.AdmissionRequest, response *admissionv1.AdmissionResponse) {
		patch(response, `[{"op":"add","path":"/spec/size","value":`+r.PathValue("n")+`}]`)
	})
	admit("/append/{letter}", func(r *http.Request, asked *admissionv1.AdmissionRequest, response *admissionv1.AdmissionResponse) {
		had := (&reply{object: decode(asked.Object.Raw)}).at("spec.note")
		patch(response, fmt.Sprintf(`[{"op":"add","path":"/spec/note","value":%q}]`, had+r.PathValue("letter")))
	})
	return mux
}

// convertGauges renames spec.meters of v1 to spec.length of v2.
func convertGauges(w http.ResponseWriter, r *http.Request) {
	var review apiextensionsv1.ConversionReview
	if err := json.NewDecoder(r.Body).Decode(&review); err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	from, to := "length", "meters"
	if strings.HasSuffix(review.Request.DesiredAPIVersion, "v2") {
		from, to = to, from
	}
	review.Response = &apiextensionsv1.ConversionResponse{UID: review.Request.UID, Result: metav1.Status{Status: metav1.StatusSuccess}}
	for _, raw := range review.Request.Objects {
		gauge := decode(raw.Raw)
		gauge["apiVersion"] = review.Request.DesiredAPIVersion
		if spec, _ := gauge["spec"].(map[string]any); spec[from] == int64(-1) {
			review.Response.Result = metav1.Status{Status: metav1.StatusFailure, Message: "no negative lengths"}
		} else if spec[from] != nil {
			gauge["spec"] = map[string]any{to: spec[from]}
		}
		review.Response.ConvertedObjects = append(review.Response.ConvertedObjects, runtime.RawExtension{Raw: []byte(text(gauge))})
	}
	writeJSON(w, review)
}

func writeJSON(w http.ResponseWriter, v any) {
	w.Header().Set("Content-Type", "application/json")
	_ = json.NewEncoder(w).Encode(v) // the server that asked reports a reply that is cut short
}
