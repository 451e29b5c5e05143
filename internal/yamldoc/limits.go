package yamldoc

import "bytes"

// The limits on one file. They keep a mistaken file from taking the machine's memory.
const (
	// MaxBytes is above the largest CRD bundles that projects publish.
	MaxBytes = 16 << 20
	// MaxValues bounds the values as they are written. A value costs about 300
	// bytes to parse, however short it is.
	MaxValues = 500_000
	// MaxDepth bounds the nesting of maps and lists. CRDs reach about 40.
	MaxDepth = 200
	// MaxAliased bounds the values that aliases stand for, in all.
	MaxAliased = 1_000_000
	// BytesPerValue is how much aliased text counts as one more value.
	BytesPerValue = 32
)

// estimateValues counts, without parsing, the marks that can bring in a value.
func estimateValues(data []byte) int {
	n := 0
	for _, mark := range []string{",", "[", "{", ": ", ":\n", ":\r", ":\t", "- ", "-\n", "-\r", "? ", "?\n", "?\r"} {
		n += bytes.Count(data, []byte(mark))
	}
	return n
}
