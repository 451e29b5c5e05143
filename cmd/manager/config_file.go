package main

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
	strictjson "sigs.k8s.io/json"
)

// readFile lays each document of a YAML file over c.
func (c *config) readFile(path string) error {
	data, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	for decoder := yaml.NewDecoder(bytes.NewReader(data)); ; {
		var document yaml.Node
		if err := decoder.Decode(&document); errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return fmt.Errorf("%s: %w", path, err)
		}
		// This finds a repeated key, and a document that is no mapping.
		if err := document.Decode(&map[string]any{}); err != nil {
			return fmt.Errorf("%s: %w", path, err)
		}
		if err := c.setAll(nil, document.Content[0]); err != nil {
			return fmt.Errorf("%s:%w", path, err)
		}
	}
}

// setAll sets one value at a time, so that an error can name its line and key.
func (c *config) setAll(parents []string, mapping *yaml.Node) error {
	for pair := range slices.Chunk(mapping.Content, 2) {
		key, value := pair[0], pair[1]
		keys := append(slices.Clone(parents), key.Value)
		if value.Kind == yaml.MappingNode && len(value.Content) > 0 {
			if err := c.setAll(keys, value); err != nil {
				return err
			}
		} else if err := c.set(keys, value); err != nil {
			return fmt.Errorf("%d: %s: %w", key.Line, strings.Join(keys, "."), err)
		}
	}
	return nil
}

func (c *config) set(keys []string, node *yaml.Node) error {
	var value any
	if err := node.Decode(&value); err != nil {
		return err
	}
	for _, key := range slices.Backward(keys) {
		value = map[string]any{key: value}
	}
	data, err := json.Marshal(value)
	if err != nil {
		return err
	}
	unknown, err := strictjson.UnmarshalStrict(data, c)
	if len(unknown) > 0 {
		return errors.New("there is no such setting (--print-config lists them)")
	}
	return err
}
