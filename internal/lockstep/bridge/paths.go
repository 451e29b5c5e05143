//go:build ctrlsim_bridge

package bridge

import (
	"os"
	"path"
	"syscall"
	"time"
)

const (
	atWorkingDir = -100
	atNoFollow   = 0x100
	atRemoveDir  = 0x200
	atFollow     = 0x400
	atEmptyPath  = 0x1000
	openUnnamed  = 0x400000 // the bit that sets O_TMPFILE apart
	// none stands for the folder argument of a call that has none.
	none = -1
)

// servePath serves the system calls that name a file.
func (c *call) servePath() (int, error) {
	switch c.trap {
	case syscall.SYS_OPENAT:
		return c.open()
	case sysFstatat:
		return c.stat()
	case syscall.SYS_READLINKAT:
		if c.text(1) == "/proc/self/exe" {
			return copy(c.bytes(2, 3), path.Join("/", os.Args[0])), nil
		}
		return c.look(0, 1, false)
	case syscall.SYS_FACCESSAT, sysFaccessat2:
		p, err := c.place(0, 1, true)
		if err != nil {
			return 0, err
		} else if c.int(2)&2 != 0 && p.isReadOnly() {
			return 0, syscall.EROFS
		}
		return 0, syscall.Access(p.real, uint32(c.int(2)))
	case syscall.SYS_STATFS:
		return c.look(none, 0, true)
	case syscall.SYS_INOTIFY_ADD_WATCH:
		return c.watch()
	case syscall.SYS_MKDIRAT:
		return c.create(0, 1)
	case syscall.SYS_SYMLINKAT:
		return c.create(1, 2)
	case syscall.SYS_FCHMODAT:
		_, err := c.change(0, 1, true)
		return 0, err
	case syscall.SYS_TRUNCATE:
		p, err := c.change(none, 0, true)
		touch(p.real, err)
		return 0, err
	case syscall.SYS_UTIMENSAT:
		return 0, c.setTimes()
	case syscall.SYS_FCHOWNAT: // the program owns every file
		p, err := c.place(0, 1, c.int(4)&atNoFollow == 0)
		if err != nil {
			return 0, err
		}
		return 0, syscall.Lstat(p.real, new(syscall.Stat_t))
	case syscall.SYS_UNLINKAT:
		return 0, c.remove()
	case syscall.SYS_RENAMEAT, sysRenameat2, syscall.SYS_LINKAT:
		return 0, c.relink()
	case syscall.SYS_CHDIR:
		p, err := c.place(none, 0, true)
		if err != nil {
			return 0, err
		}
		return 0, enter(p)
	case syscall.SYS_GETCWD:
		if len(workingDir) >= c.int(1) {
			return 0, syscall.ERANGE
		}
		return copy(c.bytes(0, 1), workingDir+"\x00"), nil
	case syscall.SYS_GETXATTR, syscall.SYS_LGETXATTR, syscall.SYS_LISTXATTR, syscall.SYS_LLISTXATTR, syscall.SYS_SETXATTR, syscall.SYS_LSETXATTR:
		return 0, syscall.ENOTSUP
	}
	return c.unknown()
}

// place resolves the argument name, which is relative to the folder in the argument dir.
func (c *call) place(dir, name int, follow bool) (place, error) {
	text, base := c.text(name), workingDir
	switch {
	case text == "":
		return place{}, syscall.ENOENT
	case path.IsAbs(text):
		base = ""
	case dir != none && c.int(dir) != atWorkingDir:
		f := files[c.int(dir)]
		if f == nil || f.path == "" {
			return place{}, syscall.EBADF
		}
		base = f.path
	}
	return resolve(base+"/"+text, follow)
}

func (c *call) passAt(name int, p place) (int, error) {
	c.setText(name, p.real)
	return c.pass()
}

func (c *call) look(dir, name int, follow bool) (int, error) {
	p, err := c.place(dir, name, follow)
	if err != nil {
		return 0, err
	}
	return c.passAt(name, p)
}

func (c *call) change(dir, name int, follow bool) (place, error) {
	p, err := c.place(dir, name, follow)
	if err == nil {
		p, err = p.writable()
	}
	if err == nil {
		_, err = c.passAt(name, p)
	}
	return p, err
}

func (c *call) create(dir, name int) (int, error) {
	if p, err := c.place(dir, name, false); err == nil && p.exists() {
		return 0, syscall.EEXIST
	}
	p, err := c.change(dir, name, false)
	touch(p.real, err)
	return 0, err
}

