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

	lock    sync.Mutex
	objects map[string][]*node
}

// load gives the objects of the file that n names.
func (c *fileCache) load(n *node) ([]*node, error) {
	c.lock.Lock()
	defer c.lock.Unlock()
	name := path.Clean(n.Text)
	if objects, ok := c.objects[name]; ok {
		return objects, nil
	}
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
	if c.objects == nil {
		c.objects = map[string][]*node{}
	}
	c.objects[name] = objects
	return objects, nil
}
