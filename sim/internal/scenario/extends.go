package scenario

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"

	"github.com/ctrlsim/ctrlsim/internal/yamldoc"
)

// extender merges the scenarios of one file over their bases. Nodes keep their
// positions, by which errors name the right file and paths count from it.
type extender struct {
	format *Format
	files  *fileCache
	// bases has each base by its file, and open the files on the way to the one being read.
	bases map[string]*Node
	open  []string
	// inherited counts the values that the scenarios take from their bases.
	inherited int
}

// extend returns a scenario with its base merged in.
func (x *extender) extend(root *Node) (*Node, error) {
	n := root.Get("extends")
	if n == nil || isManifest(root) {
		return root, nil
	}
	if err := aLiteral.check(n, "extends", final); err != nil {
		return nil, err
	}
	if err := x.format.scenario.check(Without(root, "variants"), "a scenario", overlay); err != nil {
		return nil, err
	}
	base, err := x.base(n)
	if err != nil {
		return nil, err
	}
	if x.inherited += weight(base); x.inherited > maxFileRead {
		return nil, tooMuchRead(root)
	}
	merged := &Node{Pos: root.Pos, Kind: yamldoc.Map, Entries: Without(base, keysOf(root)...).Entries}
	for _, e := range Without(root, "extends").Entries {
		switch under := base.Get(e.Key.Text); {
		case under == nil:
		case e.Key.Text == "timeline", e.Key.Text == "reactions":
			e.Value = &Node{Pos: e.Value.Pos, Kind: yamldoc.List, Items: slices.Concat(items(under), items(e.Value))}
		case e.Value.Kind == yamldoc.Null:
			continue
		default:
			if err := checkMergeable(under, e.Value); err != nil {
				return nil, err
			}
			lay := merge
			if e.Key.Text == "params" {
				lay = mergeParams
			}
			if e.Value, err = lay(under, e.Value); err != nil {
				return nil, err
			}
		}
		merged.Entries = append(merged.Entries, e)
	}
	return merged, nil
}

// base returns what is inherited from the file that n names.
func (x *extender) base(n *Node) (*Node, error) {
	if hasExpression(n) {
		return nil, n.Pos.Errorf("extends: ${...} cannot stand here, since the base has params of its own")
	}
	if x.files.read == nil {
		return nil, n.Pos.Errorf("cannot read %q: the scenario is not in a folder", n.Text)
	}
	at, err := x.files.locate(n, nil)
	switch {
	case err != nil:
		return nil, err
	case slices.Contains(x.open, at.shown):
		return nil, n.Pos.Errorf("a file cannot be its own base: %s", strings.Join(append(x.open, at.shown), " extends "))
	case len(x.open) > maxBases:
		return nil, n.Pos.Errorf("bases extend each other deeper than the limit of %d", maxBases)
	case x.bases[at.shown] != nil:
		return x.bases[at.shown], nil
	}
	docs, err := x.files.parse(n, at)
	if err != nil {
		return nil, err
	}
	if len(docs) != 1 || isManifest(docs[0]) {
		return nil, n.Pos.Errorf("extends: %q must hold one scenario, and nothing else", n.Text)
	}
	x.open = append(x.open, at.shown)
	base, err := x.extend(docs[0])
	if x.open = x.open[:len(x.open)-1]; err != nil {
		return nil, err
	}
	x.bases[at.shown] = Without(base, "apiVersion", "kind", "name", "description", "variants")
	return x.bases[at.shown], x.format.checkDocument(base)
}

// checkMergeable refuses a map over a ${...} or under one, since files merge before params are known.
func checkMergeable(base, over *Node) error {
	if base.Kind == yamldoc.Map && hasExpression(over) || hasExpression(base) && over.Kind == yamldoc.Map {
		return over.Pos.Errorf("a map and a ${...} cannot be merged, and the base has the other at %s; write both out, or change the param", base.Pos)
	}
	for _, e := range over.Entries {
		if err := checkMergeable(cmp.Or(base.Get(e.Key.Text), &Node{}), e.Value); err != nil {
			return err
		}
	}
	return nil
}

func (f *Format) newExtender(file string, files Files) *extender {
	return &extender{format: f, files: &fileCache{read: files, from: file}, bases: map[string]*Node{}, open: []string{filepath.Clean(file)}}
}
