package results

import (
	"bytes"
	"encoding/json"
	"errors"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
	kjson "sigs.k8s.io/json"

	"github.com/ctrlsim/ctrlsim/internal/input"
)

// APIVersion is the version of the stored formats.
const APIVersion = "ctrlsim.dev/v1alpha1"

// Header opens each stored format.
type Header struct {
	APIVersion string `json:"apiVersion"`
	Kind       string `json:"kind"`
}

// Decode reads a stored file of the given kind, strictly: a key that this
// version does not know may change what the rest means. Its errors are bad input.
func Decode(name string, data []byte, kind string, into any) error {
	pos := input.Pos{File: name}
	data, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	if err != nil {
		return pos.Errorf("%w", err)
	}
	var header Header
	err = json.Unmarshal(data, &header)
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		pos.Line = 1 + bytes.Count(data[:max(0, syntax.Offset-1)], []byte("\n"))
		return pos.Errorf("this is not valid JSON: %w", err)
	}
	switch {
	case err != nil || header.Kind == "":
		return pos.Errorf("this is not a ctrlsim %s file", kind)
	case header.Kind != kind:
		return pos.Errorf("the kind is %q, where %q is needed", header.Kind, kind)
	case header.APIVersion != APIVersion:
		return pos.Errorf("the apiVersion is %q, and this ctrlsim reads only %q; use the version that wrote the file", header.APIVersion, APIVersion)
	}
	unknown, err := kjson.UnmarshalStrict(data, into)
	if mistyped, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		pos.Line = 1 + bytes.Count(data[:mistyped.Offset], []byte("\n"))
		return pos.Errorf("%s cannot be of type %s", mistyped.Field, mistyped.Value)
	}
	if err != nil {
		return pos.Errorf("%w", err)
	}
	if len(unknown) > 0 {
		return pos.Errorf("%w: it is mistyped, or a newer ctrlsim wrote the file", unknown[0])
	}
	return nil
}
