package apiserver

import (
	"encoding/base64"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	authenticationv1 "k8s.io/api/authentication/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/apiserver/pkg/authentication/serviceaccount"
	"k8s.io/apiserver/pkg/authentication/user"
	"k8s.io/utils/ptr"
)

// authenticator finds who sends a request. It knows the tokens that the server has given out.
type authenticator struct {
	store      *store
	authorizer *authorizer
	tokens     map[string]*token
}

var errUnauthorized = apierrors.NewUnauthorized("Unauthorized")

// authenticate finds who the request counts as: the bearer of its token if it
// has one, else its User, or whom either impersonates.
func (a *authenticator) authenticate(r *Request) (u User, err error) {
	u = r.User
	if text, ok := strings.CutPrefix(r.Header.Get("Authorization"), "Bearer "); ok {
		if u, _, err = a.bearer(text, []string{issuer}); err != nil {
			return u, errUnauthorized
		}
	}
	name, groups := r.Header.Get(authenticationv1.ImpersonateUserHeader), r.Header.Values(authenticationv1.ImpersonateGroupHeader)
	for header := range r.Header {
		if header == authenticationv1.ImpersonateUIDHeader || strings.HasPrefix(header, authenticationv1.ImpersonateUserExtraHeaderPrefix) {
			return u, unmodelled("impersonating a UID or extra fields")
		}
	}
	if name == "" {
		if len(groups) > 0 {
			return u, apierrors.NewInternalError(errors.New("requested groups without impersonating a user"))
		}
		return u, nil
	}
	return a.impersonate(u, name, slices.Clone(groups))
}

