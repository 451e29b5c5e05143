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

func (c *call) issueToken() (*Response, error) {
	obj, err := c.order()
	if err != nil {
		return nil, err
	}
	account := c.stored()
	if account == nil {
		return nil, c.notFound()
	}
	request := obj.(*authenticationv1.TokenRequest)
	spec := &request.Spec
	if len(spec.Audiences) == 0 {
		spec.Audiences = []string{issuer}
	}
	seconds := ptr.Deref(spec.ExpirationSeconds, 3600)
	if path := field.NewPath("spec", "expirationSeconds"); seconds < 600 {
		return nil, invalid(c.body.GroupKind(), "", field.ErrorList{field.Invalid(path, seconds, "may not specify a duration less than 10 minutes")})
	} else if seconds > 1<<32 {
		return nil, invalid(c.body.GroupKind(), "", field.ErrorList{field.Invalid(path, seconds, "may not specify a duration larger than 2^32 seconds")})
	}
	issued := &token{
		namespace: c.Namespace, account: c.Name, audiences: spec.Audiences, expires: now().Add(time.Duration(seconds) * time.Second),
		lives: []boundObject{{serviceAccounts, c.Namespace, c.Name, account.object().GetUID()}},
	}
	if spec.BoundObjectRef != nil {
		bound, err := c.boundTo(spec.BoundObjectRef)
		if err != nil {
			return nil, err
		}
		issued.lives = append(issued.lives, bound)
	}
	text := issued.jwt(c.newUID("token"))
	c.tokens[text] = issued
	request.Name, request.CreationTimestamp, spec.ExpirationSeconds = c.Name, now(), &seconds
	request.Status = authenticationv1.TokenRequestStatus{Token: text, ExpirationTimestamp: metav1.NewTime(issued.expires)}
	return c.respond(http.StatusCreated, newEntry(c.body, request)), nil
}

func (c *call) boundTo(ref *authenticationv1.BoundObjectReference) (boundObject, error) {
	bound := boundObject{resource: schema.GroupResource{Resource: strings.ToLower(ref.Kind) + "s"}, namespace: c.Namespace, name: ref.Name}
	if ref.Kind == "Node" {
		bound.namespace = ""
	} else if ref.Kind != "Pod" && ref.Kind != "Secret" {
		return bound, apierrors.NewBadRequest(fmt.Sprintf("cannot bind token to object of type %s", schema.FromAPIVersionAndKind(ref.APIVersion, ref.Kind)))
	}
	stored := c.collections[bound.resource].get(bound.namespace, bound.name)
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
func (s *Server) bearer(text string, audiences []string) (User, []string, error) {
	t := s.tokens[text]
	if t == nil {
		return User{}, nil, errors.New("invalid bearer token")
	}
	if !time.Now().Before(t.expires) {
		return User{}, nil, errors.New("[invalid bearer token, service account token has expired]")
	}
	for _, bound := range t.lives {
		if e := s.collections[bound.resource].get(bound.namespace, bound.name); e == nil || e.object().GetUID() != bound.uid {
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

func (c *call) reviewToken(review *authenticationv1.TokenReview) error {
	if review.Spec.Token == "" {
		return apierrors.NewBadRequest("token is required for TokenReview in authentication")
	}
	audiences := review.Spec.Audiences
	if len(audiences) == 0 {
		audiences = []string{issuer}
	}
	u, shared, err := c.bearer(review.Spec.Token, audiences)
	review.Status = authenticationv1.TokenReviewStatus{Authenticated: err == nil, User: u.info(), Audiences: shared}
	if err != nil {
		review.Status.Error = err.Error()
	}
	return nil
}
