package apiserver

import (
	"errors"
	"fmt"
	"path"
	"strings"

	authenticationv1 "k8s.io/api/authentication/v1"
	authorizationv1 "k8s.io/api/authorization/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apiserver/pkg/authorization/authorizer"
)

func (s *Server) authorize(u User, r *Request) error {
	if ok, reason := s.allows(u, r); !ok {
		return forbidden(u, r, reason)
	}
	return nil
}

func (s *Server) allows(u User, r *Request) (ok bool, reason string) {
	if s.options.Deny != nil && s.options.Deny(u, r) {
		return false, ""
	}
	// Every cluster lets anyone ask about themselves.
	group := r.Resource.Group
	if u.privileged() || (group == authorizationv1.GroupName || group == authenticationv1.GroupName) && r.Verb == "create" && strings.HasPrefix(r.Resource.Resource, "selfsubject") {
		return true, ""
	}
	return s.authorizer.Allows(authorizer.AttributesRecord{
		User: u.identity(), Verb: r.Verb, ResourceRequest: r.Resource.Resource != "", Path: r.Path,
		APIGroup: group, APIVersion: r.Resource.Version, Resource: r.Resource.Resource, Subresource: r.Subresource,
		Namespace: r.scope(), Name: r.authorizedName(),
	})
}

// scope is the namespace whose bindings count. A Namespace lies in itself.
func (r *Request) scope() string {
	if r.Resource.GroupResource() == namespaces && r.Verb != "list" && r.Verb != "watch" {
		return r.authorizedName()
	}
	return r.Namespace
}

// authorizedName is the name that a role may be limited to. A POST has none,
// even if its sender has filled in the name of its body.
func (r *Request) authorizedName() string {
	if r.Verb == "create" && r.Subresource == "" && !strings.HasSuffix(r.Path, "/"+r.Name) && r.Path != "" {
		return ""
	}
	return r.Name
}

func forbidden(u User, r *Request, reason string) error {
	text := fmt.Sprintf("User %q cannot %s resource %q in API group %q", u.Name, r.Verb, path.Join(r.Resource.Resource, r.Subresource), r.Resource.Group)
	if scope := r.scope(); scope != "" {
		text += fmt.Sprintf(" in the namespace %q", scope)
	} else {
		text += " at the cluster scope"
	}
	if reason != "" {
		text += ": " + reason
	}
	return apierrors.NewForbidden(r.Resource.GroupResource(), r.authorizedName(), errors.New(text))
}
