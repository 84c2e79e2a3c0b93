package page_test

import (
	"context"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/cdproto/log"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/cdproto/runtime"
	"github.com/chromedp/chromedp"
)

var screenshots = flag.String("screenshots", "", "save pictures of the pages in this `folder`")

// browser starts at its first use. Each test has a tab of its own.
var browser context.Context

func TestMain(m *testing.M) {
	allocator, stop := chromedp.NewExecAllocator(context.Background(), append(chromedp.DefaultExecAllocatorOptions[:],
		chromedp.DisableGPU, chromedp.Flag("disable-quic", true), chromedp.Flag("disable-component-update", true))...)
	defer stop()
	browser, stop = chromedp.NewContext(allocator)
	defer stop()
	m.Run()
}

// A tab shows one page. The test fails if that logs anything, throws, or asks for any other file.
type tab struct {
	*testing.T
	ctx context.Context
}

func visit(t *testing.T, path string) tab {
	t.Helper()
	if err := chromedp.Do(browser); err != nil {
		t.Fatal("cannot start Chromium:", err)
	}
	ctx, closeTab := chromedp.NewContext(browser)
	ctx, cancel := context.WithTimeout(ctx, 3*time.Minute)
	var lock sync.Mutex
	var faults []string
	t.Cleanup(func() {
		closeTab()
		cancel()
		lock.Lock()
		defer lock.Unlock()
		for _, fault := range faults {
			t.Error("the page", fault)
		}
	})
	page := tab{t, ctx}
	page.check(chromedp.Listen(ctx, func(event any) {
		lock.Lock()
		defer lock.Unlock()
		switch event := event.(type) {
		case *runtime.EventExceptionThrown:
			faults = append(faults, "threw "+event.ExceptionDetails.Exception.Description)
		case *log.EventEntryAdded:
			faults = append(faults, "logged "+event.Entry.Text)
		case *network.EventRequestWillBeSent:
			if event.Request.URL != "file://"+path {
				faults = append(faults, "asked for "+event.Request.URL)
			}
		}
	}))
	page.do(chromedp.EmulateViewport(1280, 900), chromedp.Navigate("file://"+path))
	return page
}

func (t tab) check(err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func (t tab) do(steps ...chromedp.Action[chromedp.Void]) {
	t.Helper()
	t.check(chromedp.Do(t.ctx, steps...))
}

func evaluate[T any](t tab, format string, args ...any) T {
	t.Helper()
	value, err := chromedp.Run(t.ctx, chromedp.Evaluate[T](fmt.Sprintf(format, args...), chromedp.EvalAwaitPromise))
	t.check(err)
	return value
}

// texts returns what the matching elements show, with each run of white space as one space.
func (t tab) texts(selector string) []string {
	t.Helper()
	return evaluate[[]string](t, `[...document.querySelectorAll(%q)].map((e) => e.innerText.replace(/\s+/g, " ").trim())`, selector)
}

func (t tab) shows(selector string, want ...string) {
	t.Helper()
	if got := t.texts(selector); !slices.Equal(got, want) {
		t.Errorf("%s shows\n%q, not\n%q", selector, got, want)
	}
}

func (t tab) mentions(selector string, parts ...string) {
	t.Helper()
	got := strings.Join(t.texts(selector), "\n")
	for _, part := range parts {
		if !strings.Contains(got, part) {
			t.Errorf("%s lacks %q in %q", selector, part, got)
		}
	}
}

// click presses the mouse on the first matching element whose text starts with text.
func (t tab) click(selector, text string) {
	t.Helper()
	at := evaluate[[2]float64](t, `{
		const target = [...document.querySelectorAll(%q)].find((e) => e.innerText.startsWith(%q));
		target.scrollIntoView({ block: "center" });
		const { x, y, width, height } = target.getBoundingClientRect();
		[x + width / 2, y + height / 2];
	}`, selector, text)
	t.do(chromedp.MouseClickXY(at[0], at[1]))
}

func (t tab) press(keys ...string) {
	t.Helper()
	t.do(chromedp.KeyEvent(strings.Join(keys, "")))
}

func (t tab) resize(width int64) {
	t.Helper()
	t.do(chromedp.EmulateViewport(width, 900))
	evaluate[bool](t, `new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(() => done(true))))`)
}

func (t tab) prefer(scheme string) {
	t.Helper()
	_, err := chromedp.Call(t.ctx, emulation.SetEmulatedMedia,
		emulation.SetEmulatedMediaParams{Features: []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: scheme}}})
	t.check(err)
}

func (t tab) fitsTheWindow() {
	t.Helper()
	if over := evaluate[int](t, `document.documentElement.scrollWidth - document.documentElement.clientWidth`); over > 0 {
		t.Errorf("the page is %d pixels wider than the window", over)
	}
}

func (t tab) photograph(name string) {
	t.Helper()
	if *screenshots != "" {
		picture, err := chromedp.Run(t.ctx, chromedp.FullScreenshot(100))
		t.check(err)
		t.check(os.WriteFile(filepath.Join(*screenshots, name+".png"), picture, 0o644))
	}
}
