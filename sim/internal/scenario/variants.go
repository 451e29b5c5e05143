package scenario

import (
	"slices"

	"github.com/ctrlsim/ctrlsim/internal/input"
	"github.com/ctrlsim/ctrlsim/internal/yamldoc"
)

const defaultVariant = "default"

// Variants names the variants, "default" first.
func (f *File) Variants() []string {
	all := []string{defaultVariant}
	for _, v := range items(f.root.Get("variants")) {
		if name := Text(v.Get("name")); name != defaultVariant {
			all = append(all, name)
		}
	}
	return all
}

// variant finds a variant's entry, which the default need not have.
func (f *File) variant(name string) (*Node, error) {
	for _, v := range items(f.root.Get("variants")) {
		if Text(v.Get("name")) == name {
			return v, nil
		}
	}
	if name == defaultVariant {
		return &Node{Kind: yamldoc.Map}, nil
	}
	return nil, input.Pos{File: f.Pos.File}.Errorf("%s", input.Unknown("variant", name, f.Variants()))
}

func checkVariants(root *Node, variantShape *Shape) error {
	list := root.Get("variants")
	if list != nil && list.Kind != yamldoc.List && list.Kind != yamldoc.Null {
		return list.Pos.Errorf("variants: expected a list, found %s", list.Describe())
	}
	taken, declared := map[string]int{}, TextMap(root.Get("params"))
	for _, v := range items(list) {
		if err := variantShape.check(v, "variants", overlay); err != nil {
			return err
		}
		if name := v.Get("name"); name == nil || !name.Scalar() {
			return v.Pos.Errorf("a variant needs the key \"name\"")
		}
		if err := claim(taken, "variant", v.Get("name")); err != nil {
			return err
		}
		if n := v.Get("params"); n != nil && n.Scalar() {
			return n.Pos.Errorf("params: expected a map, found %s", n.Describe())
		}
		for _, e := range entries(v.Get("params")) {
			if _, ok := declared[e.Key.Text]; !ok {
				return e.Key.Pos.Errorf("%s", input.Unknown("param", e.Key.Text, keysOf(root.Get("params"))))
			}
		}
	}
	return nil
}

// merge lays over on base, either of which may be nil. Maps merge key by key,
// a null removes its key, and anything else replaces what was there.
func merge(base, over *Node) (*Node, error) {
	if over == nil {
		return base, nil
	}
	if over.Kind != yamldoc.Map {
		return over, nil
	}
	merged := &Node{Pos: over.Pos, Kind: yamldoc.Map, Entries: slices.Clone(entries(base))}
	index := map[string]int{}
	for i, e := range merged.Entries {
		index[e.Key.Text] = i
	}
	for _, e := range over.Entries {
		i, there := index[e.Key.Text]
		switch {
		case leftOut(e.Value) && !there:
			continue
		case e.Value.Kind == yamldoc.Null && !there:
			return nil, e.Key.Pos.Errorf("null removes a key, but the base has none of this name: %s", input.Unknown("key", e.Key.Text, keysOf(base)))
		case e.Value.Kind == yamldoc.Null:
			merged.Entries[i].Value = nil
			continue
		case !there:
			i, merged.Entries = len(merged.Entries), append(merged.Entries, yamldoc.Entry{Key: e.Key})
		}
		var err error
		if merged.Entries[i].Value, err = merge(merged.Entries[i].Value, e.Value); err != nil {
			return nil, err
		}
	}
	merged.Entries = slices.DeleteFunc(merged.Entries, func(e yamldoc.Entry) bool { return e.Value == nil })
	return merged, nil
}
