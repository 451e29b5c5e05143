package yamldoc

import (
	"bytes"
	"errors"
	"io"

	"go.yaml.in/yaml/v3"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/ctrlsim/ctrlsim/internal/input"
)

// Parse returns the documents of a YAML or JSON file, without the empty ones.
func Parse(file string, data []byte) ([]*Node, error) {
	whole := input.Pos{File: file}
	if len(data) > MaxBytes {
		return nil, whole.Errorf("the file is larger than the limit of %d MiB", MaxBytes>>20)
	}
	data, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	if err != nil {
		return nil, whole.Errorf("%w", err)
	}
	if estimateValues(data) > MaxValues {
		return nil, whole.Errorf("the file has more than the limit of %d values; split it, or use repeat", MaxValues)
	}
	b := builder{file: file, anchors: map[*yaml.Node]anchor{}, bangs: bangs(data)}
	var docs []*Node
	for decoder := yaml.NewDecoder(bytes.NewReader(data)); ; {
		var doc yaml.Node
		if err := decoder.Decode(&doc); errors.Is(err, io.EOF) {
			return docs, nil
		} else if err != nil {
			return nil, syntaxError(file, data, err)
		}
		n, err := b.node(doc.Content[0], 1)
		if err != nil {
			return nil, err
		}
		if n.Kind != Null {
			docs = append(docs, n)
		}
	}
}
