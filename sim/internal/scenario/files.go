package scenario

import (
	"errors"
	"io/fs"
	"path"
	"path/filepath"
	"sync"

	"github.com/ctrlsim/ctrlsim/internal/yamldoc"
	"github.com/ctrlsim/ctrlsim/sim/internal/manifest"
)

// fileCache reads each file of objects once.
type fileCache struct {
	read Files
	// from is the scenario's own file, beside which errors place the others.
	from string
	// folder is the absolute path of that file's folder.
	folder string

	lock    sync.Mutex
	objects map[string][]*Node
	// failed keeps a large file with a mistake from being parsed for each step that names it.
	failed  map[string]error
	extents map[string]extent
}

func (f *File) newFileCache() *fileCache {
	return &fileCache{
		read: f.files, from: f.Pos.File, folder: f.folder,
		objects: map[string][]*Node{}, failed: map[string]error{}, extents: map[string]extent{},
	}
}

// measure gives the size of the file that n names, or zero if it cannot be read.
func (c *fileCache) measure(n *Node) extent {
	objects, _ := c.load(n) // reading the step reports the error
	c.lock.Lock()
	defer c.lock.Unlock()
	name := path.Clean(n.Text)
	size, ok := c.extents[name]
	if !ok {
		size = extentOf(objects)
		c.extents[name] = size
	}
	return size
}

// load gives the objects of the file that n names.
func (c *fileCache) load(n *Node) ([]*Node, error) {
	c.lock.Lock()
	defer c.lock.Unlock()
	name := path.Clean(n.Text)
	if objects, ok := c.objects[name]; ok {
		return objects, nil
	}
	if err := c.failed[name]; err != nil {
		return nil, err
	}
	objects, err := c.parse(n, name)
	if err != nil {
		c.failed[name] = err
		return nil, err
	}
	c.objects[name] = objects
	return objects, nil
}

func (c *fileCache) parse(n *Node, name string) ([]*Node, error) {
	if c.read == nil {
		return nil, n.Pos.Errorf("cannot read %q: the scenario is not in a folder", n.Text)
	}
	if path.IsAbs(name) {
		return nil, n.Pos.Errorf("cannot read %q: give the path from the scenario's folder, so that it works elsewhere too", n.Text)
	}
	data, err := c.read(name)
	if inPath, ok := errors.AsType[*fs.PathError](err); ok {
		err = inPath.Err // the whole path differs between machines
	}
	if err != nil {
		return nil, n.Pos.Errorf("cannot read %q: %w", n.Text, err)
	}
	docs, err := yamldoc.Parse(filepath.Join(filepath.Dir(c.from), filepath.FromSlash(name)), data)
	if err != nil {
		return nil, err
	}
	objects := manifest.Flatten(docs)
	if len(objects) == 0 {
		return nil, n.Pos.Errorf("%q holds no objects", n.Text)
	}
	return objects, nil
}
