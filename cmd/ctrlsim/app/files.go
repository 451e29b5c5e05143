package app

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/ctrlsim/ctrlsim/internal/atomicfile"
	"github.com/ctrlsim/ctrlsim/internal/input"
	"github.com/ctrlsim/ctrlsim/internal/results"
)

// maxStored bounds a results or baseline file: about maxRuns runs.
const maxStored = 1 << 30

// writable refuses, before any work is done, files that could not be written
// after it. Empty paths stand for none.
func writable(paths ...string) error {
	seen := map[string]bool{}
	for _, path := range paths {
		if path == "" {
			continue
		}
		if seen[filepath.Clean(path)] {
			return input.Errorf("two flags name the file %s", path)
		}
		seen[filepath.Clean(path)] = true
		if err := atomicfile.Check(path); err != nil {
			return input.Errorf("%w", err)
		}
	}
	return nil
}

// writeFile writes nothing for an empty path.
func writeFile(path string, fill func(io.Writer) error) error {
	if path == "" {
		return nil
	}
	return atomicfile.Write(path, fill)
}

func readStored(path string) ([]byte, error) {
	pos := input.Pos{File: path}
	bad := func(err error) error {
		if named, ok := errors.AsType[*fs.PathError](err); ok {
			err = named.Err
		}
		return pos.Errorf("%w", err)
	}
	f, err := os.Open(path)
	if err != nil {
		return nil, bad(err)
	}
	defer f.Close()
	tooLarge := pos.Errorf("the file is larger than the limit of %d MiB", maxStored>>20)
	if info, err := f.Stat(); err == nil && info.Size() > maxStored {
		return nil, tooLarge
	}
	data, err := io.ReadAll(io.LimitReader(f, maxStored+1))
	if err != nil {
		return nil, bad(err)
	}
	if len(data) > maxStored {
		return nil, tooLarge
	}
	return data, nil
}

func readResults(path string) (*results.File, error) {
	data, err := readStored(path)
	if err != nil {
		return nil, err
	}
	return results.Read(path, data)
}
