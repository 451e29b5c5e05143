package builtin

import (
	"path"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/api/validate/content"
	"k8s.io/apimachinery/pkg/api/validation"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	metavalidation "k8s.io/apimachinery/pkg/apis/meta/v1/validation"
	"k8s.io/apimachinery/pkg/util/intstr"
	utilvalidation "k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"
)

var (
	specPath   = field.NewPath("spec")
	statusPath = field.NewPath("status")
)

// fieldErrors gathers what is wrong with an object. The texts are the real server's,
// because controllers log them and some match on them.
type fieldErrors struct{ field.ErrorList }

func (f *fieldErrors) add(errs ...*field.Error) { f.ErrorList = append(f.ErrorList, errs...) }

// invalid adds one error for each message, so it takes a checker's result as it is.
func (f *fieldErrors) invalid(p *field.Path, value any, messages ...string) {
	for _, message := range messages {
		f.add(field.Invalid(p, value, message))
	}
}

func (f *fieldErrors) invalidIf(wrong bool, p *field.Path, value any, message string) {
	if wrong {
		f.invalid(p, value, message)
	}
}

func (f *fieldErrors) forbidIf(wrong bool, p *field.Path, message string) {
	if wrong {
		f.add(field.Forbidden(p, message))
	}
}

// require returns present, so that further checks can depend on it.
func (f *fieldErrors) require(present bool, p *field.Path, detail ...string) bool {
	if !present {
		f.add(field.Required(p, strings.Join(detail, "")))
	}
	return present
}

func (f *fieldErrors) immutable(p *field.Path, value, old any) {
	f.add(validation.ValidateImmutableField(value, old, p)...)
}

// label checks a name that is required and must be a DNS label.
func (f *fieldErrors) label(p *field.Path, name string) {
	if f.require(name != "", p) {
		f.invalid(p, name, utilvalidation.IsDNS1123Label(name)...)
	}
}

// subdomain checks a name that is required and must be a DNS subdomain.
func (f *fieldErrors) subdomain(p *field.Path, name string) {
	if f.require(name != "", p) {
		f.invalid(p, name, utilvalidation.IsDNS1123Subdomain(name)...)
	}
}

// segment checks a name that is required and must fit into the path of a URL.
func (f *fieldErrors) segment(p *field.Path, name string) {
	if f.require(name != "", p) {
		f.invalid(p, name, content.IsPathSegmentName(name)...)
	}
}

// short says whether a text is within its limit.
func (f *fieldErrors) short(p *field.Path, text string, limit int) bool {
	if len(text) > limit {
		f.add(field.TooLong(p, "", limit))
	}
	return len(text) <= limit
}

// exactlyOne checks the members of a union, each of which is set or not.
func (f *fieldErrors) exactlyOne(p *field.Path, message string, set ...bool) {
	if first := slices.Index(set, true); f.require(first >= 0, p, message) {
		f.invalidIf(slices.Contains(set[first+1:], true), p, field.OmitValueType{}, message)
	}
}

// given checks a text unless it is absent, and optional also unless it is empty.
func (f *fieldErrors) given(p *field.Path, text *string, check func(string) []string) {
	if text != nil {
		f.invalid(p, *text, check(*text)...)
	}
}

func (f *fieldErrors) optional(p *field.Path, text *string, check func(string) []string) {
	if text != nil && *text != "" {
		f.given(p, text, check)
	}
}

// atMost says whether a list is within its limit.
func (f *fieldErrors) atMost(p *field.Path, length, limit int) bool {
	if length > limit {
		f.add(field.TooMany(p, length, limit))
	}
	return length <= limit
}

func (f *fieldErrors) ip(p *field.Path, text string) {
	f.add(utilvalidation.IsValidIPForLegacyField(p, text, false, nil)...)
}

// descending checks a path that must not lead out of its folder.
func (f *fieldErrors) descending(p *field.Path, name string) {
	f.invalidIf(path.IsAbs(name), p, name, "must be a relative path")
	f.noBacksteps(p, name)
}

func (f *fieldErrors) noBacksteps(p *field.Path, name string) {
	f.invalidIf(slices.Contains(strings.Split(name, "/"), ".."), p, name, "must not contain '..'")
}

func (f *fieldErrors) port(p *field.Path, port int32) {
	f.invalid(p, port, utilvalidation.IsValidPortNum(int(port))...)
}

func (f *fieldErrors) portOrName(p *field.Path, port intstr.IntOrString) {
	if port.Type == intstr.Int {
		f.port(p, port.IntVal)
	} else {
		f.invalid(p, port.StrVal, utilvalidation.IsValidPortName(port.StrVal)...)
	}
}

func (f *fieldErrors) labels(p *field.Path, labels map[string]string) {
	for _, key := range sortedKeys(labels) {
		f.add(metavalidation.ValidateLabels(map[string]string{key: labels[key]}, p)...)
	}
}

func (f *fieldErrors) selector(p *field.Path, s *metav1.LabelSelector) {
	if s != nil {
		f.labels(p.Child("matchLabels"), s.MatchLabels)
		rest := &metav1.LabelSelector{MatchExpressions: s.MatchExpressions}
		f.add(metavalidation.ValidateLabelSelector(rest, metavalidation.LabelSelectorValidationOptions{}, p)...)
	}
}

// amount checks a count or a percentage, and returns its number.
func (f *fieldErrors) amount(p *field.Path, v *intstr.IntOrString, atMostAll bool) int {
	if v == nil {
		return 0
	}
	if v.Type == intstr.Int {
		nonNegative(f, p, &v.IntVal)
		return v.IntValue()
	}
	f.invalid(p, v, utilvalidation.IsValidPercent(v.StrVal)...)
	percent, _ := strconv.Atoi(strings.TrimSuffix(v.StrVal, "%"))
	f.invalidIf(atMostAll && percent > 100, p, v, "must not be greater than 100%")
	return percent
}

func nonNegative[T int32 | int64](f *fieldErrors, p *field.Path, value *T) {
	if value != nil {
		f.add(validation.ValidateNonnegativeField(int64(*value), p)...)
	}
}

func between[T int32 | int64](f *fieldErrors, p *field.Path, value *T, least, most T) {
	f.invalidIf(value != nil && (*value < least || *value > most), p, value, utilvalidation.InclusiveRangeError(int(least), int(most)))
}

func positive[T int32 | int64](f *fieldErrors, p *field.Path, value *T) {
	f.invalidIf(value != nil && *value <= 0, p, value, "must be greater than zero")
}

// oneOfIfGiven is oneOf for an optional field.
func oneOfIfGiven[T ~string](f *fieldErrors, p *field.Path, value *T, allowed ...T) {
	if value != nil {
		oneOf(f, p, *value, allowed...)
	}
}

func oneOf[T ~string](f *fieldErrors, p *field.Path, value T, allowed ...T) {
	if !slices.Contains(allowed, value) {
		f.add(field.NotSupported(p, value, allowed))
	}
}

// unique reports a value that seen already has, and adds it.
func unique[T comparable](f *fieldErrors, p *field.Path, seen map[T]bool, value T) {
	if seen[value] {
		f.add(field.Duplicate(p, value))
	}
	seen[value] = true
}
