package builtin

import (
	"encoding/json"
	"strings"
	"sync"

	"github.com/google/cel-go/cel"
	"github.com/google/cel-go/ext"
	resourcev1 "k8s.io/api/resource/v1"
	"k8s.io/apimachinery/pkg/api/validate/content"
	"k8s.io/apimachinery/pkg/runtime"
	utilvalidation "k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/apimachinery/pkg/util/version"
	apiservercel "k8s.io/apiserver/pkg/cel"
	"k8s.io/apiserver/pkg/cel/environment"

	"github.com/ctrlsim/ctrlsim/sim/internal/cluster/apiserver/policy"
)

func validateDeviceClass(f *fieldErrors, class, _ *resourcev1.DeviceClass) {
	validateDeviceSelectors(f, specPath.Child("selectors"), class.Spec.Selectors)
	f.atMost(specPath.Child("config"), len(class.Spec.Config), resourcev1.DeviceConfigMaxSize)
	for i, config := range class.Spec.Config {
		validateDeviceConfig(f, specPath.Child("config").Index(i), config.DeviceConfiguration)
	}
}

// selectorEnvironment is that of admission, with the variable `device`.
var selectorEnvironment = sync.OnceValues(func() (*cel.Env, error) {
	byDomain := func(value *apiservercel.DeclType) *apiservercel.DeclType {
		const most = resourcev1.ResourceSliceMaxAttributesAndCapacitiesPerDevice
		return apiservercel.NewMapType(apiservercel.StringType, apiservercel.NewMapType(apiservercel.StringType, value, most), most)
	}
	members := map[string]*apiservercel.DeclField{}
	for name, t := range map[string]*apiservercel.DeclType{"driver": apiservercel.StringType, "attributes": byDomain(apiservercel.AnyType), "capacity": byDomain(apiservercel.QuantityDeclType)} {
		members[name] = apiservercel.NewDeclField(name, t, true, nil, nil)
	}
	device := apiservercel.NewObjectType("kubernetes.DRADevice", members)
	extended, err := policy.Environment().Extend(environment.VersionedOptions{
		IntroducedVersion: version.MajorMinor(1, 0), DeclTypes: []*apiservercel.DeclType{device},
		EnvOptions: []cel.EnvOption{ext.Bindings(ext.BindingsVersion(0)), cel.Variable("device", device.CelType())},
	})
	if err != nil {
		return nil, err
	}
	return extended.Env(environment.StoredExpressions)
})

func validateDeviceSelectors(f *fieldErrors, p *field.Path, selectors []resourcev1.DeviceSelector) {
	f.atMost(p, len(selectors), resourcev1.DeviceSelectorsMaxSize)
	for i, selector := range selectors {
		at := p.Index(i).Child("cel", "expression")
		if !f.require(selector.CEL != nil, p.Index(i).Child("cel")) || !f.short(at, selector.CEL.Expression, resourcev1.CELSelectorExpressionMaxLength) {
			continue
		}
		if env, err := selectorEnvironment(); err != nil {
			f.add(field.InternalError(at, err))
		} else if compiled, issues := env.Compile(selector.CEL.Expression); issues != nil {
			f.invalid(at, selector.CEL.Expression, "compilation failed: "+issues.String())
		} else if result := compiled.OutputType(); result != cel.BoolType && result != cel.AnyType {
			f.invalid(at, selector.CEL.Expression, "must evaluate to bool or the unknown type, not "+result.String())
		}
	}
}

func validateDeviceConfig(f *fieldErrors, p *field.Path, config resourcev1.DeviceConfiguration) {
	if p = p.Child("opaque"); f.require(config.Opaque != nil, p) {
		validateDriverName(f, p.Child("driver"), config.Opaque.Driver)
		validateOpaque(f, p.Child("parameters"), config.Opaque.Parameters)
	}
}

func validateOpaque(f *fieldErrors, p *field.Path, value runtime.RawExtension) {
	if f.require(len(value.Raw) > 0, p) && f.short(p, string(value.Raw), resourcev1.OpaqueParametersMaxLength) {
		f.invalidIf(json.Unmarshal(value.Raw, &map[string]json.RawMessage{}) != nil, p, "<value omitted>", "must be a valid JSON object")
	}
}

// validateDriverName is for CSI drivers and those of devices.
func validateDriverName(f *fieldErrors, p *field.Path, name string) {
	f.require(name != "", p)
	f.short(p, name, resourcev1.DriverNameMaxLength)
	f.invalid(p, name, utilvalidation.IsDNS1123Subdomain(strings.ToLower(name))...)
}

