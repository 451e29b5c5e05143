package autoscaler

import (
	"errors"
	"fmt"

	"k8s.io/apimachinery/pkg/util/validation"
)

// Settings tunes the system. Start from DefaultSettings.
type Settings struct {
	// Namespace holds the instances and their operands; instances elsewhere are
	// ignored. The system's roles must name it too. Default ctrlsim-system.
	Namespace string `json:"namespace"`
	// RecommenderImage, UpdaterImage and AdmissionImage are the operands'. The
	// defaults are placeholders.
	RecommenderImage string `json:"recommenderImage"`
	UpdaterImage     string `json:"updaterImage"`
	AdmissionImage   string `json:"admissionImage"`
}

// DefaultSettings returns the defaults.
func DefaultSettings() Settings {
	return Settings{
		Namespace:        "ctrlsim-system",
		RecommenderImage: "example.com/autoscaler-recommender:v1",
		UpdaterImage:     "example.com/autoscaler-updater:v1",
		AdmissionImage:   "example.com/autoscaler-admission:v1",
	}
}

// Validate names every setting that cannot work.
func (s Settings) Validate() error {
	var errs []error
	if validation.IsDNS1123Label(s.Namespace) != nil {
		errs = append(errs, fmt.Errorf("namespace is %q, which is no namespace's name", s.Namespace))
	}
	if s.RecommenderImage == "" || s.UpdaterImage == "" || s.AdmissionImage == "" {
		errs = append(errs, errors.New("recommenderImage, updaterImage and admissionImage must not be empty"))
	}
	return errors.Join(errs...)
}
