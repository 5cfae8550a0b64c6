package reports_test

import (
	"context"
	"fmt"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/cdproto/log"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/cdproto/runtime"
	"github.com/chromedp/cdproto/systeminfo"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/onceover-dev/onceover/properties"
	"github.com/onceover-dev/onceover/reports"
)

// A tab is a headless Chromium that fails the test on any console message or request.
type tab struct {
	testing.TB
	ctx context.Context
}

func newTab(t testing.TB) tab {
	names := []string{"chromium", "chromium-browser", "google-chrome"}
	found := slices.IndexFunc(names, func(name string) bool { _, err := exec.LookPath(name); return err == nil })
	if found < 0 && os.Getenv("ONCEOVER_SKIP_NOTHING") != "" {
		t.Fatal("chromium is not on PATH")
	} else if found < 0 || testing.Short() {
		t.Skip("skipping the browser tests, which need chromium on PATH and do not run under -short")
	}
	options := append(chromedp.DefaultExecAllocatorOptions[:], chromedp.ExecPath(names[found]), chromedp.DisableGPU,
		chromedp.Flag("disable-quic", true), chromedp.Flag("disable-component-update", true), chromedp.Flag("no-sandbox", os.Geteuid() == 0))
	ctx, cancel := context.WithTimeout(context.Background(), 3*time.Minute)
	t.Cleanup(cancel)
	ctx, cancel = chromedp.NewExecAllocator(ctx, options...)
	t.Cleanup(cancel)

	var mu sync.Mutex
	var noise []string
	pages := 0
	ctx, cancel = chromedp.NewContext(ctx, chromedp.WithListener(func(event any) {
		mu.Lock()
		defer mu.Unlock()
		switch event := event.(type) {
		case *network.EventRequestWillBeSent:
			if address := event.Request.URL; strings.HasPrefix(address, "file:") && strings.HasSuffix(address, "/index.html") {
				pages++
			} else if address != "data:," {
				noise = append(noise, "requested "+address)
			}
		case *log.EventEntryAdded:
			noise = append(noise, event.Entry.Text)
		case *runtime.EventConsoleAPICalled:
			noise = append(noise, "wrote to the console")
		case *runtime.EventExceptionThrown:
			noise = append(noise, fmt.Sprint(event.ExceptionDetails))
		}
	}))
	t.Cleanup(func() {
		cancel()
		mu.Lock()
		defer mu.Unlock()
		if len(noise) > 0 || pages == 0 {
			t.Errorf("%d pages were heard loading, and besides: %q", pages, noise)
		}
	})
	return tab{t, ctx}
}

func (b tab) do(actions ...chromedp.Action[chromedp.Void]) {
	b.Helper()
	must(b, chromedp.Do(b.ctx, actions...))
}

func (b tab) open(run reports.Run, width int64, scheme string) {
	b.Helper()
	must(b, run.Save(b.TempDir()))
	b.do(chromedp.EmulateViewport(width, 800))
	_, err := chromedp.Call(b.ctx, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{Features: []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: scheme}}})
	must(b, err)
	b.do(chromedp.Navigate(address(run.Report)))
}

func address(path string) string {
	return (&url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(path), "/")}).String()
}

func (b tab) click(selector string) { b.Helper(); b.do(chromedp.Click(chromedp.CSS(selector))) }

// want waits for an expression to have a value, since some events come in a later task.
func (b tab) want(expression string, want any) {
	b.Helper()
	for deadline := time.Now().Add(20 * time.Second); ; time.Sleep(20 * time.Millisecond) {
		got, err := chromedp.Run(b.ctx, chromedp.Evaluate[string]("String("+expression+")"))
		must(b, err)
		if got == fmt.Sprint(want) {
			return
		} else if time.Now().After(deadline) {
			b.Fatalf("%s is %q, want %q", expression, got, fmt.Sprint(want))
		}
	}
}

func (b tab) wantTexts(selector string, want ...string) {
	b.Helper()
	b.want(fmt.Sprintf(`[...document.querySelectorAll(%q)].map(e => e.textContent.trim()).join("|")`, selector), strings.Join(want, "|"))
}

func (b tab) wantCount(selector string, want int) {
	b.Helper()
	b.want(fmt.Sprintf(`document.querySelectorAll(%q).length`, selector), want)
}

// nightly has one of everything that a page can show. Its fourth violation starts folded.
func nightly() reports.Run {
	results := []reports.Result{soaked(1200, 40), covered("sound"), {Name: "slow", Guarantee: properties.AtMostOnce, Verdict: reports.Inconclusive, Reason: "No fault fired."}}
	for i := range 4 {
		result := secondLost()
		result.Name = fmt.Sprint("billing-", i+1)
		result.Violations[0].Replay, result.Violations[0].Trend = "onceover replay lost.json", reports.StillThere
		results = append(results, result)
	}
	results[4].Violations[0].Trend = reports.New
	run := reports.RunOf(results...)
	run.Shards, run.MissingShards = 4, []int{3}
	run.Gone = []reports.Gone{{Processor: "sound", Kind: "lost", Output: "out", Summary: "1 record lost"}}
	return run
}

