package apiserver

import "path"

// URLPath returns Path, or for a request that was not parsed from HTTP the path that it would have had.
func (r *Request) URLPath() string {
	if r.Path != "" {
		return r.Path
	}
	parts := []string{"/apis", r.Resource.Group, r.Resource.Version}
	if r.Resource.Group == "" {
		parts[0] = "/api"
	}
	if r.Namespace != "" {
		parts = append(parts, "namespaces", r.Namespace)
	}
	return path.Join(append(parts, r.Resource.Resource, r.Name, r.Subresource)...)
}
