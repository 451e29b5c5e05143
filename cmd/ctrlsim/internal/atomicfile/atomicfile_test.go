package atomicfile

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func content(text string, err error) func(io.Writer) error {
	return func(w io.Writer) error {
		_, writeErr := io.WriteString(w, text)
		return errors.Join(err, writeErr)
	}
}

func requireFile(t *testing.T, path, want string, files int) {
	t.Helper()
	if got, err := os.ReadFile(path); err != nil || string(got) != want {
		t.Errorf("the file holds %.20q (%v), want %q", got, err, want)
	}
	if entries, _ := os.ReadDir(filepath.Dir(path)); len(entries) != files {
		t.Errorf("the folder holds %v, want %d files", entries, files)
	}
}

func TestAFailedWriteLeavesTheOldFile(t *testing.T) {
	path := filepath.Join(t.TempDir(), "file")
	if err := errors.Join(Check(path), Write(path, content("old", nil))); err != nil {
		t.Fatal(err)
	}
	full := errors.New("disk full")
	if err := Write(path, content(strings.Repeat("new", 1<<16), full)); !errors.Is(err, full) {
		t.Errorf("got %v", err)
	}
	requireFile(t, path, "old", 1)
}

func TestLinksAndPermissionsStay(t *testing.T) {
	folder := t.TempDir()
	path, link := filepath.Join(folder, "file"), filepath.Join(folder, "link")
	if err := errors.Join(os.WriteFile(path, nil, 0o600), os.Symlink("file", link), Write(link, content("new", nil))); err != nil {
		t.Fatal(err)
	}
	requireFile(t, path, "new", 2)
	if info, err := os.Stat(path); err != nil || info.Mode().Perm() != 0o600 {
		t.Errorf("got %v, %v", info, err)
	}
}

func TestALinkToNoFileYetIsFollowed(t *testing.T) {
	folder := t.TempDir()
	deep, short := filepath.Join(folder, "a", "b"), filepath.Join(folder, "short")
	if err := errors.Join(os.MkdirAll(deep, 0o700), os.Symlink(deep, short), os.Symlink("../file", filepath.Join(deep, "link")),
		Write(filepath.Join(short, "link"), content("new", nil))); err != nil {
		t.Fatal(err)
	}
	requireFile(t, filepath.Join(folder, "a", "file"), "new", 2)
}

func TestAPipeIsWrittenInPlace(t *testing.T) {
	reader, writer, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	path := fmt.Sprintf("/dev/fd/%d", writer.Fd())
	if err := errors.Join(Check(path), Write(path, content("through", nil)), writer.Close()); err != nil {
		t.Fatal(err)
	}
	if got, _ := io.ReadAll(reader); string(got) != "through" {
		t.Errorf("got %q", got)
	}
}

func TestCheckNamesTheUsersPath(t *testing.T) {
	folder := t.TempDir()
	for path, want := range map[string]string{folder: "it is a folder", filepath.Join(folder, "no", "file"): "no such file or directory"} {
		if err := Check(path); err == nil || err.Error() != "cannot write "+path+": "+want {
			t.Errorf("got %v", err)
		}
	}
}
