// Package atomicfile writes a file so that readers see the old content or the
// new, and never a part.
package atomicfile

import (
	"bufio"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
)

// Write replaces the file at path with what fill writes. On any error the file
// is left as it was. It follows a symbolic link and keeps a file's permissions.
// A device or a pipe, such as /dev/stdout, is written in place.
func Write(path string, fill func(io.Writer) error) error {
	f, target, err := open(path)
	if err != nil {
		return failure(path, err)
	}
	buffered := bufio.NewWriter(f)
	err = fill(buffered)
	if err == nil {
		err = buffered.Flush()
	}
	if target == "" {
		return failure(path, errors.Join(err, f.Close()))
	}
	if err = errors.Join(err, f.Sync(), f.Close()); err == nil {
		err = os.Rename(f.Name(), target)
	}
	if err != nil {
		_ = os.Remove(f.Name())
	}
	return failure(path, err)
}

// Check reports whether Write could write path, so that a mistake shows before long work.
func Check(path string) error {
	if InPlace(path) {
		return nil // opening a pipe would wait for its reader, and closing would end it
	}
	f, _, err := open(path)
	if err != nil {
		return failure(path, err)
	}
	return failure(path, errors.Join(f.Close(), os.Remove(f.Name())))
}

// InPlace reports whether Write would add to path, a device or a pipe, and not replace it.
func InPlace(path string) bool {
	info, err := os.Stat(path)
	return err == nil && inPlace(path, info)
}

// Target gives the file that Write would replace or create: path with every
// symbolic link followed, even one that leads to no file yet.
func Target(path string) (string, error) {
	const maxLinks = 255
	for range maxLinks {
		// Dir and Join would take "link/.." for the folder that holds the link.
		folder, name := filepath.Split(path)
		folder, err := filepath.EvalSymlinks(folder + ".")
		if err != nil {
			return "", err
		}
		path = filepath.Join(folder, name)
		link, err := os.Readlink(path)
		if err != nil {
			return path, nil
		}
		if path = link; !filepath.IsAbs(link) {
			path = folder + string(filepath.Separator) + link
		}
	}
	return "", errors.New("too many links")
}

// inPlace counts in a file that the shell has opened for this process, and would go on writing to.
func inPlace(path string, info fs.FileInfo) bool {
	opened := path == "/dev/stdout" || path == "/dev/stderr" || filepath.Dir(path) == "/dev/fd"
	return !info.IsDir() && (opened || !info.Mode().IsRegular())
}

// open returns the file to write, and the name to give it afterwards, if any.
func open(path string) (f *os.File, target string, err error) {
	info, err := os.Stat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
	case err != nil:
		return nil, "", err
	case info.IsDir():
		return nil, "", errors.New("it is a folder")
	case inPlace(path, info):
		f, err = os.OpenFile(path, os.O_WRONLY|os.O_APPEND, 0)
		return f, "", err
	}
	if target, err = Target(path); err != nil {
		return nil, "", err
	}
	if f, err = beside(target); err == nil && info != nil {
		_ = f.Chmod(info.Mode().Perm()) // some file systems have no permissions
	}
	return f, target, err
}

// beside differs from os.CreateTemp in leaving the permissions to the umask.
func beside(path string) (*os.File, error) {
	return os.OpenFile(filepath.Join(filepath.Dir(path), ".ctrlsim-"+rand.Text()), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
}

func failure(path string, err error) error {
	if err == nil {
		return nil
	}
	if temporary, ok := errors.AsType[*fs.PathError](err); ok {
		err = temporary.Err
	}
	return fmt.Errorf("cannot write %s: %w", path, err)
}
