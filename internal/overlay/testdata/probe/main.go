// Probe shows what the patched runtime does, using only the standard library.
// For each case it prints one line: the name, and what a run with the given seed saw.
package main

import (
	"bufio"
	"context"
	crand "crypto/rand"
	"crypto/sha256"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"iter"
	"maps"
	"math/rand"
	rand2 "math/rand/v2"
	"net"
	"net/http"
	"os"
	"os/exec"
	"runtime"
	"runtime/debug"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/ctrlsim/ctrlsim/internal/patched"
)

func main() {
	if os.Args[1] == "flood" {
		fmt.Print(strings.Repeat("x", 1<<20))
		return
	}
	seed, _ := strconv.ParseInt(os.Args[1], 10, 64)
	go func() {
		for reply := range outsideWorker {
			reply <- true
		}
	}()
	for _, name := range slices.Sorted(maps.Keys(cases)) {
		end := patched.Begin(seed)
		synctest.Test(new(testing.T), func(*testing.T) { fmt.Println(name, cases[name]()) })
		end()
	}
	for name, see := range map[string]func() any{"map": walk, "select": choose, "math": draw, "crypto": secret} {
		fmt.Println("outside-"+name, see())
		synctest.Test(new(testing.T), func(*testing.T) { fmt.Println("bubble-"+name, see()) })
	}
}

var (
	semaphore     = make(chan bool, 2)
	outsideWorker = make(chan chan bool)
	outsideReply  = make(chan bool)
	early         = numbers(100)
	garbage       []byte
)

var cases = map[string]func() any{
	"mutex": func() any {
		var mu sync.Mutex
		return crowd(4, func(int) { mu.Lock(); time.Sleep(time.Second); mu.Unlock() })
	},
	"rwmutex": func() any {
		var mu sync.RWMutex
		return crowd(4, func(i int) {
			lock := mu.RLocker()
			if i%2 == 0 {
				lock = &mu
			}
			lock.Lock()
			time.Sleep(time.Second)
			lock.Unlock()
		})
	},
	"once": func() any {
		var once sync.Once
		return crowd(4, func(int) { once.Do(func() { time.Sleep(time.Second) }) })
	},
	"semaphore": func() any {
		return crowd(4, func(int) { semaphore <- true; time.Sleep(time.Second); <-semaphore })
	},
	"outside": func() any {
		return crowd(1, func(int) {
			time.AfterFunc(time.Hour, func() {})
			outsideWorker <- outsideReply
			<-outsideReply
		})
	},
	"wait": func() any {
		answered := make(chan bool, 1)
		go func() { outsideWorker <- outsideReply; answered <- <-outsideReply }()
		synctest.Wait()
		defer func() { <-answered }()
		return len(answered)
	},
	"draws-differ": func() any {
		return rand.Int63() != rand.Int63() && rand.Uint64() != rand.Uint64() && rand2.Uint64() != rand2.Uint64() && secret() != secret()
	},
	"coroutine": func() any {
		return crowd(3, func(int) {
			next, stop := iter.Pull(func(yield func(int) bool) { time.Sleep(time.Second); yield(1) })
			next()
			stop()
		})
	},
	"yield": func() any {
		done := false
		go func() { done = true }()
		for !done {
			runtime.Gosched()
		}
		return done
	},
	"child": func() any {
		out, err := exec.Command(os.Args[0], "flood").Output()
		return fmt.Sprint(len(out), err)
	},
	"tempfile": func() any {
		f, _ := os.CreateTemp("", "")
		defer os.Remove(f.Name())
		return f.Name()
	},
	"map":       walk,
	"early-map": func() any { return digest(slices.Collect(maps.Keys(early))) },
	"map-later": func() any {
		first := walk()
		time.Sleep(time.Second)
		return first != walk()
	},
	"select": choose,
	"math":   draw,
	"crypto": secret,
	"timers": func() any { return order(20, func(note func()) { time.Sleep(time.Second); note() }) },
	"cancel": func() any {
		parent, cancel := context.WithCancel(context.Background())
		time.AfterFunc(time.Second, cancel)
		return order(100, func(note func()) {
			ctx, cancel := context.WithCancel(parent)
			defer cancel()
			<-ctx.Done()
			note()
		})
	},
	// More goroutines than a run queue holds, with garbage, system calls and a lock.
	"busy": func() any {
		null, _ := os.OpenFile(os.DevNull, os.O_WRONLY, 0)
		defer null.Close()
		var mu sync.Mutex
		return order(400, func(note func()) {
			for range 3 {
				garbage = make([]byte, 64<<10)
				fmt.Fprint(null, sha256.Sum256(garbage))
				note()
				mu.Lock()
				time.Sleep(time.Duration(rand.Intn(3)) * time.Millisecond)
				mu.Unlock()
			}
		})
	},
	"https": func() any {
		patched.OnDial(serve)
		client := http.Client{Transport: &http.Transport{ForceAttemptHTTP2: true, TLSClientConfig: &tls.Config{MinVersion: tls.VersionTLS13}}}
		resp, err := client.Get("https://dns.example/zones")
		if err != nil {
			return err
		}
		defer resp.Body.Close()
		body, _ := io.ReadAll(resp.Body)
		return string(body)
	},
	// The addresses are of this process's own sockets, should a dial get through.
	"refused": func() any {
		var seen []string
		patched.OnDial(func(_ context.Context, network, address string) (net.Conn, error) {
			seen = append(seen, network+":"+strings.Split(address, ":")[0])
			return nil, errors.New("refused")
		})
		_, tcp := net.Dial("tcp", ownTCP.Addr().String())
		_, udp := net.DialUDP("udp", nil, ownUDP.LocalAddr().(*net.UDPAddr))
		_, host := net.LookupHost("localhost")
		_, ip := net.LookupIP("localhost")
		_, literal := net.LookupHost("127.0.0.1")
		return fmt.Sprint(seen, tcp != nil, udp != nil, host != nil, ip != nil, literal)
	},
}

