package scaffold

import (
	"errors"
	"maps"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"

	"github.com/ctrlsim/ctrlsim/internal/golden"
	"github.com/ctrlsim/ctrlsim/internal/input"
	"github.com/ctrlsim/ctrlsim/internal/runopts"
	"github.com/ctrlsim/ctrlsim/internal/yamldoc"
	"github.com/ctrlsim/ctrlsim/sim"
)

// tree is a project's files. An empty file is left out.
type tree map[string]string

func archive(t *testing.T, name string) tree {
	parsed, err := txtar.ParseFile(filepath.Join("testdata", name+".txtar"))
	if err != nil {
		t.Fatal(err)
	}
	files := tree{}
	for _, f := range parsed.Files {
		files[f.Name] = string(f.Data)
	}
	return files
}

func (files tree) with(more tree) tree {
	files = maps.Clone(files)
	maps.Copy(files, more)
	return files
}

// initIn runs init on the files, and gives all that it says and writes. What it writes must load.
func initIn(t *testing.T, files tree, options Options) string {
	dir := t.TempDir()
	for name, text := range files {
		if text == "" {
			continue
		}
		if err := create(filepath.Join(dir, name), []byte(text)); err != nil {
			t.Fatal(err)
		}
	}
	s, err := For(t.Context(), dir, options)
	if errors.Is(err, input.ErrBad) {
		return "error: " + err.Error()
	} else if err != nil {
		t.Fatal(err)
	}
	all := strings.Join(append(s.Found, s.Notes...), "\n") + "\n"
	for _, f := range s.Files {
		all += "-- " + f.Path + " --\n" + string(f.Data)
	}
	if err := s.Write(dir); err != nil {
		t.Fatal(err)
	}
	scenarios, err := sim.LoadAll(filepath.Join(dir, Folder))
	for _, scenario := range scenarios {
		for _, variant := range scenario.Variants() {
			onlyRead := func(o *runopts.Options) { o.Applied = new([]*yamldoc.Node) }
			err = errors.Join(err, sim.Validate(sim.System{}, scenario, sim.WithVariant(variant), onlyRead))
		}
	}
	if err != nil {
		t.Errorf("%v in\n%s", err, all)
	}
	return all
}

const (
	controllerFile = "internal/controller/guestbook_controller.go"
	sampleFile     = "config/samples/webapp_v1_guestbook.yaml"
	clientMain     = "package main\nimport _ \"k8s.io/client-go/rest\"\n"
)

func reconciling(body string) tree {
	return tree{controllerFile: "package controller\nfunc (r *GuestbookReconciler) Reconcile(ctx C, req R) (ctrl.Result, error) {\n" + body + "\n}\n"}
}

func TestGoldenProjects(t *testing.T) {
	guestbook := archive(t, "guestbook")
	const empty = "apiVersion: webapp.example.com/v1\nkind: Guestbook\nmetadata: {name: sample}\nspec:\n  # Nothing yet.\n"
	for name, files := range map[string]tree{
		"guestbook": guestbook,
		"fresh": guestbook.with(reconciling("_ = logf.FromContext(ctx)\nreturn ctrl.Result{}, nil")).
			with(tree{sampleFile: empty, "config/samples/again.yaml": empty, "config/samples/kustomization.yaml": ""}),
		"chart": archive(t, "chart"),
		"plain": archive(t, "plain"),
	} {
		t.Run(name, func(t *testing.T) {
			got := initIn(t, files, Options{})
			golden.File(t, filepath.Join("testdata", name+".golden"), got)
			saved := tree{}
			for name, text := range files {
				if saved[name] = strings.ReplaceAll(text, "\n", "\r\n"); text != "" && !strings.Contains(name, "templates") {
					saved[name] = "\ufeff" + saved[name]
				}
			}
			if again := initIn(t, saved, Options{}); again != got {
				t.Errorf("with CRLF and byte-order marks:\n%s", again)
			}
		})
	}
}

