//go:build patched && linux

package lockstep_test

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/ctrlsim/ctrlsim/internal/lockstep"
)

func put(path, text string) string {
	check(os.MkdirAll(filepath.Dir(path), 0o755))
	check(os.WriteFile(path, []byte(text), 0o644))
	return path
}

// project writes a volume as the kubelet does.
func project(dir, version string) {
	put(dir+"/.."+version+"/key", version)
	check(os.Symlink(".."+version, dir+"/..data_tmp"))
	check(os.Rename(dir+"/..data_tmp", dir+"/..data"))
	if _, err := os.Lstat(dir + "/key"); err != nil {
		check(os.Symlink("..data/key", dir+"/key"))
	}
}

func snapshot(dir string) (text string) {
	check(filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		content, _ := os.ReadFile(path) // a folder has none
		text += fmt.Sprintln(path, must(entry.Info()).Mode(), string(content))
		return err
	}))
	return text
}

func TestAPodsFiles(t *testing.T) {
	config, data, outside := t.TempDir(), t.TempDir(), t.TempDir()
	project(config, "v1")
	single := put(outside+"/file", "single")
	before := snapshot(config) + snapshot(outside)
	spec := specFor(t, "plain", "files", outside)
	spec.Mounts = []lockstep.Mount{{Path: "/etc/config", Source: config, ReadOnly: true}, {Path: "/data/", Source: data}, {Path: "/etc/single", Source: single}}
	start(t, spec).run(time.Hour).wantOutput(
		"[data dev etc tmp] [config single] [..data ..v1 key] v1 single",
		"open /etc/config/key: read-only file system remove /etc/config/key: read-only file system mkdir /etc/config/dir: read-only file system",
		"chmod /etc/config/key: read-only file system rename /etc/config/key /tmp/key: invalid cross-device link",
		"true true true true true true true true ",
		"1m0s 2m0s [state]",
		"[data dev etc tmp]",
		"to stderr",
	)
	same(t, string(must(os.ReadFile(data+"/shared"))), "kept")
	same(t, snapshot(config)+snapshot(outside), before)
}

func TestTheMachinesFilesAreReadButNeverWritten(t *testing.T) {
	spec := specFor(t, "plain", "host files")
	spec.HostFiles, spec.Dir = true, t.TempDir()
	put(spec.Dir+"/file", "text")
	put(spec.Dir+"/dir/deep/file", "")
	put(spec.Dir+"/untouched", "")
	before := snapshot(spec.Dir)
	start(t, spec).wantOutput("text", "text and more [file new untouched]", "[dir new untouched] [moved]")
	same(t, snapshot(spec.Dir), before)
}

func TestWatchersSeeChangesInTheSameTurn(t *testing.T) {
	config := t.TempDir()
	project(config, "v1")
	spec := specFor(t, "plain", "watch")
	spec.Mounts = []lockstep.Mount{{Path: "/etc/config", Source: config, ReadOnly: true}}
	k := start(t, spec).run(time.Minute)
	project(config, "v2")
	k.send(lockstep.Message{Kind: lockstep.FilesChanged}).run(0).wantOutput("1s own v1 0s", "1m0s ..data v2 1m0s")
	same(t, k.run(time.Hour).turn.Exit.Code, 0)
}

func TestPipesWaitOnVirtualTime(t *testing.T) {
	start(t, specFor(t, "plain", "pipe")).run(time.Hour).wantOutput("1048576 1m0s")
}
