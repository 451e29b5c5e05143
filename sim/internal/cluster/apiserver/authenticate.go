package apiserver

import (
	"errors"
	"slices"
	"strings"

	authenticationv1 "k8s.io/api/authentication/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apiserver/pkg/authentication/serviceaccount"
	"k8s.io/apiserver/pkg/authentication/user"
)

var errUnauthorized = apierrors.NewUnauthorized("Unauthorized")

// authenticate finds who the request counts as: the bearer of its token if it
// has one, else its User, or whom either impersonates.
func (c *call) authenticate() (err error) {
	c.user = c.User
	if text, ok := strings.CutPrefix(c.Header.Get("Authorization"), "Bearer "); ok {
		if c.user, _, err = c.bearer(text, []string{issuer}); err != nil {
			return errUnauthorized
		}
	}
	name, groups := c.Header.Get(authenticationv1.ImpersonateUserHeader), c.Header.Values(authenticationv1.ImpersonateGroupHeader)
	for header := range c.Header {
		if header == authenticationv1.ImpersonateUIDHeader || strings.HasPrefix(header, authenticationv1.ImpersonateUserExtraHeaderPrefix) {
			return unmodelled("impersonating a UID or extra fields")
		}
	}
	if name == "" {
		if len(groups) > 0 {
			return apierrors.NewInternalError(errors.New("requested groups without impersonating a user"))
		}
		return nil
	}
	return c.impersonate(name, slices.Clone(groups))
}

func (c *call) impersonate(name string, groups []string) error {
	may := func(resource, namespace, name string) error {
		return c.authorize(c.user, &Request{Verb: "impersonate", Resource: schema.GroupVersionResource{Resource: resource}, Namespace: namespace, Name: name})
	}
	namespace, account, notAccount := serviceaccount.SplitUsername(name)
	if notAccount != nil {
		if err := may("users", "", name); err != nil {
			return err
		}
	} else if err := may("serviceaccounts", namespace, account); err != nil {
		return err
	}
	for _, group := range groups {
		if err := may("groups", "", group); err != nil {
			return err
		}
	}
	if notAccount == nil && len(groups) == 0 {
		groups = serviceaccount.MakeGroupNames(namespace)
	}
	implied := user.AllAuthenticated
	if name == user.Anonymous {
		implied = user.AllUnauthenticated
	}
	if !slices.Contains(groups, implied) && !slices.Contains(groups, user.AllUnauthenticated) {
		groups = append(groups, implied)
	}
	c.user = User{Name: name, Groups: groups}
	return nil
}

func (u User) privileged() bool { return slices.Contains(u.Groups, user.SystemPrivilegedGroup) }

func (u User) identity() user.Info { return &user.DefaultInfo{Name: u.Name, Groups: u.Groups} }

func (u User) info() authenticationv1.UserInfo {
	return authenticationv1.UserInfo{Username: u.Name, Groups: u.Groups}
}
