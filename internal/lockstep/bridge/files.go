//go:build ctrlsim_bridge

package bridge

import (
	"encoding/binary"
	"path"
	"syscall"
	"time"

	"github.com/ctrlsim/ctrlsim/internal/lockstep/wire"
)

// A file is a real descriptor that the program opened.
type file struct {
	place
	inotify bool
	// entries has what is left to read of a folder, once listed is set.
	entries []string
	listed  bool
}

// A stamp is a file's time of change, on the virtual clock.
type stamp struct {
	seen time.Time
	// real and size tell whether the simulator has changed the file since. They
	// are zero after a change by the program itself.
	real syscall.Timespec
	size int64
}

var (
	files = map[int]*file{}
	// stamps has the stamps by real path.
	stamps     = map[string]stamp{}
	lastChange time.Time
)

func filesChanged() { lastChange, stirred = time.Now(), true }

// serveFile serves the system calls on real descriptors.
func (c *call) serveFile() (int, error) {
	fd := int(c.args[0])
	if fd >= wire.InFD && fd <= wire.AlarmFD {
		c.args[0] = ^uintptr(0) // the bridge's own are not there for the program
	}
	if c.trap != syscall.SYS_WRITE || fd > 2 {
		stirred = true
	}
	f := files[fd]
	switch c.trap {
	case syscall.SYS_READ, syscall.SYS_PREAD64:
		if f != nil && (f.path == "/dev/urandom" || f.path == "/dev/random") {
			return readRandom(c.bytes(1, 2)), nil
		}
	case syscall.SYS_WRITE, syscall.SYS_PWRITE64, syscall.SYS_WRITEV, syscall.SYS_FTRUNCATE, syscall.SYS_FALLOCATE:
		n, err := c.pass()
		if f != nil {
			touch(f.real, err)
		}
		return n, err
	case syscall.SYS_CLOSE:
		delete(files, fd)
	case syscall.SYS_FSTAT:
		return 0, c.statOpen(1)
	case syscall.SYS_GETDENTS64:
		if f != nil && f.kind() == syscall.S_IFDIR {
			return f.readEntries(c.bytes(1, 2)), nil
		}
	case syscall.SYS_LSEEK:
		if f != nil {
			f.listed = false
		}
	case syscall.SYS_FCHDIR:
		if f == nil {
			return 0, syscall.ENOTDIR
		}
		return 0, enter(f.place)
	case syscall.SYS_FCHMOD:
		if f != nil && (f.host || f.isReadOnly()) {
			return 0, syscall.EROFS
		}
	case syscall.SYS_FCHOWN, syscall.SYS_FSYNC, syscall.SYS_FDATASYNC:
		return 0, nil
	case syscall.SYS_IOCTL:
		return 0, syscall.ENOTTY
	case syscall.SYS_FCNTL, syscall.SYS_DUP, sysDup2, syscall.SYS_DUP3:
		return c.duplicate(f)
	case syscall.SYS_INOTIFY_INIT1, sysInotifyInit:
		return c.openInotify(fd)
	case syscall.SYS_READV, syscall.SYS_PIPE2, syscall.SYS_FLOCK, syscall.SYS_FSTATFS, syscall.SYS_INOTIFY_RM_WATCH:
	default:
		return c.servePath()
	}
	return c.pass()
}

func (c *call) duplicate(f *file) (int, error) {
	command := c.int(1)
	if c.trap != syscall.SYS_FCNTL && c.trap != syscall.SYS_DUP && command >= wire.InFD && command <= wire.AlarmFD {
		return 0, syscall.EBADF
	}
	fd, err := c.pass()
	if err == nil && (c.trap != syscall.SYS_FCNTL || command == syscall.F_DUPFD || command == syscall.F_DUPFD_CLOEXEC) {
		files[fd] = f
	}
	return fd, err
}

func (c *call) openInotify(flags int) (int, error) {
	fd, err := syscall.InotifyInit1(flags & (syscall.IN_CLOEXEC | syscall.IN_NONBLOCK))
	if err != nil {
		fail("this machine gives the program no inotify instance ("+err.Error()+"): raise fs.inotify.max_user_instances, or run fewer scenarios at once", framesHere())
	}
	files[fd] = &file{inotify: true}
	return fd, nil
}

// readEntries fills b with linux_dirent64 records, and returns their size.
func (f *file) readEntries(b []byte) int {
	if !f.listed {
		f.entries, f.listed = f.list(), true
	}
	var records []byte
	for ; len(f.entries) > 0; f.entries = f.entries[1:] {
		const inode, length, kind, name = 0, 16, 18, 19
		record := make([]byte, (name+len(f.entries[0])+8)&^7)
		if len(records)+len(record) > len(b) {
			break
		}
		record[inode] = 1
		binary.NativeEndian.PutUint16(record[length:], uint16(len(record)))
		record[kind] = byte(locate(path.Join(f.path, f.entries[0])).kind() >> 12)
		copy(record[name:], f.entries[0])
		records = append(records, record...)
	}
	return copy(b, records)
}

func (c *call) statOpen(result int) error {
	_, err := c.pass()
	if err == nil {
		var real string
		if f := files[c.int(0)]; f != nil {
			real = f.real
		}
		disguise((*syscall.Stat_t)(c.pointer(result)), real)
	}
	return err
}

// touch notes that the program has changed a file, unless it failed to.
func touch(real string, failure error) {
	if failure == nil {
		stamps[real] = stamp{seen: time.Now()}
	}
}

// disguise gives a file the program's user, and times on the virtual clock.
func disguise(stat *syscall.Stat_t, real string) {
	s, known := stamps[real]
	// The real clock is too coarse to tell which of a folder's changes came between two looks.
	changed := stat.Mode&syscall.S_IFMT != syscall.S_IFDIR && s.real != (syscall.Timespec{}) && (s.real != stat.Mtim || s.size != stat.Size)
	if !known || changed {
		s.seen = lastChange
	}
	s.real, s.size = stat.Mtim, stat.Size
	stamps[real] = s
	at := syscall.NsecToTimespec(s.seen.UnixNano())
	stat.Uid, stat.Gid, stat.Atim, stat.Mtim, stat.Ctim = userID, userID, at, at, at
}
