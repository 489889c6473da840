package report

import (
	"slices"
	"strings"
	"testing"

	"github.com/chromedp/cdproto/accessibility"
	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/triage/triage/engine"
	"github.com/triage/triage/native"
)

const (
	listed  = "[role=option]"
	marked  = "[role=option][aria-selected=true]"
	heading = ".detail h2"
)

// richReport is the sample with a test, a log, owners, variants, a history and a stack that was not read.
func richReport() *engine.Report {
	r := sampleReport()
	r.Summary.UnreadStacks, r.Summary.FirstUnread = 1, "odd.log:12"
	thrown, corrupt, known := &r.Groups[0], &r.Groups[1], &r.Groups[4]
	thrown.Owner, corrupt.Owner = "@shop/money @ada", "the cart team"
	_ = thrown.Tags.UnmarshalJSON([]byte(`["disk", "paged"]`))
	thrown.Example.Test = native.TestCase{Suite: "shop.OrdersTest", Name: "placesTwice"}
	thrown.Example.Log = native.LogRecord{
		Level: "ERROR", Logger: "shop.Api", Message: "giving up", Before: []string{"WARN retrying"}, Fields: map[string]string{"trace_id": "4bf9"},
	}
	corrupt.Example.Flags, corrupt.Example.Libraries = []string{"-Xmx512m", "-Xjit:count=0"}, []string{"/opt/libtill.so"}
	corrupt.Example.Memory = native.MemorySizes{HeapUsed: 300 << 20, HeapMax: 2 << 30}
	thrown.Variants = []engine.Variant{
		{Variant: "disk full", Count: 1, Status: engine.StatusNew, Frames: []string{"File.write", "Ledger.append", "Orders.place"}, Nearest: []engine.Neighbor{{
			Fingerprint: known.Fingerprint, Signature: known.Signature, Variant: "disk gone", Score: 0.8, From: "run", Known: true,
			Frames: []string{"File.write", "Ledger.flush", "Ledger.close", "Orders.place"},
		}}},
		{Variant: "quota exceeded", Count: 3, Status: engine.StatusKnown},
	}
	known.Trend, known.History = engine.TrendRising, &engine.History{
		Count: 43, FirstSeen: "2026-02-10T08:00:00Z", LastSeen: "2026-03-02T12:00:00Z", Releases: []string{"2.3", "2.4"},
		Days: []engine.DayCount{{Day: "2026-02-10", Count: 1}, {Day: "2026-03-01", Count: 2}, {Day: "2026-03-02", Count: 40}},
	}
	return r
}

