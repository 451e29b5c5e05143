package app

import (
	"errors"
	"io"
	"io/fs"
	"os"

	"github.com/ctrlsim/ctrlsim/cmd/ctrlsim/internal/atomicfile"
	"github.com/ctrlsim/ctrlsim/internal/frontend/results"
	"github.com/ctrlsim/ctrlsim/internal/input"
)

// maxStored bounds a results or baseline file: about maxRuns runs.
const maxStored = 1 << 30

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
	return decodeResults(path, data)
}

func decodeResults(path string, data []byte) (*results.File, error) {
	file, err := results.Read(path, data)
	if err != nil {
		return nil, err
	}
	for _, r := range file.Runs {
		r.Partial = r.Partial || file.Until != "" // a file may say so only at its head
	}
	return file, nil
}
