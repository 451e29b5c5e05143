package explore

import (
	"path"
	"strings"

	"github.com/ctrlsim/ctrlsim/internal/yamldoc"
)

// relocate puts a folder before each path in a scenario, for a copy that lies elsewhere.
func relocate(root *yamldoc.Node, folderOf func(*yamldoc.Node) string) *yamldoc.Node {
	move := func(n *yamldoc.Node) *yamldoc.Node {
		folder := path.Clean(folderOf(n))
		if folder == "." || !n.Scalar() || path.IsAbs(n.Text) {
			return n
		}
		return text(strings.ReplaceAll(folder, "${", "$${") + "/" + n.Text)
	}
	source := func(n *yamldoc.Node) *yamldoc.Node {
		if n.Get("kind") != nil || n.Get("module") != nil {
			return n
		}
		return edit(edit(edit(n, move, "file"), move, "kustomize"), move, "helm", "chart")
	}
	step := func(n *yamldoc.Node) *yamldoc.Node { return edit(n, each(source), "apply") }
	// A variant's program has the default folder only if the scenario does not have that program.
	programs := func(inherited *yamldoc.Node) editor {
		return func(n *yamldoc.Node) *yamldoc.Node {
			for _, e := range n.Entries {
				base := inherited.Get(e.Key.Text)
				switch program := e.Value; {
				case program.Scalar(), program.Get("module") != nil, base.Get("module") != nil:
				case program.Get("dir") != nil && program.Get("dir").Scalar():
					n = with(n, e.Key.Text, edit(program, move, "dir"))
				case (base == nil || program.Get("dir") != nil) && path.Clean(folderOf(e.Key)) != ".":
					n = with(n, e.Key.Text, with(program, "dir", literal(path.Clean(folderOf(e.Key)))))
				}
			}
			return n
		}
	}
	variant := func(n *yamldoc.Node) *yamldoc.Node { return edit(n, programs(root.Get("programs")), "programs") }
	return edit(edit(edit(edit(root, each(step), "timeline"), each(step), "reactions"), each(variant), "variants"), programs(nil), "programs")
}

type editor = func(*yamldoc.Node) *yamldoc.Node

// edit changes the value under some keys, if there is one. The copy keeps its place in the file.
func edit(n *yamldoc.Node, apply editor, keys ...string) *yamldoc.Node {
	if len(keys) == 0 {
		return apply(n)
	}
	if n.Get(keys[0]) == nil {
		return n
	}
	edited := with(n, keys[0], edit(n.Get(keys[0]), apply, keys[1:]...))
	edited.Pos = n.Pos
	return edited
}

// each changes the items of a list, or the one value that stands for a list.
func each(apply editor) editor {
	return func(n *yamldoc.Node) *yamldoc.Node {
		if n.Kind != yamldoc.List {
			return apply(n)
		}
		changed := list()
		for _, item := range n.Items {
			changed.Items = append(changed.Items, apply(item))
		}
		return changed
	}
}
