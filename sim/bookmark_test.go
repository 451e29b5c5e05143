package sim_test

import (
	"context"
	"fmt"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
)

func TestAWatchGetsABookmarkEachMinute(t *testing.T) {
	for want, options := range map[string]metav1.ListOptions{
		"[BOOKMARK 1m0s BOOKMARK 2m0s BOOKMARK 3m0s BOOKMARK 4m0s]": {AllowWatchBookmarks: true},
		"[]": {},
		// A reflector asks for a timeout, and has no use for a resourceVersion that it knows.
		"[BOOKMARK 3m0s]": {AllowWatchBookmarks: true, TimeoutSeconds: new(int64(400))},
	} {
		var seen []string
		play(t, running(func(ctx context.Context, w work) error {
			began := time.Now()
			time.Sleep(time.Second)
			watch, err := kubernetes.NewForConfigOrDie(w.mgr.GetConfig()).CoreV1().Secrets("default").Watch(ctx, options)
			if err != nil {
				return err
			}
			for event := range watch.ResultChan() {
				if ctx.Err() == nil {
					seen = append(seen, fmt.Sprint(event.Type, " ", time.Since(began).Round(time.Second)))
				}
			}
			return nil
		}), "duration: 4m30s\ntimeline:\n"+applyStep("2m30s", "{apiVersion: v1, kind: ConfigMap, metadata: {name: other}}"))
		if fmt.Sprint(seen) != want {
			t.Errorf("got %v, want %s", seen, want)
		}
	}
}