func (a *authenticator) impersonate(u User, name string, groups []string) (User, error) {
	may := func(resource, namespace, name string) error {
		return a.authorizer.authorize(u, &Request{Verb: "impersonate", Resource: schema.GroupVersionResource{Resource: resource}, Namespace: namespace, Name: name})
	}
	namespace, account, notAccount := serviceaccount.SplitUsername(name)
	if notAccount != nil {
		if err := may("users", "", name); err != nil {
			return u, err
		}
	} else if err := may("serviceaccounts", namespace, account); err != nil {
		return u, err
	}
	for _, group := range groups {
		if err := may("groups", "", group); err != nil {
			return u, err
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
	return User{Name: name, Groups: groups}, nil
}

func (u User) privileged() bool { return slices.Contains(u.Groups, user.SystemPrivilegedGroup) }

func (u User) identity() user.Info { return &user.DefaultInfo{Name: u.Name, Groups: u.Groups} }

func (u User) info() authenticationv1.UserInfo {
	return authenticationv1.UserInfo{Username: u.Name, Groups: u.Groups}
}

// issuer is the server's name in its tokens, and the audience that it accepts.
const issuer = "https://kubernetes.default.svc.cluster.local"

// token is a ServiceAccount token that the server has given out.
type token struct {
	namespace, account string
	audiences          []string
	expires            time.Time
	// lives lists the objects that the token does not outlive.
	lives []boundObject
}

type boundObject struct {
	resource        schema.GroupResource
	namespace, name string
	uid             types.UID
}

func serveToken(p *pipeline) (*Response, error) {
	obj, err := admitAction(p)
	if err != nil {
		return nil, err
	}
	account := p.storer.stored()
	if account == nil {
		return nil, p.notFound()
	}
	request := obj.(*authenticationv1.TokenRequest)
	spec := &request.Spec
	if len(spec.Audiences) == 0 {
		spec.Audiences = []string{issuer}
	}
	seconds := ptr.Deref(spec.ExpirationSeconds, 3600)
	if path := field.NewPath("spec", "expirationSeconds"); seconds < 600 {
		return nil, invalid(p.body.GroupKind(), "", field.ErrorList{field.Invalid(path, seconds, "may not specify a duration less than 10 minutes")})
	} else if seconds > 1<<32 {
		return nil, invalid(p.body.GroupKind(), "", field.ErrorList{field.Invalid(path, seconds, "may not specify a duration larger than 2^32 seconds")})
	}
	issued := &token{
		namespace: p.Namespace, account: p.Name, audiences: spec.Audiences, expires: now().Add(time.Duration(seconds) * time.Second),
		lives: []boundObject{{serviceAccounts, p.Namespace, p.Name, account.object().GetUID()}},
	}
	if spec.BoundObjectRef != nil {
		bound, err := boundTo(p.store, p.Namespace, spec.BoundObjectRef)
		if err != nil {
			return nil, err
		}
		issued.lives = append(issued.lives, bound)
	}
	text := issued.jwt(p.store.newUID("token"))
	p.server.authenticator.tokens[text] = issued
	request.Name, request.CreationTimestamp, spec.ExpirationSeconds = p.Name, now(), &seconds
	request.Status = authenticationv1.TokenRequestStatus{Token: text, ExpirationTimestamp: metav1.NewTime(issued.expires)}
	return p.respond(http.StatusCreated, newEntry(p.body, request)), nil
}

func boundTo(s *store, namespace string, ref *authenticationv1.BoundObjectReference) (boundObject, error) {
	bound := boundObject{resource: schema.GroupResource{Resource: strings.ToLower(ref.Kind) + "s"}, namespace: namespace, name: ref.Name}
	if ref.Kind == "Node" {
		bound.namespace = ""
	} else if ref.Kind != "Pod" && ref.Kind != "Secret" {
		return bound, apierrors.NewBadRequest(fmt.Sprintf("cannot bind token to object of type %s", schema.FromAPIVersionAndKind(ref.APIVersion, ref.Kind)))
	}
	stored := s.get(bound.resource, bound.namespace, bound.name)
	if stored == nil {
		return bound, apierrors.NewNotFound(bound.resource, bound.name)
	}
	if bound.uid = stored.object().GetUID(); ref.UID != "" && ref.UID != bound.uid {
		return bound, apierrors.NewConflict(schema.GroupResource{Resource: ref.Kind}, ref.Name, fmt.Errorf(
			"the UID in the bound object reference (%s) does not match the UID in record. The object might have been deleted and then recreated", ref.UID))
	}
	return bound, nil
}

// jwt writes the token with the claims that clients read. It is not signed: the
// server knows its tokens by heart.
func (t *token) jwt(id types.UID) string {
	claims := map[string]any{
		"iss": issuer, "sub": serviceaccount.MakeUsername(t.namespace, t.account), "aud": t.audiences, "jti": id,
		"iat": now().Unix(), "nbf": now().Unix(), "exp": t.expires.Unix(),
		"kubernetes.io": map[string]any{"namespace": t.namespace, "serviceaccount": map[string]any{"name": t.account, "uid": t.lives[0].uid}},
	}
	encode := base64.RawURLEncoding.EncodeToString
	return encode([]byte(`{"alg":"RS256","kid":"ctrlsim"}`)) + "." + encode(toJSON(claims)) + "." + encode([]byte(id))
}

// bearer returns whose token this is, and which of the audiences it is for.
func (a *authenticator) bearer(text string, audiences []string) (User, []string, error) {
	t := a.tokens[text]
	if t == nil {
		return User{}, nil, errors.New("invalid bearer token")
	}
	if !time.Now().Before(t.expires) {
		return User{}, nil, errors.New("[invalid bearer token, service account token has expired]")
	}
	for _, bound := range t.lives {
		if e := a.store.get(bound.resource, bound.namespace, bound.name); e == nil || e.object().GetUID() != bound.uid {
			return User{}, nil, errors.New("[invalid bearer token, service account token has been invalidated]")
		}
	}
	shared := slices.DeleteFunc(slices.Clone(audiences), func(audience string) bool { return !slices.Contains(t.audiences, audience) })
	if len(shared) == 0 {
		return User{}, nil, fmt.Errorf("[invalid bearer token, token audiences %q is invalid for the target audiences %q]", t.audiences, audiences)
	}
	return User{
		Name:   serviceaccount.MakeUsername(t.namespace, t.account),
		Groups: append(serviceaccount.MakeGroupNames(t.namespace), user.AllAuthenticated),
	}, shared, nil
}

func (a *authenticator) reviewToken(review *authenticationv1.TokenReview) error {
	if review.Spec.Token == "" {
		return apierrors.NewBadRequest("token is required for TokenReview in authentication")
	}
	audiences := review.Spec.Audiences
	if len(audiences) == 0 {
		audiences = []string{issuer}
	}
	u, shared, err := a.bearer(review.Spec.Token, audiences)
	review.Status = authenticationv1.TokenReviewStatus{Authenticated: err == nil, User: u.info(), Audiences: shared}
	if err != nil {
		review.Status.Error = err.Error()
	}
	return nil
}
