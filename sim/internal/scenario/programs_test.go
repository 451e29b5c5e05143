package scenario_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/ctrlsim/ctrlsim/internal/input"
	"github.com/ctrlsim/ctrlsim/sim/internal/cluster/certmanager"
	"github.com/ctrlsim/ctrlsim/sim/internal/run"
	. "github.com/ctrlsim/ctrlsim/sim/internal/scenario"
	"github.com/ctrlsim/ctrlsim/sim/internal/timeline"
)

const twoPrograms = "programs: {web: {image: web}, agent: }\n"

func TestPrograms(t *testing.T) {
	const body = `params: {level: 2}
programs:
  web: {package: ./cmd, dir: testdata, image: "web:v1", args: ["-v=${level}", 3], env: {A: b}, tags: fast, ldflags: -s}
  agent:
cluster: {replicas: 0}
timeline:
  - {at: 1m, restart: {program: web}}
  - {at: 1m, fault: {program: web, service: cloud, error: 500}}
measures: {asked: {calls: {program: agent}}}
variants: [{name: v, programs: {agent: null, web: {image: "web:v2"}, extra: {dir: ..}}}]
`
	here, _ := os.Getwd()
	p := mustPlan(t, body, Input{})
	equal(t, "programs", p.Programs, []Program{
		{Pos: input.Pos{File: "s.yaml", Line: 8}, Name: "agent", Package: ".", Dir: here, Env: map[string]string{}},
		{
			Pos: input.Pos{File: "s.yaml", Line: 7}, Name: "web", Package: "./cmd", Dir: filepath.Join(here, "testdata"),
			Tags: []string{"fast"}, LDFlags: "-s", Image: "web:v1", Args: []string{"-v=2", "3"}, Env: map[string]string{"A": "b"},
		},
	})
	equal(t, "uses", []any{p.Cluster.Replicas, actionOf[*timeline.Restart](t, p, 0, 0).Program, actionOf[timeline.Fault](t, p, 1, 0).String(), p.Measures[0].Calls.Program},
		[]any{0, "web", "error 500 on cloud of web", "agent"})

	v := mustPlan(t, strings.Replace(body, "{program: agent}", "{}", 1), Input{Variant: "v"}).Programs
	equal(t, "variant", []any{len(v), v[0].Dir, v[1].Image, v[1].Package}, []any{2, filepath.Dir(here), "web:v2", "./cmd"})

	elsewhere := filepath.Join(t.TempDir(), "s.yaml")
	files, err := run.Format.Parse(elsewhere, []byte(head+twoPrograms+"variants: [{name: v, programs: {b: {}, web: {}}}]"), nil)
	if err != nil {
		t.Fatal(err)
	}
	equal(t, "names", files[0].Programs(), []string{"agent", "b", "web"})
	if p, err = files[0].Plan(Input{}); err != nil || p.Digest != mustPlan(t, twoPrograms, Input{}).Digest || p.Digest == mustPlan(t, "", Input{}).Digest {
		t.Errorf("the digest must follow the programs, and not their place (error: %v)", err)
	}
}

func TestRefusedPrograms(t *testing.T) {
	for body, want := range map[string]string{
		"programs: {Web: {}}":                                       "lower-case letters",
		"variants: [{name: v, programs: {a/b: }}]":                  "lower-case letters",
		"programs: ${all}":                                          "write each entry out",
		"programs: {a: {imgae: x}}":                                 `did you mean "image"`,
		"programs: {a: {dir: nowhere}}":                             `no folder "nowhere"`,
		"programs: {a: {dir: plan.go}}":                             `no folder "plan.go"`,
		"programs: {a: {dir: /}}":                                   "works elsewhere too",
		"programs: {a: {package: ./...}}":                           "one main package",
		"programs: {a: {package: -race}}":                           "one main package",
		"programs: {a: {image: ''}}":                                "image: expected a name",
		"programs: {a: {image: x}, b: {image: x}}":                  `already belongs to the program "a"`,
		"programs: {a: {env: {A=B: c}}}":                            "cannot be an environment variable",
		"programs: {a: {args: -v}}":                                 "expected a list",
		"programs: {a: {module: a.b/c, dir: ../x}}":                 "leads out of the module",
		"programs: {a: {module: all}}":                              "is a pattern",
		"programs: {a: {module: -x}}":                               "malformed import path",
		"cluster: {replicas: 0}":                                    "without programs",
		atZero("restart: {program: web}"):                           "has no programs",
		twoPrograms + atZero("restart: {}"):                         "one of agent, web",
		twoPrograms + atZero("restart: {program: wbe}"):             `did you mean "web"`,
		twoPrograms + atZero("fault: {program: agnet, error: 500}"): `did you mean "agent"`,
		twoPrograms + "measures: {m: {calls: {program: agnet}}}":    `did you mean "agent"`,
	} {
		file := head + strings.TrimSuffix(body, "\n") + "\n"
		_, err := load(file, Input{})
		wantBad(t, err, fmt.Sprintf("s.yaml:%d: ", strings.Count(file, "\n")), want)
	}
}

func TestFallbackCRDs(t *testing.T) {
	const issuer = "apply: {apiVersion: cert-manager.io/v1, kind: Issuer, metadata: {name: a}}"
	const count = "measures: {m: {count: {kind: Certificate}}}\n"
	own := func(group string) string {
		crd := strings.NewReplacer("Widget", "Certificate", "widget", "certificate", "example.com", group, "\n", "\n      ").Replace(widgetCRD)
		return "timeline:\n  - at: 0s\n    apply:\n      " + crd + "\n"
	}
	in := Input{FallbackCRDs: certmanager.CRDs()}
	for body, want := range map[string]string{
		"": "", atZero(issuer) + count: "Issuer Certificate", own("cert-manager.io") + count: "", own("example.com") + count: "",
	} {
		p := mustPlan(t, twoPrograms+body, in)
		var kinds []string
		for _, crd := range p.FallbackCRDs {
			if k, err := p.Catalog.ByName(crd.Spec.Names.Kind); err == nil {
				kinds = append(kinds, k.Kind)
			}
		}
		equal(t, body, strings.Join(kinds, " "), want)
	}
	_, err := load(head+count, in)
	wantBad(t, err, "s.yaml:5: ", `unknown kind "Certificate"`)
}

func TestWhatMayNeedABuild(t *testing.T) {
	for body, want := range map[string]bool{
		"cluster: {replicas: 2}\n":                               false,
		"variants: [{name: v, programs: {web: {}}}]\n":           true,
		"cluster: {controlPlane: real}\n":                        true,
		"variants: [{name: v, cluster: {controlPlane: real}}]\n": true,
		"params: {c: {controlPlane: real}}\ncluster: \"${c}\"\n": true,
	} {
		files, err := run.Format.Parse("s.yaml", []byte(head+body), nil)
		if err != nil {
			t.Fatal(err)
		}
		equal(t, body, files[0].MayBuild(), want)
	}
}
