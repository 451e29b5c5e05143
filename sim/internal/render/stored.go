package render

import (
	"bytes"
	"crypto/sha256"
	"encoding/gob"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/ctrlsim/ctrlsim/internal/cachedir"
)

// Each run is a process of its own, and kustomize takes over a second for an operator
// with large CRDs. So its output is stored on disk, with the digest of each file that it read.
const (
	// worthStoring is the least that a rendering must have read, in bytes.
	worthStoring = 128 << 10
	keptOutputs  = 32
)

// storeFolder is found before any run replaces HOME. It is "" if there is none.
var storeFolder = func() string {
	folder, err := os.UserCacheDir()
	if err != nil {
		return ""
	}
	return filepath.Join(folder, "ctrlsim", "rendered")
}()

type digest = [sha256.Size]byte

// output is a rendering's text, and what it was made from.
type output struct {
	Files map[string]digest
	Text  []byte
}

func (f file) digest() digest {
	sum := sha256.New()
	fmt.Fprintln(sum, f.folder, f.err == nil, len(f.data))
	for _, entry := range f.entries {
		fmt.Fprintf(sum, "%q", entry.Name())
	}
	sum.Write(f.data)
	return digest(sum.Sum(nil))
}

// storedAt returns the path of a source's output, or "". Another build of ctrlsim has
// another path, since it may render or refuse differently.
func storedAt(s Source) string {
	self, _ := os.Executable()
	build, err := os.Stat(self)
	if err != nil || storeFolder == "" {
		return ""
	}
	return filepath.Join(storeFolder, fmt.Sprintf("%x", sha256.Sum256(fmt.Appendln(nil, self, build.Size(), build.ModTime().UnixNano(), s.Path))))
}

// stored returns the text that render gives, which an earlier process may have left.
func (r *rendering) stored(render func() ([]byte, error)) ([]byte, error) {
	path := storedAt(r.Source)
	if text, ok := r.restore(path); ok {
		return text, nil
	}
	text, err := render()
	if err == nil && r.refusal == nil && r.bytes >= worthStoring && path != "" {
		_ = r.store(path, text) // without it, the next process renders again
	}
	return text, err
}

// restore reads every file that went into the output, so that the caller sees which files count.
func (r *rendering) restore(path string) ([]byte, bool) {
	data, _ := os.ReadFile(path)
	sum, encoded := data[:min(len(data), sha256.Size)], data[min(len(data), sha256.Size):]
	var out output
	if actual := sha256.Sum256(encoded); !bytes.Equal(sum, actual[:]) || gob.NewDecoder(bytes.NewReader(encoded)).Decode(&out) != nil {
		return nil, false
	}
	files := map[string]file{}
	for name, want := range out.Files {
		if files[name] = r.open(name); files[name].digest() != want {
			return nil, false
		}
	}
	r.files = files
	return out.Text, true
}

func (r *rendering) store(path string, text []byte) error {
	out := output{Files: map[string]digest{}, Text: text}
	for name, f := range r.files {
		out.Files[name] = f.digest()
	}
	var encoded bytes.Buffer
	if err := errors.Join(gob.NewEncoder(&encoded).Encode(out), os.MkdirAll(storeFolder, 0o700)); err != nil {
		return err
	}
	defer prune()
	// The sum in front tells a reader of a file that is half written. The text may hold Secrets.
	sum := sha256.Sum256(encoded.Bytes())
	return os.WriteFile(path, append(sum[:], encoded.Bytes()...), 0o600)
}

// prune removes all but the newest outputs.
func prune() {
	for _, info := range cachedir.Surplus(storeFolder, keptOutputs) {
		_ = os.Remove(filepath.Join(storeFolder, info.Name()))
	}
}
