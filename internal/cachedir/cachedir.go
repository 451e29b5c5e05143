// Package cachedir says what to remove from a folder that is a cache, so that it stays bounded.
package cachedir

import (
	"os"
	"slices"
)

// Surplus returns all entries of a folder but the newest few. What it cannot read, it leaves out.
func Surplus(folder string, keep int) []os.FileInfo {
	entries, _ := os.ReadDir(folder)
	var all []os.FileInfo
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil {
			all = append(all, info)
		}
	}
	slices.SortFunc(all, func(a, b os.FileInfo) int { return b.ModTime().Compare(a.ModTime()) })
	return all[min(keep, len(all)):]
}
