package yamldoc

import (
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
)

// FolderError is what Beside and BesideIn give for a folder, so that one function
// serves to read a tree of files.
type FolderError struct{ Entries []fs.DirEntry }

func (*FolderError) Error() string { return "is a directory" }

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
		if info, err := file.Stat(); err == nil && info.IsDir() {
			if entries, err := os.ReadDir(relative); err == nil {
				return nil, &fs.PathError{Op: "read", Path: relative, Err: &FolderError{entries}}
			}
		}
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
	return func(relative string) ([]byte, error) {
		relative = path.Join(path.Dir(name), relative)
		data, err := fs.ReadFile(folder, relative)
		if err != nil {
			if entries, err := fs.ReadDir(folder, relative); err == nil {
				return nil, &fs.PathError{Op: "read", Path: relative, Err: &FolderError{entries}}
			}
		}
		return data, err
	}
}