func validatePoolName(f *fieldErrors, p *field.Path, name string) {
	if f.require(name != "", p) {
		f.short(p, name, resourcev1.PoolNameMaxLength)
		for part := range strings.SplitSeq(name, "/") {
			f.invalid(p, part, utilvalidation.IsDNS1123Subdomain(part)...)
		}
	}
}

// validateAttributeName checks a C identifier, which may follow a domain.
func validateAttributeName(f *fieldErrors, p *field.Path, name string) {
	if strings.Count(name, "/") > 1 {
		return // a real server lets it pass
	}
	if domain, rest, qualified := strings.Cut(name, "/"); qualified {
		validateDriverName(f, p, domain)
		name = rest
	}
	if f.require(name != "", p) {
		f.short(p, name, resourcev1.DeviceMaxIDLength)
		f.invalid(p, name, content.IsCIdentifier(name)...)
	}
}

var resourceSliceFields = []selectableField{{key: "spec.nodeName"}, {key: "spec.driver"}}

func validateResourceSlice(f *fieldErrors, slice, old *resourcev1.ResourceSlice) {
	spec, pool := &slice.Spec, specPath.Child("pool")
	validateDriverName(f, specPath.Child("driver"), spec.Driver)
	validatePoolName(f, pool.Child("name"), spec.Pool.Name)
	positive(f, pool.Child("resourceSliceCount"), &spec.Pool.ResourceSliceCount)
	nonNegative(f, pool.Child("generation"), &spec.Pool.Generation)
	f.given(specPath.Child("nodeName"), spec.NodeName, utilvalidation.IsDNS1123Subdomain)
	f.invalidIf(spec.AllNodes != nil && !*spec.AllNodes, specPath.Child("allNodes"), false, "must be either unset or set to true")
	if s := spec.NodeSelector; s != nil {
		validateNodeSelector(f, specPath.Child("nodeSelector"), s)
		f.invalidIf(len(s.NodeSelectorTerms) != 1, specPath.Child("nodeSelector", "nodeSelectorTerms"), s.NodeSelectorTerms, "must have exactly one node selector term")
	}
	f.exactlyOne(specPath, "exactly one of `nodeName`, `nodeSelector`, `allNodes`, `perDeviceNodeSelection` is required",
		spec.NodeName != nil, spec.NodeSelector != nil, spec.AllNodes != nil && *spec.AllNodes)
	f.atMost(specPath.Child("devices"), len(spec.Devices), resourcev1.ResourceSliceMaxDevices)
	names := map[string]bool{}
	for i, device := range spec.Devices {
		validateDevice(f, specPath.Child("devices").Index(i), device)
		unique(f, specPath.Child("devices").Index(i).Child("name"), names, device.Name)
	}
	if old != nil {
		f.immutable(pool.Child("name"), spec.Pool.Name, old.Spec.Pool.Name)
		f.immutable(specPath.Child("driver"), spec.Driver, old.Spec.Driver)
		f.immutable(specPath.Child("nodeName"), spec.NodeName, old.Spec.NodeName)
	}
}

func validateDevice(f *fieldErrors, p *field.Path, device resourcev1.Device) {
	f.given(p.Child("name"), &device.Name, utilvalidation.IsDNS1123Label)
	total := len(device.Attributes) + len(device.Capacity)
	f.invalidIf(total > resourcev1.ResourceSliceMaxAttributesAndCapacitiesPerDevice, p, total, "the total number of attributes and capacities must not exceed 32")
	for _, name := range sortedKeys(device.Capacity) {
		validateAttributeName(f, p.Child("capacity").Key(string(name)), string(name))
	}
	for _, name := range sortedKeys(device.Attributes) {
		at, value := p.Child("attributes").Key(string(name)), device.Attributes[name]
		validateAttributeName(f, at, string(name))
		f.exactlyOne(at, "exactly one value must be specified", value.IntValue != nil, value.BoolValue != nil, value.StringValue != nil, value.VersionValue != nil)
		if text := value.StringValue; text != nil {
			f.short(at.Child("string"), *text, resourcev1.DeviceAttributeMaxValueLength)
		}
		if text := value.VersionValue; text != nil {
			_, err := version.ParseSemantic(*text)
			f.invalidIf(err != nil || strings.TrimLeft(strings.TrimSpace(*text), "v") != *text, at.Child("version"), *text, "must be a string compatible with semver.org spec 2.0.0")
			f.short(at.Child("version"), *text, resourcev1.DeviceAttributeMaxValueLength)
		}
	}
}
