//go:build ctrlsim_bridge

package bridge

import (
	"maps"
	"slices"
	"syscall"
	"time"
	"unsafe"
)

// The results that package internal/poll expects.
const (
	pollReady = iota
	pollClosing
	pollTimeout
)

// poller stands in for the runtime's, on virtual time. A wait may end early,
// since its caller then tries the system call again.
type poller struct{}

type polled struct {
	fd          int
	closing     bool
	read, write direction
}

type direction struct {
	deadline time.Time
	// waiter is there while a goroutine waits.
	waiter chan struct{}
}

var (
	// polls has every descriptor in the poller, by its number plus one.
	polls = map[uintptr]*polled{}
	// realPolls has those that are real: pipes and inotify instances.
	realPolls = map[uintptr]*polled{}
	// stirred says that one of those may have become ready.
	stirred bool
)

func (poller) Open(fd uintptr) (uintptr, int) {
	p := &polled{fd: int(fd)}
	if sockets[p.fd] == nil {
		defer unhook()()
		var stat syscall.Stat_t
		err := syscall.Fstat(p.fd, &stat)
		if kind := stat.Mode & syscall.S_IFMT; err != nil || kind != syscall.S_IFIFO && (files[p.fd] == nil || !files[p.fd].inotify) {
			return 0, int(syscall.EPERM)
		}
		realPolls[fd+1] = p
	}
	polls[fd+1] = p
	return fd + 1, 0
}

func (poller) Close(ctx uintptr) {
	delete(polls, ctx)
	delete(realPolls, ctx)
}

func (poller) Unblock(ctx uintptr) {
	polls[ctx].closing = true
	wake(polls[ctx].fd)
}

func (poller) SetDeadline(ctx uintptr, d int64, mode int) {
	var deadline time.Time
	if d != 0 {
		deadline = time.Now().Add(time.Duration(d))
	}
	p := polls[ctx]
	if mode != 'w' {
		p.read.deadline = deadline
		p.read.wake()
	}
	if mode != 'r' {
		p.write.deadline = deadline
		p.write.wake()
	}
}

func (poller) Reset(ctx uintptr, mode int) int { return polls[ctx].state(mode) }

func (poller) Wait(ctx uintptr, mode int) int {
	p := polls[ctx]
	if state := p.state(mode); state != pollReady {
		return state
	}
	d := p.direction(mode)
	if !d.deadline.IsZero() {
		defer time.AfterFunc(time.Until(d.deadline), d.wake).Stop()
	}
	d.waiter = make(chan struct{})
	<-d.waiter
	return p.state(mode)
}

func (p *polled) direction(mode int) *direction {
	if mode == 'r' {
		return &p.read
	}
	return &p.write
}

func (p *polled) state(mode int) int {
	if p.closing {
		return pollClosing
	}
	if deadline := p.direction(mode).deadline; !deadline.IsZero() && !deadline.After(time.Now()) {
		return pollTimeout
	}
	return pollReady
}

func (d *direction) wake() {
	if d.waiter != nil {
		close(d.waiter)
		d.waiter = nil
	}
}

func wake(fd int) {
	if p := polls[uintptr(fd)+1]; p != nil {
		p.read.wake()
		p.write.wake()
	}
}

// wakeReady wakes those who wait for a real descriptor that is ready, and
// reports whether there were any. The kernel queues a pipe's bytes and
// inotify's events within the call that causes them, so the answer repeats.
func wakeReady() (woken bool) {
	if !stirred {
		return false
	}
	stirred = false
	defer unhook()()
	for _, ctx := range slices.Sorted(maps.Keys(realPolls)) {
		p := realPolls[ctx]
		const pollIn, pollOut = 1, 4
		if p.read.waiter != nil && isReady(p.fd, pollIn) {
			p.read.wake()
			woken = true
		}
		if p.write.waiter != nil && isReady(p.fd, pollOut) {
			p.write.wake()
			woken = true
		}
	}
	return woken
}

func isReady(fd int, events int16) bool {
	request := struct {
		fd              int32
		events, revents int16
	}{fd: int32(fd), events: events}
	for {
		var noWait syscall.Timespec
		n, _, errno := syscall.RawSyscall6(syscall.SYS_PPOLL, uintptr(unsafe.Pointer(&request)), 1, uintptr(unsafe.Pointer(&noWait)), 0, 0, 0)
		if errno != syscall.EINTR {
			return n == 1
		}
	}
}
