// Command visitor talks to pods in each way that an operator does, and keeps what it hears in a ConfigMap.
package main

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"io"
	"log"
	"net/http"
	"os"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/remotecommand"
	"k8s.io/streaming/pkg/httpstream"
)

const namespace = "default"

func main() {
	log.SetFlags(0)
	log.Print("visitor is up")
	config, err := rest.InClusterConfig()
	if err != nil {
		log.Fatal(err)
	}
	time.Sleep(time.Minute)
	ctx, api, heard := context.Background(), kubernetes.NewForConfigOrDie(config).CoreV1(), map[string]string{}
	note := func(key string) func([]byte, error) {
		return func(text []byte, err error) {
			if heard[key] = string(text); err != nil {
				heard[key] += "!" + err.Error()
			}
		}
	}
	if len(os.Args) > 1 { // it trusts no authority
		client := http.Client{Transport: &http.Transport{TLSClientConfig: &tls.Config{RootCAs: x509.NewCertPool()}}}
		log.Print(client.Get(os.Args[1]))
	}
	for _, protocol := range []string{"spdy", "websocket", "both"} {
		note(protocol)(exec(ctx, config, api.RESTClient(), protocol))
	}
	note("http")(get("http://db/role"))
	note("https")(get("https://db.default.svc:8443/role"))
	note("down")(get("http://broken/role"))
	note("proxy")(api.Pods(namespace).ProxyGet("", "peer", "9000", "", nil).DoRaw(ctx))
	note("logs")(api.Pods(namespace).GetLogs("db", &corev1.PodLogOptions{}).DoRaw(ctx))
	go func() {
		time.Sleep(time.Minute)
		log.Print("still up")
	}()
	note("own")(api.Pods(namespace).GetLogs("visitor", &corev1.PodLogOptions{Follow: true, LimitBytes: new(int64(22))}).DoRaw(ctx))
	_, err = api.ConfigMaps(namespace).Create(ctx, &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Name: "heard"}, Data: heard}, metav1.CreateOptions{})
	log.Print(heard, err)
	time.Sleep(24 * time.Hour)
}

func exec(ctx context.Context, config *rest.Config, client rest.Interface, protocol string) ([]byte, error) {
	address := client.Post().Namespace(namespace).Resource("pods").Name("db").SubResource("exec").
		VersionedParams(&corev1.PodExecOptions{Command: []string{"psql"}, Stdin: true, Stdout: true, Stderr: true}, scheme.ParameterCodec).URL()
	spdy, spdyErr := remotecommand.NewSPDYExecutor(config, http.MethodPost, address)
	socket, socketErr := remotecommand.NewWebSocketExecutor(config, http.MethodGet, address.String())
	both, err := remotecommand.NewFallbackExecutor(socket, spdy, httpstream.IsUpgradeFailure)
	if err = errors.Join(spdyErr, socketErr, err); err != nil {
		return nil, err
	}
	var stdout, stderr strings.Builder
	err = map[string]remotecommand.Executor{"spdy": spdy, "websocket": socket, "both": both}[protocol].
		StreamWithContext(ctx, remotecommand.StreamOptions{Stdin: strings.NewReader("select 1"), Stdout: &stdout, Stderr: &stderr})
	return fmt.Append(nil, stdout.String(), "|", stderr.String()), err
}

func get(address string) ([]byte, error) {
	response, err := http.Get(address)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	return io.ReadAll(response.Body)
}
