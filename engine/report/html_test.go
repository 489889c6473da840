package report

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/triage/triage/engine"
	"github.com/triage/triage/native"
)

// A tab is a report that is open in headless Chromium.
type tab struct {
	testing.TB
	ctx context.Context
}

// startBrowser starts Chromium with a fresh profile, or skips the test.
func startBrowser(t testing.TB) context.Context {
	path, err := exec.LookPath("chromium")
	if err != nil || testing.Short() {
		t.Skip("needs chromium on PATH, and no -short")
	}
	ctx, cancel := context.WithTimeout(context.Background(), 5*time.Minute)
	t.Cleanup(cancel)
	ctx, cancel = chromedp.NewExecAllocator(ctx, append(chromedp.DefaultExecAllocatorOptions[:],
		chromedp.ExecPath(path), chromedp.WindowSize(1400, 900), chromedp.Flag("no-sandbox", os.Getuid() == 0),
		chromedp.Flag("disable-background-networking", true), chromedp.Flag("disable-component-update", true),
		chromedp.Flag("disable-sync", true), chromedp.Flag("no-first-run", true), chromedp.Flag("disable-quic", true))...)
	t.Cleanup(cancel)
	ctx, cancel = chromedp.NewContext(ctx)
	t.Cleanup(cancel)
	if err := chromedp.Do(ctx); err != nil {
		t.Fatal(err)
	}
	return ctx
}

func saveHTML(t testing.TB, r *engine.Report) (url string) {
	path := filepath.Join(t.TempDir(), "report.html")
	if err := os.WriteFile(path, []byte(written(t, HTML, r, Options{})), 0o644); err != nil {
		t.Fatal(err)
	}
	return fileURI(filepath.ToSlash(path))
}

// open loads a page. The test fails if the page throws, or breaks its own policy.
func open(t *testing.T, ctx context.Context, url string) tab {
	messages := chromedp.Console(ctx)
	page := tab{t, ctx}
	t.Cleanup(func() {
		page.do(chromedp.Evaluate[chromedp.Void](`console.log("end")`))
		for m, err := range messages {
			if err != nil || m.Text == "end" {
				break
			}
			t.Errorf("console: %s", m)
		}
	})
	page.do(chromedp.Navigate(url))
	return page
}

func (p tab) do(steps ...chromedp.Action[chromedp.Void]) {
	p.Helper()
	if err := chromedp.Do(p.ctx, steps...); err != nil {
		p.Fatal(err)
	}
}

func (p tab) press(keys string) { p.Helper(); p.do(chromedp.KeyEvent(keys)) }

// search uses the shortcut. Unlike a keyboard, chromedp types a key even if the page cancels it.
func (p tab) search(keys string) { p.Helper(); p.press("/" + kb.Backspace + keys) }

func (p tab) click(selector string) {
	p.Helper()
	p.do(chromedp.Evaluate[chromedp.Void]("document.querySelector(`" + selector + "`).click()"))
}

// texts returns the text of each element that matches, once pending events have run.
func (p tab) texts(selector string) []string {
	p.Helper()
	texts, err := chromedp.Run(p.ctx, chromedp.Evaluate[[]string](
		"new Promise((done) => requestAnimationFrame(() => setTimeout(done))).then(() => [...document.querySelectorAll(`"+selector+"`)].map((e) => e.textContent))",
		chromedp.EvalAwaitPromise))
	if err != nil {
		p.Fatal(err)
	}
	return texts
}

// want checks that there is an element for each string, and that it holds that string.
func (p tab) want(selector string, want ...string) {
	p.Helper()
	if got := p.texts(selector); !slices.EqualFunc(got, want, strings.Contains) {
		p.Errorf("%s is %q, want %q", selector, got, want)
	}
}

