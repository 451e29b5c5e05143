//go:build browser

package browser

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/chromedp/cdproto/log"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/cdproto/runtime"
	"github.com/chromedp/chromedp"

	"github.com/ctrlsim/ctrlsim/reports/internal/page"
	"github.com/ctrlsim/ctrlsim/sim"
)

// A tab shows a report in headless Chromium. Its test fails if the page logs
// anything, throws, or asks for anything but itself.
type tab struct {
	*testing.T
	ctx context.Context
}

func open(t *testing.T, width int64, runs []*sim.Result, traces page.Traces, caveats ...string) tab {
	t.Helper()
	var html bytes.Buffer
	if err := page.Write(&html, nil, runs, traces, caveats...); err != nil {
		t.Fatal(err)
	}
	file := filepath.Join(t.TempDir(), "report.html")
	if err := os.WriteFile(file, html.Bytes(), 0o644); err != nil {
		t.Fatal(err)
	}

	options := append(chromedp.DefaultExecAllocatorOptions[:], chromedp.DisableGPU,
		chromedp.Flag("disable-quic", true), chromedp.Flag("disable-component-update", true), chromedp.Flag("no-sandbox", os.Geteuid() == 0))
	if browser := os.Getenv("CHROMIUM"); browser != "" {
		options = append(options, chromedp.ExecPath(browser))
	}
	var mu sync.Mutex
	var problems []string
	loaded := false
	allocator, stop := chromedp.NewExecAllocator(context.Background(), options...)
	ctx, closeTab := chromedp.NewContext(allocator, chromedp.WithListener(func(event any) {
		mu.Lock()
		defer mu.Unlock()
		switch e := event.(type) {
		case *network.EventRequestWillBeSent:
			if e.Request.URL == "file://"+file {
				loaded = true
			} else if !strings.HasPrefix(e.Request.URL, "data:") {
				problems = append(problems, "request for "+e.Request.URL)
			}
		case *runtime.EventExceptionThrown:
			problems = append(problems, (&chromedp.ExceptionError{ExceptionDetails: e.ExceptionDetails}).Error())
		case *runtime.EventConsoleAPICalled:
			problems = append(problems, fmt.Sprint("console.", e.Type))
		case *log.EventEntryAdded:
			problems = append(problems, e.Entry.Text)
		}
	}))
	t.Cleanup(func() {
		closeTab()
		stop()
		mu.Lock()
		defer mu.Unlock()
		if len(problems) > 0 || !loaded {
			t.Errorf("the page was seen to load: %t; and caused: %q", loaded, problems)
		}
	})
	b := tab{t, ctx}
	b.do(chromedp.EmulateViewport(width, 900), chromedp.Navigate("file://"+file))
	return b
}

// do runs the steps, and lets the page draw what they changed.
func (b tab) do(steps ...chromedp.Action[chromedp.Void]) {
	b.Helper()
	if err := chromedp.Do(b.ctx, steps...); err != nil {
		b.Fatal(err)
	}
	eval[bool](b, `(async () => { for (let i = 0; i < 4; i++) await new Promise(requestAnimationFrame); return true })()`)
}

func eval[T any](b tab, script string) T {
	b.Helper()
	value, err := chromedp.Run(b.ctx, chromedp.Evaluate[T](script, chromedp.EvalAwaitPromise))
	if err != nil {
		b.Fatalf("%s: %v", script, err)
	}
	return value
}

// shows checks the text of the first element that selector finds.
func (b tab) shows(selector string, wants ...string) {
	b.Helper()
	text := eval[string](b, fmt.Sprintf("document.querySelector(%q).textContent", selector))
	for _, want := range wants {
		if !strings.Contains(text, want) {
			b.Errorf("%s lacks %q: %.600q", selector, want, text)
		}
	}
}

func (b tab) has(selector string, want int) {
	b.Helper()
	if got := eval[int](b, fmt.Sprintf("document.querySelectorAll(%q).length", selector)); got != want {
		b.Errorf("%d of %s, want %d", got, selector, want)
	}
}

func (b tab) press(label string) {
	b.Helper()
	b.do(chromedp.Click(chromedp.CSS(fmt.Sprintf("button[aria-label=%q]", label))))
}

// onTimeline gives the place on the screen of a row, at a fraction of the time in view.
func (b tab) onTimeline(row int, fraction float64) (x, y float64) {
	b.Helper()
	place := eval[[]float64](b, fmt.Sprintf(`{
		const canvas = document.querySelector("canvas");
		canvas.scrollIntoView({block: "center"});
		const box = canvas.getBoundingClientRect(), left = labelWidth(box.width);
		[box.x + left + %g * (box.width - 12 - left), box.y + axisHeight + (%d + 0.5) * rowHeight] }`, fraction, row))
	return place[0], place[1]
}