var (
	ownTCP, _ = net.Listen("tcp", "127.0.0.1:0")
	ownUDP, _ = net.ListenPacket("udp", "127.0.0.1:0")
)

func serve(_ context.Context, _, address string) (net.Conn, error) {
	fromCaller := strings.Contains(string(debug.Stack()), "http.(*Client).Get")
	client, server := net.Pipe()
	go func() {
		defer server.Close()
		req, err := http.ReadRequest(bufio.NewReader(server))
		if err == nil {
			fmt.Fprint(server, "HTTP/1.1 200 OK\r\n\r\n", address, req.URL, " ", req.Proto, " ", fromCaller)
		}
	}()
	return client, nil
}

// crowd returns the virtual time that n goroutines take.
func crowd(n int, work func(i int)) time.Duration {
	start := time.Now()
	var wg sync.WaitGroup
	for i := range n {
		wg.Go(func() { work(i) })
	}
	wg.Wait()
	return time.Since(start)
}

// order digests the order in which n goroutines take note.
func order(n int, work func(note func())) string {
	var notes []int
	crowd(n, func(i int) { work(func() { notes = append(notes, i) }) })
	return digest(notes)
}

func digest(v any) string { return fmt.Sprintf("%.8x", sha256.Sum256(fmt.Append(nil, v))) }

func numbers(n int) map[string]bool {
	m := map[string]bool{}
	for i := range n {
		m[strconv.Itoa(i)] = true
	}
	return m
}

func walk() any {
	var seen []string
	onStack := map[string]bool{}
	for key := range numbers(50) {
		onStack[key] = true
	}
	for key := range onStack {
		seen = append(seen, key)
	}
	return digest(seen)
}

func choose() any {
	ready := make(chan bool)
	close(ready)
	var seen []int
	for range 64 {
		select {
		case <-ready:
			seen = append(seen, 0)
		case <-ready:
			seen = append(seen, 1)
		}
	}
	return digest(seen)
}

func draw() any   { return digest([]any{rand.Int63(), rand.Uint64(), rand2.Uint64()}) }
func secret() any { return crand.Text() }
