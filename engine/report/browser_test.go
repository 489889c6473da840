package report

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/triage/triage/engine"
)

// patience is how long the browser may take to start, and a page to show what a test wants. Only a failure waits that long.
const patience = 2 * time.Minute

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
	ctx, cancel := chromedp.NewExecAllocator(context.Background(), append(chromedp.DefaultExecAllocatorOptions[:],
		chromedp.ExecPath(path), chromedp.WSURLReadTimeout(patience), chromedp.WindowSize(1400, 900), chromedp.Flag("no-sandbox", os.Getuid() == 0),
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
	page.do(chromedp.EmulateViewport(1400, 900), chromedp.Navigate(url))
	return page
}

func (p tab) do(steps ...chromedp.Action[chromedp.Void]) {
	p.Helper()
	if err := chromedp.Do(p.ctx, steps...); err != nil {
		p.Fatal(err)
	}
}

func (p tab) press(keys string) { p.Helper(); p.do(chromedp.KeyEvent(keys)) }

// search replaces what the search box holds.
func (p tab) search(keys string) {
	p.Helper()
	p.click("[role=tabpanel]:not([hidden]) input")
	p.command("selectAll")
	p.press(kb.Backspace + keys)
}

// command does what a shortcut of the system does, such as "paste".
func (p tab) command(name string) {
	p.Helper()
	for _, event := range []input.DispatchKeyEventParams{{Type: "rawKeyDown", Commands: []string{name}}, {Type: "keyUp"}} {
		if _, err := chromedp.Call(p.ctx, input.DispatchKeyEvent, event); err != nil {
			p.Fatal(err)
		}
	}
}

// eval gives an expression's value once the page has been drawn.
func eval[T any](p tab, expression string) T {
	p.Helper()
	value, err := chromedp.Run(p.ctx, chromedp.Evaluate[T](
		"new Promise((done) => requestAnimationFrame(() => setTimeout(done))).then(() => "+expression+")", chromedp.EvalAwaitPromise))
	if err != nil {
		p.Fatal(err)
	}
	return value
}

// await evaluates an expression until its value is good, and fails the test if it never is.
func await[T any](p tab, expression string, good func(T) bool, want any) T {
	p.Helper()
	for deadline := time.Now().Add(patience); ; {
		got := eval[T](p, expression)
		if good(got) {
			return got
		}
		if time.Now().After(deadline) {
			p.Fatalf("%s\nis %#v, want %q", expression, got, want)
		}
	}
}

func visible(selector string) string {
	return "[...document.querySelectorAll(" + strconv.Quote(selector) + ")].filter((e) => e.checkVisibility())"
}

// click puts the mouse on the first element that can be seen and, if any is given, has that text.
func (p tab) click(selector string, text ...string) {
	p.Helper()
	at := await(p, visible(selector)+".filter((e) => e.textContent.includes("+strconv.Quote(strings.Join(text, ""))+`)).slice(0, 1).flatMap((e) => {
		e.scrollIntoView({block: "nearest"});
		const box = e.getClientRects()[0];
		return [box.x + box.width / 2, box.y + box.height / 2];
	})`, func(at []float64) bool { return len(at) > 0 }, "something to click")
	p.do(chromedp.MouseClickXY(at[0], at[1]))
}

// pick types the start of an option's name into a menu.
func (p tab) pick(menu, keys string) {
	p.Helper()
	p.do(chromedp.Focus(chromedp.CSS("select[name=" + menu + "]")))
	p.press(keys)
}

// want checks that there is a visible element for each string, and that it holds that string.
func (p tab) want(selector string, want ...string) {
	p.Helper()
	await(p, visible(selector)+".map((e) => e.value && e.tagName === 'INPUT' ? e.value : e.textContent)",
		func(got []string) bool { return slices.EqualFunc(got, want, strings.Contains) }, want)
}

func (p tab) wantValue(expression, want string) {
	p.Helper()
	await(p, "String("+expression+")", func(got string) bool { return got == want }, want)
}

func (p tab) wantAddress(hash string) { p.Helper(); p.wantValue("location.hash", hash) }

func (p tab) run(statement string) {
	p.Helper()
	p.do(chromedp.Evaluate[chromedp.Void](statement))
}

// clipboard returns what a paste gives.
func (p tab) clipboard() string {
	p.Helper()
	p.run(`window.pasted = ""; addEventListener("paste", (e) => { window.pasted = e.clipboardData.getData("text/plain"); e.preventDefault() }, {once: true})`)
	p.command("paste")
	return await(p, "window.pasted", func(got string) bool { return got != "" }, "text")
}

// copyWith presses one of the buttons that copy.
func (p tab) copyWith(label string) string {
	p.Helper()
	// The button says "Copied" for a while after an earlier press, which click waits out.
	p.run(`document.querySelector("[aria-live]").replaceChildren()`)
	p.click(".detail button", label)
	p.want("[aria-live]", "Copied the "+strings.TrimPrefix(label, "Copy "))
	return p.clipboard()
}

// insert enters text at once, as a paste does.
func (p tab) insert(text string) {
	p.Helper()
	if _, err := chromedp.Call(p.ctx, input.InsertText, input.InsertTextParams{Text: text}); err != nil {
		p.Fatal(err)
	}
}
