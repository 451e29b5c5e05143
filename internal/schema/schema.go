// Package schema owns the JSON Schema of scenario files. The loader's tests
// write it from the tables by which the loader checks files.
package schema

import _ "embed"

//go:embed scenario.schema.json
var text string

// JSON returns the schema.
func JSON() []byte { return []byte(text) }
