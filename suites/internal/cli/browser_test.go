package cli

import (
	"context"
	"encoding/json"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/cdproto/log"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/cdproto/runtime"
	"github.com/chromedp/chromedp"

	"github.com/squall/squall/suites/internal/realtest"
)

type browser struct {
	*testing.T
	ctx context.Context
}

// openBrowser fails the test if a page logs an error, throws, or asks for anything but a file of its own.
func openBrowser(t *testing.T) browser {
	options := append(chromedp.DefaultExecAllocatorOptions[:], chromedp.ExecPath(realtest.Program(t, "chromium", "chromium-browser", "google-chrome")),
		chromedp.Flag("disable-quic", true), chromedp.Flag("disable-component-update", true))
	if os.Geteuid() == 0 {
		options = append(options, chromedp.NoSandbox)
	}
	var mutex sync.Mutex
	var trouble []string
	requests := 0
	// A wait for something that never comes would otherwise have no end.
	limited, cancel := context.WithTimeout(context.WithoutCancel(t.Context()), 5*time.Minute)
	t.Cleanup(cancel)
	allocated, free := chromedp.NewExecAllocator(limited, options...)
	ctx, closeTab := chromedp.NewContext(allocated, chromedp.WithListener(func(event any) {
		mutex.Lock()
		defer mutex.Unlock()
		switch e := event.(type) {
		case *runtime.EventExceptionThrown:
			trouble = append(trouble, e.ExceptionDetails.Text+" "+e.ExceptionDetails.Exception.Description)
		case *runtime.EventConsoleAPICalled:
			trouble = append(trouble, fmt.Sprint("console ", e.Type))
		case *log.EventEntryAdded:
			trouble = append(trouble, e.Entry.Text)
		case *network.EventRequestWillBeSent:
			if requests++; !strings.HasPrefix(e.Request.URL, "file:") && !strings.HasPrefix(e.Request.URL, "data:") {
				trouble = append(trouble, "a request for "+e.Request.URL)
			}
		}
	}))
	t.Cleanup(func() {
		closeTab()
		free()
		mutex.Lock()
		defer mutex.Unlock()
		if len(trouble) > 0 || requests == 0 {
			t.Errorf("%d requests seen, and: %q", requests, trouble)
		}
	})
	return browser{t, ctx}
}

func (b browser) do(actions ...chromedp.Action[chromedp.Void]) {
	b.Helper()
	if err := chromedp.Do(b.ctx, actions...); err != nil {
		b.Fatal(err)
	}
}

// open loads a page anew, and waits for a timeline. The path may have an address after a #.
func (b browser) open(path string) {
	b.Helper()
	path, fragment, _ := strings.Cut(path, "#")
	b.openFile(1400, path, fragment)
}

func (b browser) openFile(width int64, path, fragment string) {
	b.Helper()
	absolute, _ := filepath.Abs(path)
	address := (&url.URL{Scheme: "file", Path: absolute}).String()
	if fragment != "" {
		address += "#" + fragment
	}
	b.do(chromedp.EmulateViewport(width, 1000), chromedp.Navigate("about:blank"), chromedp.Navigate(address))
	if filepath.Base(path) == "report.html" {
		b.do(ready)
	}
}

func (b browser) evaluate(expression string) string {
	b.Helper()
	text, err := chromedp.Run(b.ctx, chromedp.Evaluate[string]("String("+expression+")"))
	if err != nil {
		b.Fatal(err)
	}
	return text
}

func (b browser) text(selector string) string {
	b.Helper()
	return b.evaluate(fmt.Sprintf("document.querySelector(%q).innerText", selector))
}

// A plain string would also find the selector's own text in the style sheet.
var (
	ready = chromedp.WaitReady(chromedp.CSS("body[data-ready]"))
	click = func(selector chromedp.CSS) chromedp.Action[chromedp.Void] { return chromedp.Click(selector) }
	focus = func(selector chromedp.CSS) chromedp.Action[chromedp.Void] { return chromedp.Focus(selector) }
)

// all returns the texts of the elements that are not hidden, a line each.
func (b browser) all(selector string) string {
	b.Helper()
	return b.evaluate(fmt.Sprintf(
		`[...document.querySelectorAll(%q)].filter((e) => e.checkVisibility()).map((e) => e.title || e.textContent).join("\n")`, selector))
}