func (c *call) open() (int, error) {
	flags := c.int(2)
	exclusive := flags&syscall.O_CREAT != 0 && flags&syscall.O_EXCL != 0
	p, err := c.place(0, 1, flags&syscall.O_NOFOLLOW == 0 && !exclusive)
	switch {
	case err != nil:
		return 0, err
	case flags&openUnnamed != 0:
		return 0, syscall.EOPNOTSUPP
	case p.path == "/dev/stdout" || p.path == "/dev/stderr":
		return syscall.Dup(1)
	case exclusive && p.exists():
		return 0, syscall.EEXIST
	}
	modifies := flags&syscall.O_TRUNC != 0 || flags&syscall.O_CREAT != 0 && !p.exists()
	if (modifies || flags&syscall.O_ACCMODE != syscall.O_RDONLY) && !p.isDevice() {
		if p, err = p.writable(); err != nil {
			return 0, err
		}
	}
	fd, err := c.passAt(1, p)
	if err == syscall.EMFILE {
		refuse("has too many files open; those that it drops without Close stay open, since finalizers never run")
	} else if err == nil {
		files[fd] = &file{place: p}
		if modifies {
			touch(p.real, nil)
		}
	}
	return fd, err
}

func (c *call) stat() (int, error) {
	if c.int(3)&atEmptyPath != 0 && c.text(1) == "" {
		return 0, c.statOpen(2)
	}
	p, err := c.place(0, 1, c.int(3)&atNoFollow == 0)
	if err == nil {
		_, err = c.passAt(1, p)
	}
	if err == nil {
		disguise((*syscall.Stat_t)(c.pointer(2)), p.real)
	}
	return 0, err
}

func (c *call) watch() (int, error) {
	p, err := c.place(none, 1, c.int(2)&syscall.IN_DONT_FOLLOW == 0)
	if err == nil && p.host && !p.isDevice() {
		p, err = p.writable() // which is where any change will be
	}
	if err != nil {
		return 0, err
	}
	watch, err := c.passAt(1, p)
	if err == syscall.ENOSPC {
		fail("this machine allows no more inotify watches: raise fs.inotify.max_user_watches", framesHere())
	}
	return watch, err
}

func (c *call) setTimes() error {
	if c.args[1] == 0 {
		return syscall.ENOSYS
	}
	p, err := c.change(0, 1, c.int(3)&atNoFollow == 0)
	if err != nil {
		return err
	}
	const timeNow, timeOmit = 1<<30 - 1, 1<<30 - 2
	modified := syscall.Timespec{Nsec: timeNow}
	if c.args[2] != 0 {
		modified = (*[2]syscall.Timespec)(c.pointer(2))[1]
	}
	if modified.Nsec == timeNow {
		touch(p.real, nil)
	} else if modified.Nsec != timeOmit {
		stamps[p.real] = stamp{seen: time.Unix(modified.Unix())}
	}
	return nil
}

func (c *call) remove() error {
	p, err := c.place(0, 1, false)
	if err != nil {
		return err
	}
	switch isDir := p.kind() == syscall.S_IFDIR; {
	case isDir && c.int(2)&atRemoveDir == 0:
		return syscall.EISDIR
	case p.isMountPoint():
		return syscall.EBUSY
	case isDir && len(p.list()) > 0:
		return syscall.ENOTEMPTY
	}
	if p, err = c.change(0, 1, false); err == nil {
		p.vacate()
	}
	return err
}

func (p place) isMountPoint() bool { return p.path == "/" || p.mount != nil && p.mount.Path == p.path }

func (p place) vacate() {
	delete(stamps, p.real)
	if p.mount == nil && onHost(p.path) {
		removed[p.path] = true
	}
}

// relink renames a file, or gives it a second name.
func (c *call) relink() error {
	links := c.trap == syscall.SYS_LINKAT
	from, err := c.place(0, 1, links && c.int(4)&atFollow != 0)
	if err != nil {
		return err
	}
	to, err := c.place(2, 3, false)
	switch {
	case err != nil:
		return err
	case from.isMountPoint() || to.isMountPoint():
		return syscall.EBUSY
	case from.mount != to.mount, from.mount == nil && from.kind() == syscall.S_IFDIR && onHost(from.path):
		return syscall.EXDEV
	}
	if from, err = from.writable(); err != nil {
		return err
	}
	if to, err = to.writable(); err != nil {
		return err
	}
	c.setText(1, from.real)
	if _, err = c.passAt(3, to); err != nil {
		return err
	}
	delete(stamps, to.real)
	if kept, ok := stamps[from.real]; ok {
		stamps[to.real] = kept
	}
	if !links && from.real != to.real {
		from.vacate()
	}
	return nil
}

func enter(p place) error {
	switch p.kind() {
	case 0:
		return syscall.ENOENT
	case syscall.S_IFDIR:
		workingDir = p.path
		return nil
	}
	return syscall.ENOTDIR
}
