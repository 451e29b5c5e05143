package render

import (
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/ctrlsim/ctrlsim/internal/yamldoc"
)

func write(t *testing.T, path, text string) {
	t.Helper()
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
}

func ownStore(t *testing.T) {
	before := storeFolder
	storeFolder = t.TempDir()
	t.Cleanup(func() { storeFolder = before })
}

func TestAnOutputIsUsedOnlyWhileItsFilesAreTheSame(t *testing.T) {
	ownStore(t)
	folder := t.TempDir()
	s := Source{Path: folder, Read: yamldoc.Beside("")}
	large, absent := filepath.Join(folder, "large"), filepath.Join(folder, "absent")
	renders := 0
	expect := func(after string, want int) {
		t.Helper()
		r := &rendering{Source: s, files: map[string]file{}}
		text, err := r.stored(func() ([]byte, error) {
			r.read(folder)
			r.read(large)
			r.read(absent)
			renders++
			return []byte(strconv.Itoa(renders)), nil
		})
		if err != nil || string(text) != strconv.Itoa(want) || len(r.files) != 3 {
			t.Fatalf("after %s: got the output %s (%v) of %d files, want the output %d of 3", after, text, err, len(r.files), want)
		}
	}
	write(t, large, strings.Repeat("a", worthStoring))
	expect("nothing", 1)
	expect("a rendering", 1)
	write(t, large, strings.Repeat("b", worthStoring))
	expect("an edit", 2)
	write(t, absent, "")
	expect("a file that was looked for appeared", 3)
	write(t, filepath.Join(folder, "new"), "")
	expect("a folder grew", 4)
	data, _ := os.ReadFile(storedAt(s))
	write(t, storedAt(s), string(data[:len(data)-2])+"9\x00")
	expect("damage", 5)
	write(t, storedAt(s), "cut")
	expect("a short write", 6)
	expect("the repair", 6)
	write(t, large, "small")
	expect("it shrank", 7)
	expect("a small rendering", 8)
}

func TestAKustomizationIsStoredAndOldOutputsGo(t *testing.T) {
	ownStore(t)
	for i := range keptOutputs + 3 {
		write(t, filepath.Join(storeFolder, strconv.Itoa(i)), "")
	}
	folder := t.TempDir()
	s := Source{Path: folder, Name: "config", Read: yamldoc.Beside("")}
	write(t, filepath.Join(folder, "map.yaml"), "{apiVersion: v1, kind: ConfigMap, metadata: {name: map}}\n#"+strings.Repeat("x", worthStoring))
	for _, prefix := range []string{"one-", "one-", "two-"} {
		write(t, filepath.Join(folder, "kustomization.yaml"), "{resources: [map.yaml], namePrefix: "+prefix+"}")
		clear(rendered) // as in a new process
		objects, err := Kustomize(s)
		if err != nil || len(objects) != 1 || text(objects[0], "metadata", "name") != prefix+"map" {
			t.Fatalf("with the prefix %s: got %d objects, or another name (%v)", prefix, len(objects), err)
		}
	}
	if _, ok := (&rendering{Source: s}).restore(storedAt(s)); !ok {
		t.Error("the output was not stored")
	}
	if entries, _ := os.ReadDir(storeFolder); len(entries) != keptOutputs {
		t.Errorf("%d outputs are left, want %d", len(entries), keptOutputs)
	}
}