func TestHTML(t *testing.T) {
	browser := startBrowser(t)
	for _, test := range []struct {
		name   string
		report *engine.Report
		hash   string
		steps  func(tab)
	}{
		{"search", richReport(), "", searchSteps},
		{"filters and order", richReport(), "", filterSteps},
		{"back, forward and reload", richReport(), "", historySteps},
		{"links", richReport(), "#v1:gone", linkSteps},
		{"copying", richReport(), "", copySteps},
		{"the keyboard", richReport(), "", keyboardSteps},
		{"a screen reader", richReport(), "", screenReaderSteps},
		{"a group's facts", richReport(), "", factSteps},
		{"a phone", richReport(), "", phoneSteps},
		{"locks", richReport(), "#view=locks", lockSteps},
		{"the flame graph", flameReport(), "#view=flame", flameSteps},
		{"an outlier in time", outlierReport(), "", outlierSteps},
		{"5,000 groups", manyGroups(), "", largeSteps},
		{"a group with no example", bareReport(), "", bareSteps},
		{"hostile text", hostileReport(hostile), "", hostileSteps},
		{"no findings", &engine.Report{}, "", func(page tab) { page.want("main", "No rule or script found anything") }},
	} {
		t.Run(test.name, func(t *testing.T) { test.steps(open(t, browser, saveHTML(t, test.report)+test.hash)) })
	}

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

// find pastes a query into the search box, and checks which groups are listed.
func (p tab) find(query string, want ...string) {
	p.Helper()
	p.search("")
	p.insert(query)
	p.want("#search", query)
	p.want(listed, want...)
}

func searchSteps(page tab) {
	page.want(listed, "Ledger.append", "STACK_CORRUPT", "OrderFailed", "deadlock", "Ledger.flush")
	for _, search := range [][]string{
		{"FILE.write", "Ledger.append", "Ledger.flush"},
		{"at shop.Cart.close(Cart.java:41)", "STACK_CORRUPT"},
		{"file.write -old.log", "Ledger.append"},
		{"at app//shop.Bank.enter(Bank.java:99) ~[shop.jar:1.0]", "deadlock"},
		{"at shop/Cart.close(Cart.java:41(Compiled Code))", "STACK_CORRUPT"},
		{"at shop/Cart.close (shop@1.0/Cart.java:41)", "STACK_CORRUPT"},
		{`"b" java.lang.Thread.State: BLOCKED (on object monitor) at shop.Till.enter(Till.java:2) - waiting to lock <0x70> (a shop.Till)`, "deadlock"},
		{"at shop.Till.<enter>$(String[] args)", "deadlock"},
		{`at shop.Till.enter(Int32 id) in C:\src\Till.cs:line 7`, "deadlock"},
		{"Caused by: java.io.IOException: disk full at shop.Ledger.append(Ledger.java:12) ... 2 more", "Ledger.append", "Ledger.flush"},
		{"at shop.Cart`1+<close>d__2.MoveNext()", "STACK_CORRUPT"},
		{"J 812 c2 shop.Till.enter(I)V shop@1.0 (33 bytes) @ 0x00007f01 [0x00007f00+0x1]", "deadlock"},
		{"4XENATIVESTACK release+0x52 (0x00007F03 [libshop.so+0x1d4])", "STACK_CORRUPT"},
		{`"for each other"`, "deadlock"},
		{"placesTwice @ada paged retrying 4bf9 quota", "Ledger.append"},
		{"-xjit:count=0 libtill"},
		{`"-xjit:count=0" libtill`, "STACK_CORRUPT"},
	} {
		page.find(search[0], search[1:]...)
	}
	page.search("thrown-by-nothing")
	page.want(".detail", "No group matches")
}

func filterSteps(page tab) {
	page.click("button[value=new]")
	page.want(listed, "regression", "STACK_CORRUPT", "OrderFailed", "deadlock")
	page.click("button[value=warning]")
	page.want(listed, "deadlock")
	page.click(".finder button", "Clear")
	page.click("button[value=failing]")
	page.want(listed, "regression", "STACK_CORRUPT", "OrderFailed")
	page.click("button[value=trend]")
	page.want(listed, "regression", "STACK_CORRUPT", "OrderFailed", "rising")
	page.click(".finder button", "Clear")

	page.pick("sort", kb.ArrowDown)
	page.want(listed, "4×", "2×", "1×", "1×", "1×")
	page.pick("sort", kb.ArrowDown)
	page.want(listed, "error", "error", "error", "error", "warning")
	page.pick("sort", kb.ArrowDown)
	page.want(listed, "STACK_CORRUPT", "Ledger.flush", "Ledger.append", "OrderFailed", "deadlock")
	page.pick("owner", "the")
	page.want(listed, "the cart team")
	page.click(".finder button", "Clear")
	page.pick("tag", "p")
	page.want(listed, "[disk, paged]")
	page.click(".labels a", "@ada")
	page.wantAddress("#owner=%40ada")
	page.want(listed, "Ledger.append")
}

func historySteps(page tab) {
	page.click(listed, "STACK_CORRUPT")
	page.click(listed, "deadlock")
	page.wantAddress("#v1-dddd")
	page.run("history.back()")
	page.want(heading, "STACK_CORRUPT")
	page.run("history.forward()")
	page.want(heading, "deadlock")

	// The address lets go of a group that the search hides, and all the typing is one step.
	page.search("ledger")
	page.wantAddress("#q=ledger")
	page.run("history.back()")
	page.wantAddress("#v1-dddd")
	page.wantValue("document.getElementById('search').value", "")
	page.run("history.forward()")
	page.want(listed, "Ledger.append", "Ledger.flush")

	page.click("button[value=known]")
	page.click("#tab-locks")
	page.wantAddress("#view=locks&q=ledger&status=known")
	page.do(chromedp.Reload())
	page.want("[role=tab][aria-selected=true]", "Locks")
	page.click("#tab-groups")
	page.want("#search, [aria-pressed=true], "+heading, "ledger", "known", "Ledger.flush")
}

func linkSteps(page tab) {
	page.want(".detail", "v1:gone is not in this report")
	page.want(marked)
	page.run(`location.hash = "#v1-dddd&q=ledger&status=known"`)
	page.want(marked, "deadlock")
	page.wantAddress("#v1-dddd")
	page.run(`location.hash = "#v1%2Daaaa&sort=toString&view=nothing&zoom=%"`)
	page.click(".detail a.mono")
	page.want(marked, "Ledger.flush")
	page.click(".notice a")
	page.want("header .notice, #panel-notes", "odd.log:12 looks like a stack", "shop.jar")
}

func copySteps(page tab) {
	page.search("append")
	w := thrownWalk()
	for label, want := range map[string]string{
		"Copy fingerprint": "v1-aaaa",
		"Copy link":        eval[string](page, "location.href.split('#')[0]") + "#v1-aaaa",
		"Copy stack":       strings.Join(asPrinted(&w, ""), "\n") + "\n",
	} {
		if got := page.copyWith(label); got != want {
			page.Errorf("%s gives %q, want %q", label, got, want)
		}
	}

	page.search("corrupt")
	page.want(heading, "STACK_CORRUPT")
	page.run(`Object.defineProperty(navigator, "clipboard", {value: undefined})`)
	if got := page.copyWith("Copy fingerprint"); got != "v1-bbbb" {
		page.Errorf("as over HTTP, the fingerprint is copied as %q", got)
	}
	page.run(`getSelection().selectAllChildren(document.querySelector(".frames"))`)
	page.command("copy")
	if got := page.clipboard(); !strings.Contains(got, "shop.Cart.release (Cart.java:80)\nshop.Cart.close (Cart.java:41)\n") {
		page.Errorf("a selection is copied as %q", got)
	}
}

func keyboardSteps(page tab) {
	// Unlike a keyboard, chromedp types a key even if the page cancels it.
	page.press("/" + kb.Backspace + "shop" + kb.Enter + kb.ArrowDown + "jj")
	page.want(marked, "deadlock")
	page.wantAddress("#v1-dddd&q=shop")
	page.press("k" + kb.End + kb.Enter)
	page.want(".detail:focus h2", "Ledger.flush")
	page.press(kb.Tab)
	page.want(":focus", "Copy fingerprint")
	page.press(kb.Escape + kb.Home)
	page.want(":focus [aria-selected=true]", "Ledger.append")

	page.click("#tab-groups")
	page.press(kb.ArrowRight + kb.Tab + kb.Tab + kb.ArrowDown + kb.ArrowRight + kb.Enter)
	page.want(".flame button", "all threads", "Main.main")
	page.want(".caption", "shop.Main.main: 4 threads, 40.0%")
	page.press(kb.Escape)
	page.want(".flame button", "all threads", "Thread.run", "Main.main", "Till.enter", "Bank.enter")
	page.want(".flame :focus", "all threads")
}

func screenReaderSteps(page tab) {
	controls := []string{"button", "link", "searchbox", "combobox", "listbox", "option", "tab", "tabpanel", "image", "region"}
	for _, view := range []string{"groups", "flame", "locks"} {
		page.click("#tab-" + view)
		page.want("[role=tabpanel]", "")
		tree, err := chromedp.Call(page.ctx, accessibility.GetFullAXTree, accessibility.GetFullAXTreeParams{})
		if err != nil {
			page.Fatal(err)
		}
		met := 0
		for _, node := range tree.Nodes {
			if node.Ignored || !slices.Contains(controls, strings.Trim(string(node.Role.Value), `"`)) {
				continue
			}
			met++
			if node.Name == nil || string(node.Name.Value) == `""` {
				page.Errorf("%s has a %s with no name", view, node.Role.Value)
			}
		}
		if met < 6 {
			page.Errorf("%s has %d controls", view, met)
		}
	}
}

func factSteps(page tab) {
	page.want(".labels dd", "shop.OrdersTest > placesTwice", "@shop/money@ada", "diskpaged")
	page.want(".log pre, .log code", "WARN retrying", "ERROR shop.Api: giving up", "trace_id=4bf9")
	page.want(".detail td.wide", "disk full", "quota exceeded")
	page.want(".detail summary", "known 80% alike: java.io.IOException in shop.Ledger.flush")
	page.want(".versus ins", "Ledger.append", "full", "Ledger.append")
	page.want(".versus del", "Ledger.flush", "gone", "Ledger.flush", "Ledger.close")
	page.want(".versus tr:last-child td", "Orders.place", "Orders.place")

	page.click(".versus a")
	page.want(".detail .bar .badge", "known", "rising")
	page.want(".detail .axis", "2026-02-10up to 40 per day2026-03-02", "")
	page.click("summary", "Counts by day")
	page.want("details tbody tr", "2026-03-0240", "2026-03-012", "2026-02-101")

	page.click(listed, "STACK_CORRUPT")
	page.want(".frame.cleanup", "shop.Cart.close (Cart.java:41)FINALLY")
	page.want(".frame:has(.badge.error)", "Filter14.next (Filter14.java:24)last good frame")
	page.want(".verdict.error", "STACK_CORRUPT (walked): return address")
	page.want(".advice", "corrupt-in-finally: Start with")
	page.want(".detail .axis", "up to 1 per 6 hours")
	for _, name := range []string{"Memory", "Flags (2)", "Libraries (1)"} {
		page.click("summary", name)
	}
	page.want("details dd, details pre", "300.0 MiB used, 2.0 GiB at most", "-Xmx512m\n-Xjit", "libtill.so")
}

func phoneSteps(page tab) {
	const overflowing = `[document.documentElement, ...document.querySelectorAll(".card, [role=tabpanel]")].filter((e) => e.scrollWidth > e.clientWidth).length`
	page.do(chromedp.EmulateViewport(375, 700))
	page.want(heading)
	page.wantValue(overflowing, "0")
	for _, name := range []string{"Ledger.append", "STACK_CORRUPT", "deadlock"} {
		page.click(listed, name)
		page.want(heading+", "+listed, name)
		page.wantValue(overflowing, "0")
		page.click("button.back")
		page.want(heading+", "+marked, name)
	}
	// The arrows only move here, and Enter opens.
	page.press(kb.ArrowUp + kb.ArrowUp)
	page.want(heading+", "+marked, "STACK_CORRUPT")
	page.press(kb.Enter)
	page.want(".detail:focus h2", "STACK_CORRUPT")
	page.run("history.back()")
	page.want(":focus [aria-selected=true]", "STACK_CORRUPT")
	for _, view := range []string{"flame", "locks", "unmoved", "notes"} {
		page.click("#tab-" + view)
		page.wantValue(overflowing, "0")
	}
}

func lockSteps(page tab) {
	page.want(".wait",
		"a waits for shop.Bank@0x10, held by b", "b waits for shop.Till@0x10, held by a", "late waits for shop.Bank@0x10, held by b",
		"backup root blocker: holds up 7 threads", "writer waits for shop.Disk@0x10, held by backup",
		`6 threads wait for shop.Cache@0x10, held by writer "http-0", "http-1"`)
	page.want(".ring > li > .wait > .thread", "a", "b")
	page.want(".waiters .waiters .thread", "6 threads")
}

// flameReport has a stack that is too rare to draw.
func flameReport() *engine.Report {
	rare := engine.FlameNode{Function: "shop.Audit.run", Walks: 1, Children: []engine.FlameNode{{Function: "shop.Needle.find", Walks: 1}}}
	run := engine.FlameNode{Function: "java.lang.Thread.run", Walks: 9000, Children: []engine.FlameNode{rare, {Function: "shop.Till.enter", Walks: 8000}}}
	return &engine.Report{Threads: &engine.Threads{Flame: engine.FlameNode{Walks: 9000, Children: []engine.FlameNode{run}}, FlameLeftOut: 12}}
}

func flameSteps(page tab) {
	page.want(".flame button", "all threads", "Thread.run", "Till.enter")
	page.want(".undrawn-stacks", "of 1 thread are too narrow to draw; zoom in or search for them. Those of 12 threads with rare stacks did not fit")
	page.search("shop.")
	page.want("[role=status]", "Found 3 functions in 8,001 threads")
	page.search("at shop.Needle.find(Needle.java:3)")
	page.want(".flame .holds", "Thread.run")
	page.click(".results button.link")
	page.want(".flame button", "Audit.run", "Thread.run", "all threads", "Needle.find")
	page.do(chromedp.Reload())
	page.want(".flame .match", "Needle.find")
	page.press(kb.Escape)
	page.want(".flame button", "all threads", "Thread.run", "Till.enter")
}

func outlierReport() *engine.Report {
	r := largeReport(1, 22)
	r.Groups[0].Sightings[20].Time, r.Groups[0].Sightings[21].Time = "1970-01-01T00:00:00Z", "2099-01-01T00:00:00Z"
	return r
}

func outlierSteps(page tab) {
	page.want(".finder .axis", "2026-03-01up to 1 per day2026-03-20")
	page.want(".finder .undrawn", "Not drawn: 1 earlier, from 1970-01-01; 1 later, to 2099-01-01")
}

func manyGroups() *engine.Report {
	r := largeReport(5000, 2)
	r.Warnings = []string{"this gives the page a second tab"}
	return r
}

func largeSteps(page tab) {
	// Rows must cover the list from its top edge to its bottom edge.
	const isFilled = `((box) => [box.top + 2, box.bottom - 2].every((y) => document.elementFromPoint(box.x + 20, y)?.closest("[role=option]")))(
		document.querySelector("[role=listbox]").getBoundingClientRect())`
	page.search(kb.Enter + kb.End + strings.Repeat(kb.PageUp, 30))
	page.want(marked, "Job4699.")
	page.wantAddress("#v1-4699")
	if n := eval[int](page, `document.querySelectorAll("#app *").length`); n > 1000 {
		page.Errorf("%d elements", n)
	}
	for _, size := range [][2]int64{{1400, 1600}, {900, 600}, {1200, 1000}} {
		page.do(chromedp.EmulateViewport(size[0], size[1]))
		page.wantValue(isFilled, "true")
	}
	// So it is after a resize behind another tab, and after scrolling away from the marked row.
	page.click("[role=tab]:last-child")
	page.do(chromedp.EmulateViewport(1400, 900))
	page.click("#tab-groups")
	page.wantValue(isFilled, "true")
	page.run(`document.querySelector("[role=listbox]").scrollTop = 9000`)
	page.wantValue(isFilled, "true")
	page.wantValue(`document.getElementById(document.querySelector("[role=listbox]").getAttribute("aria-activedescendant")).ariaSelected`, "true")
	page.search("job4321.")
	page.want(heading+", "+listed, "Job4321", "Job4321")
}

// bareReport has a group that failed 30 tests, and that the report has no example for.
func bareReport() *engine.Report {
	r := largeReport(2, 30)
	r.Groups[0].Signature = "fail-fast @ shop.Job0.run"
	g := &r.Groups[1]
	g.Signature, g.Example = "java.io.IOException @ shop.Ledger.append < shop.Orders.lambda$place$", nil
	g.Variants = []engine.Variant{{Variant: "disk full", Status: engine.StatusNew, Frames: []string{"shop.Ledger.append", "shop.Api.post"}}}
	for n, i := range g.Findings {
		r.Findings[i].Message = "test case" + number(n) + " failed"
	}
	return r
}

func bareSteps(page tab) {
	for _, search := range [][]string{
		{"case29", "Ledger.append"},
		{"Process terminated. at shop.Job0.run()", "Job0"},
		{"at shop.Job0.run() -failed-walk"},
		{"at shop.Api.post(Api.java:1)", "Ledger.append"},
		{"java.io.IOException: sdb is full at shop.Ledger.append(Ledger.java:3) at shop.Orders.lambda$place$2(Orders.java:4) at shop.Cron.run(Cron.java:5)", "Ledger.append"},
		{"java.io.IOException: sdb is full at shop.Ledger.append(Ledger.java:3) at shop.Cron.run(Cron.java:5)"},
	} {
		page.find(search[0], search[1:]...)
	}
	page.find("ledger", "Ledger.append")
	page.want(".frame", "shop.Ledger.append", "shop.Api.post")
	page.click("summary", "29 other messages")
	page.click(".finding button", "9 left")
	page.want(".finding details p:last-child", "case29")
}

func hostileSteps(page tab) {
	page.want(heading, pageLine(hostile))
	page.run(`document.querySelectorAll("details").forEach((d) => { d.open = true })`)
	page.want(".versus, .log", "<img src=x", "<img src=x")
	for _, name := range []string{"flame", "locks", "unmoved", "notes"} {
		page.click("#tab-" + name)
		page.want("#panel-"+name, "</script></pre></code><img src=x")
	}
	page.wantValue(`document.querySelectorAll("img, a:not([href^='#'])").length`, "0")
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
