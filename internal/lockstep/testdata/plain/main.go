// Command plain does what its first argument names, with the standard library alone.
package main

import (
	"context"
	crand "crypto/rand"
	"fmt"
	"math/rand/v2"
	"net"
	"os"
	"os/exec"
	"os/signal"
	"runtime"
	"sync"
	"syscall"
	"time"
)

var (
	initialTime, initialEnv = time.Now(), os.Getenv("GREETING")
	initialHost             = must(os.Hostname())
	kept                    [][]byte
)

func must[T any](value T, err error) T {
	check(err)
	return value
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}

var acts = map[string]func(){
	"world": func() {
		fmt.Println(initialTime.Format(time.RFC3339), initialEnv, initialHost, os.Environ(), os.Args[0], must(os.Getwd()))
		fmt.Println(os.Getpid(), os.Getuid(), runtime.NumCPU(), must(net.InterfaceAddrs()), must(time.LoadLocation("Asia/Tokyo")))
	},
	"sleep": func() {
		time.NewTimer(time.Second).Stop()
		time.Sleep(time.Hour)
		fmt.Println(time.Since(initialTime))
	},
	"tick": func() {
		for range time.Tick(time.Second) {
		}
	},
	"chance": chance,
	"signals": func() {
		signal.Ignore(syscall.SIGHUP)
		ctx, stop := signal.NotifyContext(context.Background(), syscall.SIGTERM)
		<-ctx.Done()
		fmt.Println("stopping")
		stop()
		select {}
	},
	"own signal": func() {
		got := make(chan os.Signal, 1)
		signal.Notify(got, os.Interrupt)
		check(must(os.FindProcess(os.Getpid())).Signal(os.Interrupt))
		fmt.Println(<-got)
	},
	"exit": func() {
		go net.Dial("tcp", "last.example:1")
		runtime.Gosched()
		fmt.Println("panic: only a line of the log")
		os.Exit(2)
	},
	"panic": func() { explode(nil) },
	"fatal": func() { new(sync.Mutex).Unlock() },

	"child":     func() { _ = exec.Command("helm").Run() },
	"udp":       func() { _, _ = net.ListenPacket("udp", "127.0.0.1:0") },
	"unix":      func() { _, _ = net.Dial("unix", "/tmp/socket") },
	"srv":       func() { _, _, _ = net.LookupSRV("", "", "db.example") },
	"nanosleep": func() { _ = syscall.Nanosleep(&syscall.Timespec{Sec: 60}, nil) },
	"spin":      spin,
	"yield":     yield,
	"block":     block,
	"hog":       hog,
	"flood":     flood,

	"direct": direct, "stream": stream, "tls": overTLS, "sockets": sockets,
	"files": files, "host files": hostFiles, "watch": watch, "pipe": pipe,
}

func main() { acts[os.Args[1]]() }

//go:noinline
func explode(m map[string]int) { m["a"] = 1 }

func spin() {
	for {
	}
}

func yield() {
	for {
		runtime.Gosched()
	}
}

func block() {
	var ends [2]int
	check(syscall.Pipe(ends[:]))
	_, _ = syscall.Read(ends[0], make([]byte, 1))
}

func hog() {
	for {
		block := make([]byte, 1<<20)
		for i := range block {
			block[i] = 1
		}
		kept = append(kept, block)
	}
}

func flood() {
	for {
		fmt.Printf("%1000s\n", "again")
	}
}

// chance prints all that could differ between two processes, while the garbage collector is busy.
func chance() {
	var order []int
	var workers sync.WaitGroup
	for i := range 20 {
		workers.Go(func() {
			for range 20 {
				time.Sleep(time.Duration(rand.IntN(3)) * time.Second)
				for range 30 {
					kept = append(kept[max(len(kept)-100, 0):], make([]byte, 16<<10))
				}
				if rand.IntN(50) == 0 {
					runtime.GC()
				}
				order = append(order, i)
			}
		})
	}
	workers.Wait()
	places := map[int]int{}
	for place, worker := range order {
		places[worker] = place
	}
	for worker := range places {
		fmt.Print(worker, " ")
	}
	device := make([]byte, 8)
	must(must(os.Open("/dev/urandom")).Read(device))
	fmt.Println(order, crand.Text(), device, must(os.CreateTemp("", "")).Name())
}
