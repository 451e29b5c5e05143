package scenario

import (
	"errors"
	"os"
	"strings"
	"testing"
	"unicode/utf16"

	"github.com/ctrlsim/ctrlsim/internal/input"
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

// FuzzLoad asks that any bytes give a plan or bad input with a place, the same each time.
func FuzzLoad(f *testing.F) {
	whole := everyKey(f)
	f.Add(whole)
	for _, section := range strings.Split(whole, "\n\n")[1:] {
		f.Add(head + "params: {n: 2, wait: 1m}\n" + section)
	}
	f.Fuzz(func(t *testing.T, file string) {
		for _, variant := range []string{"default", "flawed"} {
			p, err := load(file, Input{Variant: variant})
			if err != nil {
				_, again := load(file, Input{Variant: variant})
				if !errors.Is(err, input.ErrBad) || again == nil || again.Error() != err.Error() {
					t.Fatalf("got %v, then %v", err, again)
				}
				return
			}
			use := func(action Action, err error) {
				if err == nil && action == nil || err != nil && !errors.Is(err, input.ErrBad) {
					t.Fatalf("got %v, %v", action, err)
				}
			}
			for _, s := range p.Timeline {
				if s.Count > 0 {
					use(s.Action(s.Count / 2))
				}
			}
			for _, r := range p.Reactions {
				use(r.Action(object{"metadata": object{"name": "a", "namespace": "b"}}))
			}
			if err := p.Config.Decode(&options{}); err != nil && !errors.Is(err, input.ErrBad) {
				t.Fatal(err)
			}
		}
	})
}
