// Command sleeper waits for three deadlines, and makes a call for each that it then finds to have passed.
package main

import (
	"context"
	"log"
	"net/http"
	"time"
)

func main() {
	for _, wait := range []func(time.Duration){
		time.Sleep,
		func(d time.Duration) { <-time.After(d) },
		func(d time.Duration) {
			ctx, cancel := context.WithTimeout(context.Background(), d)
			defer cancel()
			<-ctx.Done()
		},
	} {
		deadline := time.Now().Add(time.Minute)
		if wait(time.Until(deadline)); !time.Now().After(deadline) {
			continue
		}
		reply, err := http.Get("http://bell.example.com")
		if err != nil {
			log.Fatal(err)
		}
		reply.Body.Close()
	}
	time.Sleep(time.Hour)
}