func TestChoices(t *testing.T) {
	guestbook, chart, plain := archive(t, "guestbook"), archive(t, "chart"), archive(t, "plain")
	twoMains := plain.with(tree{"main.go": "", "cmd/a/main.go": clientMain, "cmd/b/main.go": clientMain})
	twoImages := plain.with(tree{"deploy/operator.yaml": strings.Replace(plain["deploy/operator.yaml"], "example.com/kiln:v3\"}", "example.com/x:v3\"}, {name: proxy, image: example.com/b}", 1)})
	for _, c := range []struct {
		name    string
		files   tree
		options Options
		want    string
	}{
		{"two mains", twoMains, Options{}, "error: cannot tell which main package is the operator; give one of these with --package:\n  ./cmd/a\n  ./cmd/b"},
		{"a given main", twoMains, Options{Package: "cmd/b/"}, "package: ./cmd/b\n"},
		{"an import path", twoMains, Options{Package: "example.com/kiln/v3/cmd/b"}, "package: ./cmd/b\n"},
		{"a wrong main", twoMains, Options{Package: "cmd/c"}, "error: --package cmd/c is not a main package of this module, which has: ./cmd/a, ./cmd/b"},
		{"no main", plain.with(tree{"main.go": "", "hack/gen/main.go": ""}), Options{}, "error: this module has no main package"},
		{"an ignored main", twoMains.with(tree{"cmd/a/main.go": "//go:build ignore\n\n" + clientMain}), Options{}, "package: ./cmd/b\n"},
		{"another module's main", twoMains.with(tree{"cmd/a/go.mod": "module a\n"}), Options{}, "package: ./cmd/b\n"},
		{"a Dockerfile", twoMains.with(tree{"Dockerfile": "ARG WHAT=b\n# go build ./cmd/a\nRUN go build \\\n -tags=x,z -ldflags \"-X main.v=1\" -o cmd/a ./cmd/$WHAT && ls ./cmd/a\n"}), Options{},
			"package: ./cmd/b\n    dir: ../..\n    image: example.com/kiln\n    tags: [x, z]\n    ldflags: \"-X main.v=1\"\n"},
		{"a Makefile", twoMains.with(tree{"Makefile": "MAIN := cmd/a/main.go\nall:\n\t$(GO) build -o bin/a $(MAIN)\n\tgo install other.org/tool@v1\n"}), Options{}, "./cmd/a (from Makefile)"},
		{"computed flags", twoMains.with(tree{"Makefile": "all:\n\tgo build -ldflags \"-X v=$(shell git describe)\" ./cmd/a\n"}), Options{}, "Makefile computes its -ldflags"},
		{"a Makefile of both", twoMains.with(tree{"Makefile": "all:\n\tgo build ./cmd/a\n\tgo build ./cmd/b\n"}), Options{}, "error: cannot tell which main"},
		{"ko", twoMains.with(tree{".ko.yaml": "builds: [{id: b, main: ./cmd/b}]\n"}), Options{}, "./cmd/b (from .ko.yaml)"},
		{"PROJECT", twoMains.with(tree{"PROJECT": "version: '3'\n", "cmd/main.go": clientMain}), Options{}, "./cmd (from PROJECT)"},

		{"two installs", chart.with(tree{"deploy/operator.yaml": plain["deploy/operator.yaml"]}), Options{}, "error: cannot tell what installs the operator; give one of these with --install:\n  charts/kiln\n  deploy"},
		{"alternatives in a folder", plain.with(tree{"deploy/ha.yaml": plain["deploy/operator.yaml"]}), Options{}, "--install:\n  deploy/ha.yaml\n  deploy/operator.yaml"},
		{"a given install", guestbook, Options{Install: "config/manager/kustomization.yaml"}, "kustomize: ../../config/manager\n"},
		{"a wrong install", plain, Options{Install: "nowhere"}, "error: the install in nowhere: no such file or folder"},
		{"a broken install", guestbook.with(tree{"config/rbac/role.yaml": ""}), Options{}, "role.yaml"},
		{"an overlay", guestbook.with(tree{"config/default/kustomization.yaml": "", "config/prod/kustomization.yaml": guestbook["config/default/kustomization.yaml"]}), Options{}, "kustomize: ../../config/prod\n"},
		{"no install", plain.with(tree{"deploy/operator.yaml": ""}), Options{}, "    dir: ../..\n\ntimeline:\n  - at: 0s\n    apply:\n      - file: ../../deploy/crd.yaml\n"},

		{"two images", twoImages, Options{}, "error: cannot tell which image is built from .; give one of these with --image:\n  example.com/b\n  example.com/x"},
		{"a given image", twoImages, Options{Image: "example.com/x:v3"}, "image: \"example.com/x:v3\"\n"},
		{"a wrong image", twoImages, Options{Image: "y"}, "error: no container of the install has --image y; it has: example.com/b, example.com/x"},
		{"IMG", twoImages.with(tree{"Makefile": "IMG ?= example.com/x:dev\n"}), Options{}, "example.com/x (a guess: it is the Makefile's IMG"},

		{"a version that is not served", guestbook.with(tree{sampleFile: strings.Replace(guestbook[sampleFile], "/v1", "/v0", 1)}), Options{}, "does not serve Guestbook in webapp.example.com/v0"},
		{"a broken sample", guestbook.with(tree{sampleFile: "a: [\n"}), Options{}, sampleFile + " is left out: "},
		{"an expression in a copy", guestbook.with(tree{sampleFile: "{apiVersion: webapp.example.com/v1, kind: Guestbook, metadata: {name: a, annotations: {a: '${b}'}}, spec: null}"}), Options{}, "a: $${b}\n"},
	} {
		t.Run(c.name, func(t *testing.T) {
			if got := initIn(t, c.files, c.options); !strings.Contains(got, c.want) {
				t.Errorf("lacks %q:\n%s", c.want, got)
			}
		})
	}
}

func TestOnlyTheEmptyStubIsExpectedToDoNothing(t *testing.T) {
	for body, stub := range map[string]bool{
		"return ctrl.Result{}, nil":                               true,
		"_ = log.FromContext(ctx)\nreturn ctrl.Result{}, nil":     true,
		"_ = r.Create(ctx, page)\nreturn ctrl.Result{}, nil":      false,
		"r.Get(ctx, req.Key, &book)\nreturn ctrl.Result{}, nil":   false,
		"return ctrl.Result{}, r.work(ctx)":                       false,
		"return r.work(ctx)":                                      false,
		"return ctrl.Result{RequeueAfter: r.work(ctx, req)}, nil": false,
	} {
		got := initIn(t, archive(t, "guestbook").with(reconciling(body)), Options{})
		if strings.Contains(got, "fails: [guestbook-is-worked-on]") != stub || !strings.Contains(got, "guestbook-is-worked-on: |") {
			t.Errorf("%q, which is a stub: %t, gives\n%s", body, stub, got)
		}
	}
}
