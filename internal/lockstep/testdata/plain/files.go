package main

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"syscall"
	"time"
)

func read(name string) string {
	text, err := os.ReadFile(name)
	if err != nil {
		return err.Error()
	}
	return string(text)
}

func write(name, text string) error { return os.WriteFile(name, []byte(text), 0o644) }

func list(dir string) []string { return must(must(os.Open(dir)).Readdirnames(0)) }

func files() {
	outside := os.Args[2]
	fmt.Println(list("/"), list("/etc"), list("/etc/config"), read("/etc/config/key"), read("/etc/single"))
	fmt.Println(write("/etc/config/key", ""), os.Remove("/etc/config/key"), os.Mkdir("/etc/config/dir", 0o755))
	fmt.Println(must(os.Open("/etc/config/key")).Chmod(0o777), os.Rename("/etc/config/key", "/tmp/key"))

	// No path leads to the machine's files.
	check(os.Symlink(outside, "/tmp/absolute"))
	check(os.Symlink("../../../../../../../../.."+outside, "/data/relative"))
	for _, dir := range []string{outside, "/tmp/absolute", "/data/relative", "/data/../.." + outside} {
		_, err := os.Stat(dir + "/file")
		fmt.Print(os.IsNotExist(err), os.IsNotExist(write(dir+"/new", "")), " ")
	}
	fmt.Println()

	time.Sleep(time.Minute)
	check(os.MkdirAll("/var/lib/deep", 0o755))
	check(os.Chdir("/var/lib"))
	check(write("deep/draft", "kept"))
	check(os.Rename("deep/draft", "deep/state"))
	check(write("/data/shared", read("/var/lib/deep/state")))
	time.Sleep(time.Minute)
	age := func(name string) time.Duration { return time.Since(must(os.Stat(name)).ModTime()) }
	fmt.Println(age("deep/state"), age("/etc/config/key"), list("deep"))
	check(os.RemoveAll("/var"))
	fmt.Println(list("/"))
	fmt.Fprintln(must(os.OpenFile("/dev/stderr", os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0)), "to stderr")
}

func hostFiles() {
	fmt.Println(read("file"))
	must(must(os.OpenFile("file", os.O_WRONLY|os.O_APPEND, 0)).WriteString(" and more"))
	check(write("new", ""))
	check(os.RemoveAll("dir"))
	fmt.Println(read("file"), list("."))
	check(os.Mkdir("dir", 0o755))
	check(os.Rename("file", "dir/moved"))
	fmt.Println(list("."), list("dir"))
}

// watch uses inotify as fsnotify does.
func watch() {
	fd := must(syscall.InotifyInit1(syscall.IN_CLOEXEC | syscall.IN_NONBLOCK))
	events := os.NewFile(uintptr(fd), "")
	must(syscall.InotifyAddWatch(fd, "/etc/config", syscall.IN_MOVED_TO))
	must(syscall.InotifyAddWatch(fd, "/tmp", syscall.IN_CREATE))
	time.AfterFunc(time.Second, func() { check(write("/tmp/own", "")) })
	time.AfterFunc(time.Hour, func() { check(events.Close()) })
	for buffer := make([]byte, 4096); ; {
		n, err := events.Read(buffer)
		if err != nil {
			return
		}
		changed := must(os.Stat("/etc/config/key")).ModTime().Sub(initialTime)
		fmt.Println(time.Since(initialTime), string(bytes.TrimRight(buffer[syscall.SizeofInotifyEvent:n], "\x00")), read("/etc/config/key"), changed)
	}
}

func pipe() {
	r, w, err := os.Pipe()
	check(err)
	go func() {
		time.Sleep(time.Minute)
		must(w.Write(make([]byte, 1<<20)))
		w.Close()
	}()
	fmt.Println(must(io.Copy(io.Discard, r)), time.Since(initialTime))
}
