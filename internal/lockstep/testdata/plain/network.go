package main

import (
	"bufio"
	"context"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"os"
	"strings"
	"syscall"
	"time"
)

func direct() {
	client := &http.Client{Timeout: time.Minute, Transport: &http.Transport{ForceAttemptHTTP2: true, TLSClientConfig: &tls.Config{}}}
	request := must(http.NewRequest("PUT", "https://api.example/echo?a=b", strings.NewReader("body")))
	request.Header.Set("Authorization", "Bearer token")
	response := must(client.Do(request))
	fmt.Println(response.Status, response.Header.Get("Seen"), string(must(io.ReadAll(response.Body))))

	_, err := client.Get("https://api.example/refused")
	fmt.Println(errors.Is(err, syscall.ECONNREFUSED))
	_, err = client.Get("https://api.example/silent")
	fmt.Println(os.IsTimeout(err), time.Since(initialTime))
}

func stream() {
	body := must(http.Get("http://api.example/silent")).Body
	for lines := bufio.NewScanner(body); lines.Scan() && lines.Text() != "enough"; {
		fmt.Println(lines.Text())
	}
	body.Close()
	select {}
}

func overTLS() {
	key := must(ecdsa.GenerateKey(elliptic.P256(), rand.Reader))
	template := &x509.Certificate{DNSNames: []string{"self.example"}, NotBefore: time.Now(), NotAfter: time.Now().Add(time.Hour)}
	der := must(x509.CreateCertificate(rand.Reader, template, template, key.Public(), key))
	server := &http.Server{
		Addr:      ":8443",
		ErrorLog:  log.New(io.Discard, "", 0),
		TLSConfig: &tls.Config{Certificates: []tls.Certificate{{Certificate: [][]byte{der}, PrivateKey: key}}},
		Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if r.URL.Path == "/panic" {
				explode(nil)
			}
			fmt.Fprint(w, len(must(io.ReadAll(r.Body))))
		}),
	}
	go server.ListenAndServeTLS("", "")
	time.Sleep(time.Second)

	roots := x509.NewCertPool()
	roots.AddCert(must(x509.ParseCertificate(der)))
	client := &http.Client{Transport: &http.Transport{ForceAttemptHTTP2: true, TLSClientConfig: &tls.Config{RootCAs: roots}}}
	response := must(client.Post("https://self.example:8443/", "", strings.NewReader(strings.Repeat("x", 3<<20))))
	fmt.Println(response.Proto, string(must(io.ReadAll(response.Body))))
	_, err := client.Get("https://self.example:8443/panic")
	fmt.Println(err != nil)
	_, err = client.Get("https://localhost:8443/")
	fmt.Println(errors.As(err, new(x509.HostnameError)))

	client.CloseIdleConnections()
	time.Sleep(time.Hour)
	_, err = client.Get("https://self.example:8443/")
	fmt.Println(strings.Contains(err.Error(), "has expired"))
	check(server.Shutdown(context.Background()))
}

func sockets() {
	listener := must(net.Listen("tcp", ":0")).(*net.TCPListener)
	_, err := net.Listen("tcp", "127.0.0.1:32770")
	fmt.Println(listener.Addr(), errors.Is(err, syscall.EADDRINUSE))

	near := must(net.Dial("tcp", "self.example:32770")).(*net.TCPConn)
	far := must(listener.AcceptTCP())
	check(far.SetKeepAlivePeriod(time.Minute))
	fmt.Println(near.RemoteAddr(), far.LocalAddr())

	check(far.SetReadDeadline(time.Now().Add(time.Minute)))
	_, err = far.Read(make([]byte, 1))
	fmt.Println(errors.Is(err, os.ErrDeadlineExceeded), time.Since(initialTime))
	check(far.SetDeadline(time.Time{}))

	go func() {
		must(io.Copy(far, far))
		check(far.Close())
	}()
	must((&net.Buffers{[]byte("half "), []byte("closed")}).WriteTo(near))
	check(near.CloseWrite())
	fmt.Println(string(must(io.ReadAll(near))))

	near = must(net.DialTCP("tcp", nil, &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1), Port: 32770}))
	check(must(listener.Accept()).Close())
	must(near.Write([]byte("unwanted")))
	time.Sleep(time.Second)
	_, err = near.Write([]byte("again"))
	fmt.Println(errors.Is(err, syscall.EPIPE))

	time.AfterFunc(time.Second, func() { listener.Close() })
	_, err = listener.Accept()
	fmt.Println(errors.Is(err, net.ErrClosed))
	_, err = net.Dial("tcp", "self.example:32770")
	fmt.Println(errors.Is(err, syscall.ECONNREFUSED))
	_, err = net.Dial("tcp", "nowhere.example:80")
	fmt.Println(err)
	_, err = net.DialTimeout("tcp", "silent.example:80", time.Second)
	fmt.Println(err)
	_, err = net.LookupIP("nowhere.example")
	fmt.Println(must(net.LookupHost("self.example")), must(net.LookupIP("localhost")), err)
}
