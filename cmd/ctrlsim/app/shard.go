package app

import (
	"crypto/sha256"
	"fmt"
	"hash"
	"runtime/debug"
	"strconv"
	"strings"

	"github.com/ctrlsim/ctrlsim/internal/frontend/results"
	"github.com/ctrlsim/ctrlsim/internal/input"
	"github.com/ctrlsim/ctrlsim/internal/yamldoc"
)

// parseShard reads "i/n". No text is the one shard of one.
func parseShard(text string) (results.Shard, error) {
	if text == "" {
		return results.Shard{Count: 1}, nil
	}
	i, n, _ := strings.Cut(text, "/")
	index, indexErr := strconv.ParseInt(i, 10, 32)
	count, countErr := strconv.ParseInt(n, 10, 32)
	if indexErr != nil || countErr != nil || index < 0 || index >= count {
		return results.Shard{}, input.Errorf("--shard %s: write i/n with i from 0 to n-1, as in 0/4", text)
	}
	return results.Shard{Index: int(index), Count: int(count)}, nil
}

// digest identifies all the runs of a command, for merge to know shards that
// belong together. It covers what the scenarios say, since two shards may have
// no variant in common, and leaves out their paths, comments and layout.
func (f *runFlags) digest(cases []task) (string, error) {
	h := sha256.New()
	for i, t := range cases {
		_, _ = fmt.Fprintf(h, "%q %d %q %q %t\n", t.key(), f.seeds, f.until, t.Backend, f.verify)
		if i > 0 && cases[i-1].Source.Name == t.Source.Name {
			continue
		}
		documents, err := yamldoc.Parse(t.Source.File, t.Source.Data)
		if err != nil {
			return "", err
		}
		hashTree(h, &yamldoc.Node{Items: documents})
		// Loading reads the files that the scenarios extend, and no others.
		read := t.Source.Reader(t.choice.system)
		if _, err := t.Source.Load(func(relative string) ([]byte, error) {
			data, err := read(relative)
			bases, _ := yamldoc.Parse(relative, data) // loading reports the error
			hashTree(h, &yamldoc.Node{Items: bases})
			return data, err
		}); err != nil {
			return "", err
		}
	}
	return fmt.Sprintf("%x", h.Sum(nil)[:8]), nil
}

// revision gives the commit that this binary was built from, if Go recorded it.
func revision() string {
	if info, ok := debug.ReadBuildInfo(); ok {
		for _, setting := range info.Settings {
			if setting.Key == "vcs.revision" {
				return setting.Value
			}
		}
	}
	return ""
}

func hashTree(h hash.Hash, n *yamldoc.Node) {
	_, _ = fmt.Fprintf(h, "%q %d %d\n", n.Text, len(n.Items), len(n.Entries))
	for _, item := range n.Items {
		hashTree(h, item)
	}
	for _, e := range n.Entries {
		hashTree(h, e.Key)
		hashTree(h, e.Value)
	}
}
