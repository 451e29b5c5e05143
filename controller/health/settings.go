package health

import (
	"errors"
	"fmt"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"
)

// Settings tunes the system. Start from DefaultSettings.
type Settings struct {
	// SourceNamespace holds the ConfigMaps that the admin writes. The system's
	// Role to read them must be there too. Default ctrlsim-system.
	SourceNamespace string `json:"sourceNamespace"`
	// OperandNamespace holds their copies and the operand. The system's Role
	// must be there too. Default ctrlsim-operand.
	OperandNamespace string `json:"operandNamespace"`
	// Image is the operand's. The default is a placeholder.
	Image string `json:"image"`
	// ErrorTolerance is how long API errors last before they degrade anything. Default 2m.
	ErrorTolerance metav1.Duration `json:"errorTolerance"`
}

// DefaultSettings returns the defaults.
func DefaultSettings() Settings {
	return Settings{
		SourceNamespace:  "ctrlsim-system",
		OperandNamespace: "ctrlsim-operand",
		Image:            "example.com/cloud-controller:v1",
		ErrorTolerance:   metav1.Duration{Duration: 2 * time.Minute},
	}
}

// Validate names every setting that cannot work.
func (s Settings) Validate() error {
	var errs []error
	if validation.IsDNS1123Label(s.SourceNamespace) != nil {
		errs = append(errs, fmt.Errorf("sourceNamespace is %q, which is no namespace's name", s.SourceNamespace))
	}
	if validation.IsDNS1123Label(s.OperandNamespace) != nil {
		errs = append(errs, fmt.Errorf("operandNamespace is %q, which is no namespace's name", s.OperandNamespace))
	}
	if s.SourceNamespace == s.OperandNamespace {
		errs = append(errs, errors.New("sourceNamespace and operandNamespace must differ, or a source would be its own copy"))
	}
	if s.Image == "" {
		errs = append(errs, errors.New("image must not be empty"))
	}
	if s.ErrorTolerance.Duration < 0 {
		errs = append(errs, errors.New("errorTolerance must not be negative"))
	}
	return errors.Join(errs...)
}
