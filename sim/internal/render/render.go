// Package render turns a kustomization or a Helm chart into objects, with those
// projects' own libraries.
//
// It reads only through the function that it is given, never from the network, and gives
// the same objects for the same files. A process renders each input once, and the output of a
// large kustomization is kept for later processes.
package render

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"sync"

	"github.com/ctrlsim/ctrlsim/internal/yamldoc"
)

// The limits on one rendering, beyond those of package yamldoc on each file.
const (
	maxReads = 10_000
	maxBytes = 64 << 20
)

// Source is a folder or an archive.
type Source struct {
	// Path is absolute, and Name stands for it in errors and positions.
	Path, Name string
	// Read takes an absolute path. For a folder it gives a yamldoc.FolderError.
	Read func(path string) ([]byte, error)
}

// file is what reading a path gave.
type file struct {
	data    []byte
	folder  bool
	entries []fs.DirEntry
	err     error
}

func (s Source) open(path string) file {
	data, err := s.Read(path)
	if folder, ok := errors.AsType[*yamldoc.FolderError](err); ok {
		return file{folder: true, entries: folder.Entries, err: folder}
	}
	if inPath, ok := errors.AsType[*fs.PathError](err); ok {
		err = inPath.Err // the whole path differs between machines
	}
	return file{data: data, err: err}
}

func (f file) equal(other file) bool {
	return bytes.Equal(f.data, other.data) && f.folder == other.folder && (f.err == nil) == (other.err == nil) &&
		slices.EqualFunc(f.entries, other.entries, func(a, b fs.DirEntry) bool { return a.Name() == b.Name() })
}

// rendering is what one Source gave, with the files that went into it.
type rendering struct {
	Source
	files        map[string]file
	reads, bytes int
	// refusal is the first reason to stop. It is kept because kustomize passes over some errors.
	refusal error
	objects []*yamldoc.Node
}

func (r *rendering) read(path string) file {
	f, ok := r.files[path]
	if !ok && r.refusal == nil {
		f = r.open(path)
		r.files[path], r.bytes = f, r.bytes+len(f.data)
	}
	switch r.reads++; {
	case r.refusal != nil:
	case len(f.data) > yamldoc.MaxBytes:
		r.refusal = fmt.Errorf("%s is larger than the limit of %d MiB", path, yamldoc.MaxBytes>>20)
	case r.reads > maxReads || r.bytes > maxBytes:
		r.refusal = fmt.Errorf("it reads more than the limit of %d files or %d MiB", maxReads, maxBytes>>20)
	}
	if r.refusal != nil {
		return file{err: r.refusal}
	}
	return f
}

var (
	// mutex also guards the schema that kustomize keeps in a global variable.
	mutex    sync.Mutex
	rendered = map[[3]string]*rendering{}
)

// once gives an earlier result if its files are as they were. It reads them all
// again to know, so that the caller always sees which files count.
func once(s Source, options string, render func(*rendering) ([]*yamldoc.Node, error)) ([]*yamldoc.Node, error) {
	mutex.Lock()
	defer mutex.Unlock()
	key := [3]string{s.Path, s.Name, options}
	if r := rendered[key]; r != nil && r.current(s) {
		return r.objects, nil
	}
	r := &rendering{Source: s, files: map[string]file{}}
	objects, err := render(r)
	if r.refusal != nil {
		return nil, r.refusal
	}
	if err == nil {
		r.objects, rendered[key] = objects, r
	}
	return objects, err
}

func (r *rendering) current(s Source) bool {
	for path, f := range r.files {
		if !f.equal(s.open(path)) {
			return false
		}
	}
	return true
}
