package cli

import (
	"context"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/chromedp/cdproto/log"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/cdproto/runtime"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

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

func (b browser) open(path string) {
	absolute, _ := filepath.Abs(path)
	b.do(chromedp.EmulateViewport(1400, 1000), chromedp.Navigate((&url.URL{Scheme: "file", Path: absolute}).String()))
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

var ready = chromedp.WaitReady("body[data-ready]")

func TestTheReportShowsAnEventsDiffAndKeepsTextAsText(t *testing.T) {
	const markup = `</div></script><img src=//127.0.0.1:1/x onerror=alert(1)><b>`
	b := openBrowser(t)
	inFolder(t, "c/metadata.yaml", "name: web", "c/config.yaml", "options: {motto: {type: string}}",
		"c/squall.yaml", "patch-service: {type: LoadBalancer}\nfollowers-wait: '"+markup+"'",
		"in/<i>.yaml", steps("juju deploy ../c -n 2 --config 'motto="+markup+"'", "settle", "fault reboot", "settle", "expect status web/1 active")+"defects: [service-reset]\n",
		"in/other.yaml", steps("settle"))
	summary := squall(t, "run", "in", "--out", "out", "--format", "json").exits(t, exitViolated).summary(t)

	b.open("out/index.html")
	mustContain(t, b.text("body"), "<i>.yaml", markup)
	if link := b.evaluate(`decodeURI(document.querySelector("a").pathname)`); !strings.HasSuffix(link, filepath.Join(summary.Violations[0].Dir, "report.html")) {
		t.Errorf("the first link is to %s", link)
	}
	b.open(filepath.Join(summary.Violations[0].Dir, "report.html"))
	b.do(ready)
	mustContain(t, b.text("header"), "foreign-fields-kept broke for web", "The promise: The subject never reverts", "motto="+markup)
	mustContain(t, b.text("#detail"), "service/web modified", "by caas-application-provisioner/web", ".spec.type\t\"LoadBalancer\"\t\"ClusterIP\"", "web/1\twaiting", markup)

	b.do(chromedp.Click("#search"), chromedp.KeyEvent("statefulset/web modified"+kb.Enter), chromedp.Click(`#rows div:first-child`))
	mustContain(t, b.text("#detail"), "statefulset/web modified", "by statefulset-controller", ".status.observedGeneration", "installing agent")
	before := b.text("#detail p")
	if b.do(chromedp.KeyEvent(kb.ArrowDown)); b.text("#detail p") == before || b.text("#detail h2") != "statefulset/web modified" {
		t.Errorf("the next event is %s", b.text("#detail"))
	}
	b.do(chromedp.KeyEvent("v"))
	mustContain(t, b.text("#detail h2"), "service/web modified")

	const background = "getComputedStyle(document.body).backgroundColor"
	light := b.evaluate(background)
	if b.do(chromedp.Click("#theme")); b.evaluate(background) == light || b.evaluate(`document.querySelectorAll("img, b").length`) != "0" {
		t.Error("the theme did not change, or some text became markup")
	}
}

func TestTheReportOfALongRunDrawsOnlyWhatIsInView_Long(t *testing.T) {
	b := openBrowser(t)
	lines := []string{"juju deploy webapp -n 50", "settle"}
	for range 125 {
		lines = append(lines, "fault reboot node", "wait 1m")
	}
	inFolder(t, "s.yaml", steps(lines...))
	squall(t, "run", "s.yaml", "--out", "out").exits(t, exitHeld)
	events := strings.Count(read(t, "out/trace.jsonl"), "\n")
	b.open("out/report.html")
	b.do(ready, chromedp.KeyEvent(kb.Home+"]]++"+kb.End+"k"))
	if mustContain(t, b.text("#detail p"), fmt.Sprintf("Event %d,", events-1)); events < 100_000 || len(b.evaluate(`document.querySelectorAll("*").length`)) > 4 {
		t.Errorf("%d events, %s elements", events, b.evaluate(`document.querySelectorAll("*").length`))
	}
}