func TestHTML(t *testing.T) {
	browser := startBrowser(t)

	t.Run("search, filters and keys", func(t *testing.T) {
		page := open(t, browser, saveHTML(t, sampleReport()))
		page.want("[role=option]", "Ledger.append", "STACK_CORRUPT", "OrderFailed", "deadlock", "Ledger.flush")
		page.search("FILE.write")
		page.want("[role=option]", "Ledger.append", "Ledger.flush")
		page.press(kb.Enter + kb.ArrowDown)
		page.want(".detail h2", "Ledger.flush")
		page.search("-old.log thrown-by-nothing")
		page.want(".detail", "No group matches")
		page.press(strings.Repeat(kb.Backspace, len("thrown-by-nothing")) + kb.Enter + kb.Home)
		page.click(".finder button.error")
		page.want("[role=option]", "Ledger.append", "STACK_CORRUPT", "OrderFailed")
		// A link to a group that is filtered out clears the filters.
		page.click(".detail a.mono")
		page.want("[role=option][aria-selected=true]", "Ledger.flush")
	})

	t.Run("a corrupt stack", func(t *testing.T) {
		page := open(t, browser, saveHTML(t, sampleReport())+"#v1-bbbb")
		page.want(".frame.cleanup", "shop.Cart.closeFINALLY")
		page.want(".frame:has(.badge.error)", "Filter14.nextlast good frame")
		page.want(".verdict.error", "STACK_CORRUPT (walked): return address")
		page.want(".advice", "corrupt-in-finally: Start with")
		page.want(".detail .axis", "up to 1 per 6 hours")
		page.want(".detail .bins .new", "", "", "", "")
	})

	t.Run("graphs", func(t *testing.T) {
		page := open(t, browser, saveHTML(t, sampleReport()))
		page.press(kb.Tab + kb.ArrowRight)
		page.want(".flame button", "all threads", "Thread.run", "Main.main", "Till.enter", "Bank.enter")
		page.press(kb.Tab + kb.Tab + kb.ArrowDown + kb.ArrowRight + kb.Enter)
		page.want(".flame button", "all threads", "Main.main")
		page.want(".caption", "shop.Main.main: 4 threads, 40.0%")
		page.click("#tab-locks")
		page.want("#panel-locks g.error text:first-of-type", "a", "b")
		page.want("#panel-locks g:not(.error) text:first-of-type", "late", "backup", "writer", "6 threads")
	})

	t.Run("hostile text", func(t *testing.T) {
		page := open(t, browser, saveHTML(t, hostileReport(hostile)))
		for _, name := range []string{"flame", "locks", "unmoved", "notes"} {
			page.click("#tab-" + name)
			page.want("#panel-"+name, "</script></pre></code><img src=x")
		}
		page.want(".detail h2", pageLine(hostile))
		page.want("img, a:not([href^='#'])")
	})

	t.Run("no findings", func(t *testing.T) {
		open(t, browser, saveHTML(t, &engine.Report{})).want("main", "No rule or script found anything")
	})

	t.Run("only what is in view is built", func(t *testing.T) {
		page := open(t, browser, saveHTML(t, largeReport(2000, 2)))
		page.search(kb.Enter + kb.End)
		page.want("[role=option][aria-selected=true]", "Job1999")
		if n := len(page.texts("#app *")); n > 1000 {
			t.Errorf("%d elements", n)
		}
	})

	t.Run("without scripts", func(t *testing.T) {
		if _, err := chromedp.Call(browser, emulation.SetScriptExecutionDisabled, emulation.SetScriptExecutionDisabledParams{Value: true}); err != nil {
			t.Fatal(err)
		}
		tab{t, browser}.do(chromedp.Navigate(saveHTML(t, hostileReport(hostile))))
		got, err := chromedp.Run(browser, chromedp.Evaluate[string](`document.querySelector("#plain pre").textContent`))
		if err != nil || got != written(t, Text, hostileReport(hostile), Options{}) {
			t.Errorf("got %v and\n%s", err, got)
		}
	})
}

func TestPageKeepsBothEndsOfALongStack(t *testing.T) {
	var frames []native.Frame
	for i := range 10_000 {
		frames = append(frames, native.Frame{Function: "f", File: "F", Line: i + 1})
	}
	p := newPage(newCatalog(&engine.Report{}), Options{})
	s := p.stack("", &native.Walk{Frames: frames})
	if len(s.Folds) != 1 || len(s.Frames)+s.Folds[0].LeftOut != len(frames) || p.Frames[s.Frames[len(s.Frames)-1]].Where != "F:10000" {
		t.Errorf("%d frames, with folds %+v", len(s.Frames), s.Folds)
	}
}

func TestALargeLockGraphCountsWhatItLeavesOut(t *testing.T) {
	if g := layOut(chainOf(1000).Walks); len(g.Nodes) != maxGraphNodes || len(g.Nodes)+g.LeftOut != 1001 {
		t.Errorf("%d nodes and %d left out", len(g.Nodes), g.LeftOut)
	}
}

// BenchmarkPage uses 100,000 sightings in 20,000 groups.
func BenchmarkPage(b *testing.B) {
	browser, url := startBrowser(b), saveHTML(b, largeReport(20_000, 5))
	b.Run("open", func(b *testing.B) {
		for page := (tab{b, browser}); b.Loop(); {
			page.do(chromedp.Navigate(url))
			page.want(".detail h2", "Job0")
		}
	})
	b.Run("search", func(b *testing.B) {
		page := tab{b, browser}
		page.do(chromedp.Navigate(url))
		for page.search("job1999"); b.Loop(); {
			page.press("9" + kb.Backspace)
			page.want(".detail h2", "Job19999")
		}
	})
}
