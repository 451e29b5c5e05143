package scenario_test

import (
	"errors"
	"os"
	"strings"
	"testing"
	"unicode/utf16"

	"github.com/ctrlsim/ctrlsim/internal/input"
	"github.com/ctrlsim/ctrlsim/internal/yamldoc"
	"github.com/ctrlsim/ctrlsim/sim/internal/run"
	. "github.com/ctrlsim/ctrlsim/sim/internal/scenario"
)

func everyKey(t testing.TB) string {
	data, err := os.ReadFile("testdata/every-key.yaml")
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func TestFileAsPeopleSaveIt(t *testing.T) {
	clean := everyKey(t)
	crlf := strings.ReplaceAll(clean, "\n", "\r\n")
	var little, big []byte
	for _, unit := range utf16.Encode([]rune("\ufeff" + crlf)) {
		little, big = append(little, byte(unit), byte(unit>>8)), append(big, byte(unit>>8), byte(unit))
	}
	want, err := load(clean, Input{})
	if err != nil {
		t.Fatal(err)
	}
	for name, file := range map[string]string{
		"CRLF": crlf, "byte-order mark": "\ufeff" + clean, "UTF-16LE": string(little), "UTF-16BE": string(big),
		"no last newline": strings.TrimSpace(clean), "empty documents after": clean + "---\n---\n# конец\n...\n",
	} {
		got, err := load(file, Input{})
		if err != nil {
			t.Errorf("%s: %v", name, err)
			continue
		}
		equal(t, name, []any{got.Digest, got.Description, got.Measures[0].Pos}, []any{want.Digest, want.Description, want.Measures[0].Pos})
	}
}

// sections gives each part of the file that has every key as a scenario of its own.
func sections(t testing.TB) []string {
	var all []string
	for _, section := range strings.Split(everyKey(t), "\n\n")[1:] {
		all = append(all, head+"params: {n: 2, wait: 1m}\n"+section)
	}
	return all
}

func FuzzLoad(f *testing.F) {
	for _, file := range append(sections(f), everyKey(f)) {
		f.Add(file)
	}
	f.Fuzz(func(t *testing.T, file string) {
		files, err := run.Format.Parse("s.yaml", []byte(file), readBeside)
		if err != nil && !errors.Is(err, input.ErrBad) {
			t.Fatal(err)
		}
		for _, f := range files {
			plansOrRefuses(t, f)
		}
	})
}

// TestAnyValueAnywhere puts values of each type in each place, which random bytes seldom do.
func TestAnyValueAnywhere(t *testing.T) {
	odd, err := yamldoc.Parse("s.yaml", []byte(`[~, "", -1, [], [[a]], {}, {a: ~}, "${i}", "${self.kind}", "${null}", {"${self.kind}": a}]`))
	if err != nil {
		t.Fatal(err)
	}
	for _, file := range sections(t) {
		docs, err := yamldoc.Parse("s.yaml", []byte(file))
		if err != nil {
			t.Fatal(err)
		}
		var vary func(place **Node)
		vary = func(place **Node) {
			n := *place
			for _, *place = range odd[0].Items {
				if f, err := run.Format.FromDocument(docs[0], readBeside); err == nil {
					plansOrRefuses(t, f)
				}
			}
			*place = n
			for i := range n.Items {
				vary(&n.Items[i])
			}
			for i := range n.Entries {
				vary(&n.Entries[i].Value)
			}
		}
		for i := 4; i < len(docs[0].Entries); i++ {
			vary(&docs[0].Entries[i].Value)
		}
	}
}

// plansOrRefuses asks that each variant gives bad input, or a plan whose steps give an action or bad input.
func plansOrRefuses(t *testing.T, f *File) {
	t.Helper()
	use := func(made bool, err error) {
		if err == nil && !made || err != nil && !errors.Is(err, input.ErrBad) {
			t.Fatalf("neither a result nor bad input: %v", err)
		}
	}
	for _, variant := range f.Variants() {
		p, err := f.Plan(Input{Variant: variant, Catalog: testCatalog(), Models: []string{"cloud"}})
		if use(p != nil, err); err != nil {
			continue
		}
		for _, s := range p.Timeline {
			action, err := s.Action(s.Count / 2)
			use(action != nil, err)
		}
		for _, r := range p.Reactions {
			action, err := r.Action(object{"kind": "Widget", "metadata": object{"name": "a", "namespace": "b"}})
			use(action != nil, err)
		}
		use(true, p.Config.Decode(&options{}))
	}
}
