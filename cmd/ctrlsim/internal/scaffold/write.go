package scaffold

import (
	"errors"
	"os"
	"path/filepath"

	"github.com/ctrlsim/ctrlsim/internal/input"
)

// Write creates the files under dir: all of them or, if one is in the way, none.
func (s *Scaffold) Write(dir string) error {
	for _, f := range s.Files {
		if _, err := os.Lstat(filepath.Join(dir, f.Path)); err == nil {
			return input.Errorf("%s already exists, and init overwrites nothing; no file was written", f.Path)
		}
	}
	for i, f := range s.Files {
		if err := create(filepath.Join(dir, f.Path), f.Data); err != nil {
			for _, written := range s.Files[:i] {
				err = errors.Join(err, os.Remove(filepath.Join(dir, written.Path)))
			}
			return input.Errorf("%w; no file was written", err)
		}
	}
	return nil
}

func create(name string, data []byte) error {
	if err := os.MkdirAll(filepath.Dir(name), 0o755); err != nil {
		return err
	}
	file, err := os.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o644)
	if err != nil {
		return err
	}
	_, err = file.Write(data)
	if err = errors.Join(err, file.Close()); err != nil {
		return errors.Join(err, os.Remove(name))
	}
	return nil
}