func TestInABrowser(t *testing.T) {
	ctx := newTab(t).ctx
	lostPath := []string{"#1 fetched in[0]@1  two", "#1 committed offset 2 crash after offset-commit 2", "#1 crashed lost here", "#2 resumed at offset 2"}
	soundPath := []string{"#1 fetched in[0]@0  one", "#1 wrote out  ONE", "#1 committed offset 1"}

	t.Run("first screen", func(t *testing.T) {
		b := tab{t, ctx}
		b.open(nightly(), 1280, "light")
		b.wantTexts("h1", "4 of 7 guarantees violated")
		b.wantTexts("main > .callout", "Shard 3 of 4 is missing.")
		b.wantTexts(".matrix tbody th a", "billing-2", "billing-1", "billing-3", "billing-4", "slow", "soaked", "sound")
		b.wantTexts(".matrix tbody td:nth-child(3):not(:empty)", "lost new", "lost", "lost", "lost")
		b.wantTexts("summary .trend", "new", "still there", "still there", "still there")
		b.wantTexts(".tried li", "crash 1,205", "stop 1")
		b.want(`document.querySelector(".overview").getBoundingClientRect().bottom < innerHeight`, true)
		b.wantTexts(".gone li", "gone sound 1 record lost (lost in out)")
		b.wantTexts("#coverage + section tbody tr", "crash1,2005", "stop10")
		b.wantTexts("#coverage + section .untried:not(i)", "0", "late")
		b.wantCount(".soak .pin", 40)
		b.wantCount(".soak polyline", 3)
	})
	t.Run("mouse", func(t *testing.T) {
		b := tab{t, ctx}
		b.open(nightly(), 1280, "light")
		b.wantTexts("#v1 .heads b", "in[0]", "#1", "#2", "out[0]")
		b.wantTexts("#v1 .fold", "45 s later")
		b.wantTexts("#v1 .lit p", lostPath...)
		b.wantTexts("#v1 .wrong :is(.expected, .actual) > span", "TWO", "nothing")
		b.wantTexts("#v1 pre", "handling two")
		b.click("#v1 .agrees label")
		b.wantTexts("#v1 .lit p", soundPath...)
		b.wantTexts("#v2 .lit p", lostPath...)
		b.click("#v1 .death")
		b.wantTexts("#v1 .lit p", lostPath...)
		b.click("#v1 button")
		b.want(`getSelection().toString()`, "onceover replay lost.json")
		b.wantCount("#v4[open]", 0)
		b.click(`.matrix a[href="#v4"]`)
		b.wantTexts("#v4[open] .lit p", lostPath...)
		b.click(`.matrix a[href="#p7"]`)
		b.wantTexts("#p7[open] .notice", "offsets-behind by one")
		b.wantTexts("#p7 td.untried", "0")
	})
	t.Run("keyboard", func(t *testing.T) {
		b := tab{t, ctx}
		run := nightly()
		b.open(reports.RunOf(run.Results[3]), 1280, "light")
		b.do(chromedp.KeyEvent(kb.Tab + kb.Tab + kb.Tab + kb.Enter))
		b.wantCount("#v1[open]", 0)
		b.do(chromedp.KeyEvent(kb.Enter + kb.Tab + kb.Tab + kb.ArrowDown))
		b.wantTexts("#v1[open] .lit p", soundPath...)
		b.do(chromedp.KeyEvent(kb.Tab))
		b.want(`document.activeElement.ariaLabel`, "Timeline")
	})
	t.Run("narrow, light and dark", func(t *testing.T) {
		b := tab{t, ctx}
		for scheme, page := range map[string]string{"light": "rgb(244, 245, 247)", "dark": "rgb(14, 17, 22)"} {
			b.open(nightly(), 360, scheme)
			b.want(`getComputedStyle(document.body).backgroundColor`, page)
			b.want(`document.documentElement.scrollWidth <= innerWidth`, true)
			b.want(`document.querySelector(".turn").getBoundingClientRect().right < innerWidth`, true)
		}
	})
	t.Run("markup stays text", func(t *testing.T) {
		b := tab{t, ctx}
		run := marked()
		run.Results = slices.Repeat(run.Results, 4)
		b.open(run, 360, "light")
		b.click("#v4 summary")
		b.click("#p4 summary")
		b.wantCount(":is(#v4, #p4) noscript", 0)
		b.wantCount("marquee, [onclick], script + script", 0)
		b.wantTexts(":is(#v1, #v4) .expected code", printedMarkup, printedMarkup)
		b.wantCount(".turn", 4)
		b.want(`document.documentElement.scrollWidth <= innerWidth`, true)
	})
}

// cpuSeconds adds up all of the browser's processes.
func (b tab) cpuSeconds() (seconds float64) {
	info, err := chromedp.CallBrowser(b.ctx, systeminfo.GetProcessInfo, cdp.Empty{})
	must(b, err)
	for _, process := range info.ProcessInfo {
		seconds += process.CPUTime
	}
	return seconds
}

// BenchmarkOpening times a page from its request to the frame after its load.
// ONCEOVER_PAGE names one more to open, such as that of a real run.
func BenchmarkOpening(b *testing.B) {
	browser := newTab(b)
	pages := [][2]string{}
	for _, large := range largeRuns() {
		must(b, large.run.Save(b.TempDir()))
		pages = append(pages, [2]string{large.name, large.run.Report})
	}
	if path := os.Getenv("ONCEOVER_PAGE"); path != "" {
		pages = append(pages, [2]string{"given", path})
	}
	for _, page := range pages {
		b.Run(page[0], func(b *testing.B) {
			t := tab{b, browser.ctx}
			t.do(chromedp.EmulateViewport(1280, 800), chromedp.Navigate(address(page[1])))
			before := t.cpuSeconds()
			for b.Loop() {
				t.do(chromedp.Navigate(address(page[1])))
				_, err := chromedp.Run(t.ctx, chromedp.Evaluate[bool](`new Promise(done => requestAnimationFrame(() => setTimeout(done, 0, true)))`, chromedp.EvalAwaitPromise))
				must(b, err)
			}
			b.ReportMetric(1e3*(t.cpuSeconds()-before)/float64(b.N), "cpu-ms")
			b.ReportMetric(float64(len(read(b, page[1])))/1e3, "kB")
		})
	}
}
