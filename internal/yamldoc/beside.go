package yamldoc

import (
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
)

// Beside returns a function that reads files by their paths from the file name on disk.
func Beside(name string) func(relative string) ([]byte, error) {
	return func(relative string) ([]byte, error) {
		if !filepath.IsAbs(relative) {
			relative = filepath.Join(filepath.Dir(name), relative)
		}
		file, err := os.Open(relative)
		if err != nil {
			return nil, err
		}
		defer file.Close()
		// One byte past the limit is enough for the file to be refused.
		return io.ReadAll(io.LimitReader(file, MaxBytes+1))
	}
}

// FolderFrom gives the way, with slashes, from the folder of a file to that of the file in which n stands.
func (n *Node) FolderFrom(file string) string {
	way, err := filepath.Rel(filepath.Dir(file), filepath.Dir(n.Pos.File))
	if err != nil || n.Pos.File == "" {
		return "."
	}
	return filepath.ToSlash(way)
}

// BesideIn is Beside for a file in folder.
func BesideIn(folder fs.FS, name string) func(relative string) ([]byte, error) {
	return func(relative string) ([]byte, error) { return fs.ReadFile(folder, path.Join(path.Dir(name), relative)) }
}
