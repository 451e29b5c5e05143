package explore

import (
	"strings"
	"testing"

	"github.com/ctrlsim/ctrlsim/internal/yamldoc"
)

func TestRelocateMovesEachPath(t *testing.T) {
	// @ marks what is added.
	const scenario = `
programs: {a: {dir: "@x"}, b: {image: b@dir}, c: {module: m, dir: "x"}}
timeline: [{apply: [{file: "@f"}, {kustomize: "@k"}, {helm: {chart: "@c"}}, {module: m, file: "f"}, {kind: A, file: "f"}]}]
reactions: [{apply: {file: "@f"}}]
variants: [{programs: {a: {image: a}, b: {dir: "@y"}, c: {dir: "y"}, d: {image: d@dir}}}]
`
	rewrite := func(prefix string, marks ...string) string {
		docs, err := yamldoc.Parse("s.yaml", []byte(strings.NewReplacer(marks...).Replace(scenario)))
		if err != nil {
			t.Fatal(err)
		}
		data, err := encode(standalone(docs[0], 1, prefix))
		if err != nil {
			t.Fatal(err)
		}
		return string(data)
	}
	if got, want := rewrite("../in/", "@dir", "", "@", ""), rewrite("", "@dir", `, dir: "../in"`, "@", "../in/"); got != want {
		t.Errorf("got\n%s\nwant\n%s", got, want)
	}
}
