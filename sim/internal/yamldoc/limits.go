package yamldoc

// The limits on one file. They keep a mistaken or hostile file from taking the
// machine's memory.
const (
	// MaxBytes is above the largest CRD bundles that projects publish.
	MaxBytes = 32 << 20
	// MaxDepth bounds the nesting of maps and lists. CRDs reach about 40.
	MaxDepth = 200
	// MaxAliased bounds the values that aliases stand for, in all.
	MaxAliased = 1_000_000
)
