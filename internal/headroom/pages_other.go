//go:build !linux || race || msan || asan

package headroom

// adviseHugePages has no way to. A sanitizer would shadow the whole block with real memory.
func adviseHugePages(int) {}