// await waits for what a browser does in its own time, such as scrolling.
func (b browser) await(condition string) {
	b.Helper()
	if _, err := chromedp.Run(b.ctx, chromedp.Poll[bool]("Boolean("+condition+")", chromedp.WithPollingTimeout(time.Minute))); err != nil {
		b.Fatalf("%s: %v", condition, err)
	}
}

func (b browser) mustBe(expression, want string) {
	b.Helper()
	if got := b.evaluate(expression); got != want {
		b.Errorf("%s is %q, want %q", expression, got, want)
	}
}

// follow clicks a link to another page.
func (b browser) follow(selector chromedp.CSS) {
	b.Helper()
	if _, err := chromedp.RunResponse(b.ctx, click(selector)); err != nil {
		b.Fatal(err)
	}
}

// travel runs a statement that changes the address within the page, and waits until the page has heard of it.
func (b browser) travel(statement string) {
	b.Helper()
	b.evaluate(`(window.moved = false, addEventListener("hashchange", () => (window.moved = true), {once: true}), ` + statement + ")")
	b.await("window.moved")
}

// choose sets a filter or the unit.
func (b browser) choose(id, value string) {
	b.Helper()
	b.mustBe(fmt.Sprintf(`((e) => (e.value = %q, ["input", "change"].forEach((name) => e.dispatchEvent(new Event(name))), e.value))(
		document.getElementById(%q))`, value, id), value)
}

// events returns the whole list, of which only a part has elements at any time.
func (b browser) events() string {
	b.Helper()
	return b.evaluate(`((box, rows) => {
		for (let y = 0; y < box.scrollHeight; y += box.clientHeight) {
			box.scrollTop = y;
			box.dispatchEvent(new Event("scroll"));
			for (const row of box.querySelectorAll("[role=option]")) rows.set(row.id, row.textContent.trim());
		}
		return [...rows.values()].join("\n");
	})(document.getElementById("events"), new Map())`)
}

// copied clicks a copy button, and returns what can then be pasted.
func (b browser) copied(within string) string {
	b.Helper()
	b.do(click(chromedp.CSS(within + " .copy")))
	b.await(fmt.Sprintf(`document.querySelector(%q).textContent === "Copied"`, within+" .copy"))
	b.evaluate(`document.body.appendChild(document.createElement("textarea")).focus()`)
	b.do(chromedp.KeyEvent("v", chromedp.KeyModifiers(chromedp.ModifierCtrl), func(key *input.DispatchKeyEventParams) {
		key.Commands = []string{"paste"}
	}))
	return b.evaluate(`((area) => (area.remove(), area.value))(document.querySelector("textarea"))`)
}

type box struct{ Left, Right, Top, Bottom float64 }

func (b browser) boxOf(selector string) (found box) {
	b.Helper()
	text := b.evaluate(fmt.Sprintf("JSON.stringify(document.querySelector(%q).getBoundingClientRect())", selector))
	if err := json.Unmarshal([]byte(text), &found); err != nil {
		b.Fatal(err)
	}
	return found
}

// clickBar clicks the middle of the first bar of a lane whose tooltip has a text, and returns the bar's colour.
func (b browser) clickBar(lane, text string) (health string) {
	b.Helper()
	b.evaluate(`document.getElementById("canvas").scrollIntoView({block: "nearest"})`)
	name := b.boxOf(fmt.Sprintf("#names [title=%q]", lane))
	y := (name.Top + name.Bottom) / 2
	var under []float64
	found := b.evaluate(fmt.Sprintf(`((canvas, under) => {
		for (let x = %f; x < canvas.getBoundingClientRect().right; x++) {
			canvas.dispatchEvent(new MouseEvent("mousemove", {clientX: x, clientY: %f}));
			if (canvas.title.includes(%q)) under.push(Math.floor(x));
			else if (under.length) break;
		}
		return JSON.stringify(under);
	})(document.getElementById("canvas"), [])`, name.Right+8, y, text))
	if err := json.Unmarshal([]byte(found), &under); err != nil || len(under) == 0 {
		b.Fatalf("%s has no bar with %q: %v", lane, text, err)
	}
	b.do(chromedp.MouseClickXY(under[len(under)/2], y))
	return b.evaluate(`document.querySelector("#notice .swatch").classList[1]`)
}
