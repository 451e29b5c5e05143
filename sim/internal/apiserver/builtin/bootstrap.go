package builtin

// Bootstrap returns what a new cluster holds, in the order in which to create it.
func Bootstrap() []map[string]any {
	var objects []map[string]any
	for _, name := range []string{"default", "kube-node-lease", "kube-public", "kube-system"} {
		objects = append(objects, map[string]any{"apiVersion": "v1", "kind": "Namespace", "metadata": map[string]any{"name": name}})
	}
	return objects
}
