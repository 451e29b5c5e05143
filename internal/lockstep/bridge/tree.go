//go:build ctrlsim_bridge

package bridge

import (
	"errors"
	"io"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/ctrlsim/ctrlsim/internal/lockstep/wire"
)

// The tree that a program sees has three layers: the mounts, the private root,
// and, with HostFiles, the machine's own. The last is never written to: a file
// is copied to the root before it changes.

// A place is where a path of the program really is.
type place struct {
	// path has no link in it, except perhaps at its end.
	path, real string
	// mount is nil outside the mounts.
	mount *wire.Mount
	host  bool
}

const maxLinks = 40

var (
	workingDir = "/"
	// removed has the machine's paths that the program has removed from its view.
	removed = map[string]bool{}
	// devices has the real file behind each device.
	devices = map[string]string{
		"/dev/null": "/dev/null", "/dev/zero": "/dev/zero", "/dev/random": "/dev/zero", "/dev/urandom": "/dev/zero",
		"/dev/stdin": "/dev/null", "/dev/stdout": "/dev/null", "/dev/stderr": "/dev/null",
	}
	// machineOnly has what differs among machines and runs, and so is never shown.
	machineOnly = []string{"/dev", "/proc", "/sys", "/etc/localtime"}
)

func setUpFiles() (err error) {
	syscall.Umask(0o022)
	if settings.Root, err = filepath.EvalSymlinks(settings.Root); err != nil {
		return err
	}
	root, err := os.OpenRoot(settings.Root)
	if err != nil {
		return err
	}
	defer root.Close()
	dirs := []string{"/tmp", "/dev"}
	for i := range settings.Mounts {
		m := &settings.Mounts[i]
		m.Path = path.Join("/", m.Path)
		if m.Source, err = filepath.EvalSymlinks(m.Source); err != nil {
			return err
		}
		dirs = append(dirs, path.Dir(m.Path))
	}
	slices.SortStableFunc(settings.Mounts, func(a, b wire.Mount) int { return len(b.Path) - len(a.Path) })
	for _, dir := range dirs {
		err = errors.Join(err, root.MkdirAll("."+dir, 0o755))
	}
	workingDir = path.Join("/", settings.Dir)
	if p, missing := resolve(workingDir, true); missing == nil && p.exists() {
		workingDir = p.path
		return err
	}
	return errors.Join(err, root.MkdirAll("."+workingDir, 0o755))
}

func within(name, dir string) bool {
	rest, ok := strings.CutPrefix(name, dir)
	return ok && (rest == "" || rest[0] == '/' || dir == "/")
}

func exists(real string) bool {
	var stat syscall.Stat_t
	return syscall.Lstat(real, &stat) == nil
}

func (p place) exists() bool { return exists(p.real) }

func (p place) kind() uint32 {
	var stat syscall.Stat_t
	_ = syscall.Lstat(p.real, &stat) // what is missing is of no kind
	return stat.Mode & syscall.S_IFMT
}

func onHost(name string) bool {
	if !settings.HostFiles || slices.ContainsFunc(machineOnly, func(dir string) bool { return within(name, dir) }) {
		return false
	}
	for dir := name; dir != "/"; dir = path.Dir(dir) {
		if removed[dir] {
			return false
		}
	}
	return exists(name)
}

// locate finds a path whose folders are no links.
func locate(name string) place {
	if real, ok := devices[name]; ok {
		return place{path: name, real: real, host: true}
	}
	p := place{path: name, real: settings.Root + name}
	for i := range settings.Mounts {
		if m := &settings.Mounts[i]; within(name, m.Path) {
			mounted := place{path: name, real: path.Join(m.Source, name[len(m.Path):]), mount: m}
			// The root has the folders on the way to a mount inside this one.
			if name != m.Path && leadsToMount(name) && !mounted.exists() {
				return p
			}
			return mounted
		}
	}
	if settings.HostFiles && !p.exists() && onHost(name) {
		return place{path: name, real: name, host: true}
	}
	return p
}

func leadsToMount(dir string) bool {
	return slices.ContainsFunc(settings.Mounts, func(m wire.Mount) bool { return within(m.Path, dir) })
}

// resolve walks an absolute path. It follows links itself, so that none leads out of the tree.
func resolve(name string, followLast bool) (place, error) {
	at, links := locate("/"), 0
	for rest := name; rest != ""; {
		part, after, more := strings.Cut(rest, "/")
		if rest = after; part == "" {
			continue
		}
		next := locate(path.Join(at.path, part))
		switch kind, last := next.kind(), strings.Trim(rest, "/") == ""; {
		case kind == syscall.S_IFLNK && (more || followLast):
			target, err := os.Readlink(next.real)
			if links++; err != nil || links > maxLinks {
				return place{}, syscall.ELOOP
			}
			if path.IsAbs(target) {
				at = locate("/")
			}
			if more {
				target += "/" + rest
			}
			rest = target
		case kind == 0 && !last:
			return place{}, syscall.ENOENT
		case kind != 0 && kind != syscall.S_IFDIR && more:
			return place{}, syscall.ENOTDIR
		default:
			at = next
		}
	}
	return at, nil
}

func (p place) isDevice() bool { return devices[p.path] != "" }

func (p place) isReadOnly() bool { return p.mount != nil && p.mount.ReadOnly }

// writable returns the place at which p may be made or changed.
func (p place) writable() (place, error) {
	switch {
	case p.isReadOnly():
		return p, syscall.EROFS
	case p.isDevice():
		return p, syscall.EPERM
	case p.mount != nil || !settings.HostFiles:
		return p, nil
	}
	private := place{path: p.path, real: settings.Root + p.path}
	err := os.MkdirAll(path.Dir(private.real), 0o755)
	if err == nil && p.host {
		err = copyUp(p.real, private.real)
	}
	return private, errnoOf(err)
}

func copyUp(from, to string) error {
	info, err := os.Lstat(from)
	switch {
	case err != nil:
		return err
	case info.IsDir():
		return os.Mkdir(to, 0o755)
	case info.Mode()&os.ModeSymlink != 0:
		target, _ := os.Readlink(from)
		return os.Symlink(target, to)
	case !info.Mode().IsRegular():
		return syscall.EPERM
	}
	source, err := os.Open(from)
	if err != nil {
		return err
	}
	defer source.Close()
	copied, err := os.OpenFile(to, os.O_CREATE|os.O_EXCL|os.O_WRONLY, info.Mode().Perm())
	if err != nil {
		return err
	}
	_, err = io.Copy(copied, source)
	return errors.Join(err, copied.Close())
}

func errnoOf(err error) error {
	if err == nil {
		return nil
	}
	errno := syscall.EIO
	errors.As(err, &errno)
	return errno
}

// list returns the names in a folder, of all layers, sorted.
func (p place) list() []string {
	names := map[string]bool{}
	dirs := []string{p.real, settings.Root + p.path}
	if p.mount == nil && onHost(p.path) {
		dirs = append(dirs, p.path)
	}
	for _, dir := range dirs {
		entries, _ := os.ReadDir(dir) // a layer may lack the folder
		for _, entry := range entries {
			names[entry.Name()] = true
		}
	}
	for _, m := range settings.Mounts {
		if path.Dir(m.Path) == p.path && m.Path != "/" {
			names[path.Base(m.Path)] = true
		}
	}
	return slices.DeleteFunc(slices.Sorted(maps.Keys(names)), func(name string) bool { return !locate(path.Join(p.path, name)).exists() })
}
