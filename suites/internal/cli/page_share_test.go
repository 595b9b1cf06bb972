package cli

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/squall/squall/properties/report"
)

func move(t *testing.T, from, to string) (absolute string) {
	t.Helper()
	absolute, err := filepath.Abs(to)
	if err == nil {
		err = os.Rename(from, absolute)
	}
	if err != nil {
		t.Fatal(err)
	}
	return absolute
}

func TestAMovedPageGivesItsReplayCommandAndItsSteps(t *testing.T) {
	b := openBrowser(t)
	inFolder(t, "bundle.yaml", "bundle: kubernetes\napplications: {gateway: {charm: gateway, scale: 1}}")
	squall(t, "check", "bundle.yaml", "--commands", "none", "--faults", "reboot", "--defects", "service-reset", "--runs", "4",
		"--seed", "1", "--out", "shard").exits(t, exitViolated)
	f := squall(t, "merge", "shard", "--out", "all", "--format", "json").exits(t, exitViolated).summary(t).Violations[0]
	campaign := move(t, "all", "it's 100% #1")
	run := filepath.Join(campaign, filepath.Base(f.Dir))
	replay, lines := report.CommandLine("squall", "run", filepath.Join(run, "scenario.yaml")), strings.Join(f.Steps, "\n")
	mustCopy := func() {
		t.Helper()
		if command, steps := b.copied(".replay"), b.copied(".steps"); command != replay || steps != lines {
			t.Errorf("copied %q and %q, want %q and %q", command, steps, replay, lines)
		}
	}

	b.openFile(1400, filepath.Join(campaign, "index.html"), "")
	mustCopy()
	b.follow("article a")
	b.do(ready)
	mustCopy()
	// A page that came by plain HTTP has none.
	b.evaluate(`Object.defineProperty(navigator, "clipboard", {value: undefined})`)
	mustCopy()

	// A drag over a step selects its text, and chooses nothing.
	step := b.boxOf(".steps code")
	y := (step.Top + step.Bottom) / 2
	b.do(chromedp.MouseEvent("mousePressed", step.Left+1, y, chromedp.ButtonLeft, chromedp.ClickCount(1)),
		chromedp.MouseEvent("mouseMoved", step.Right-1, y, chromedp.ButtonLeft),
		chromedp.MouseEvent("mouseReleased", step.Right-1, y, chromedp.ButtonLeft, chromedp.ClickCount(1)))
	b.mustBe("getSelection() + location.hash", f.Steps[0])
	b.do(click(".steps li:last-child code"))
	mustContain(t, b.text("#detail h2"), f.Steps[len(f.Steps)-1])

	b.follow("#campaign a")
	mustContain(t, b.text("h1"), "in 4 runs")

	kept := move(t, run, "kept")
	squall(t, "run", filepath.Join(kept, "scenario.yaml"), "--out", "alone").exits(t, exitViolated)
	for _, folder := range []string{"kept", "alone"} {
		b.open(folder + "/report.html")
		b.mustBe(`document.querySelectorAll("a").length`, "0")
		mustContain(t, b.text(".replay"), "/"+folder+"/scenario.yaml")
	}
}

func TestTheAddressKeepsTheView(t *testing.T) {
	b := openBrowser(t)
	inFolder(t, "s.yaml", steps("juju deploy gateway", "juju deploy webapp", "juju deploy keeper", "settle", "fault reboot")+
		"defects: [service-reset]\n")
	squall(t, "run", "s.yaml", "--out", "out").exits(t, exitViolated)
	view := func() string {
		return b.evaluate(`[search.value, owner.value, type.value, count.textContent, extent.style.width, detail.innerText].join("|")`)
	}
	mustShow := func(when, want string) {
		t.Helper()
		if got := view(); got != want {
			t.Errorf("%s, the page shows\n%s\nwant\n%s", when, got, want)
		}
	}
	b.open("out/report.html")
	opening := view()
	mustContain(t, opening, "|gateway|", "service/gateway modified")
	b.choose("owner", "")
	everything := view()
	b.do(chromedp.Reload(), ready)
	mustShow("with all applications, after a reload", everything)

	b.choose("owner", "webapp")
	b.choose("type", "object")
	untyped := view()
	b.do(click("#search"), chromedp.KeyEvent("pod/webapp-0 .status"+kb.Enter))
	typed := view()
	b.do(chromedp.KeyEvent(kb.Home+"jj"), click("#zoom-in"))
	chosen, address := view(), b.evaluate("location.hash")
	mustContain(t, address, "app=webapp&type=object&text=pod/webapp-0+.status&zoom=2")
	b.travel("history.go(-2)")
	mustShow("two entries back", typed)
	b.travel("history.back()")
	mustShow("before the typing", untyped)
	b.travel("history.go(3)")
	mustShow("forward again", chosen)
	b.open("out/report.html" + address)
	mustShow("in another tab", chosen)

	b.open("out/report.html")
	b.travel(`location.hash = "` + address + `"`)
	mustShow("with the address pasted", chosen)
	b.travel("history.back()")
	mustShow("back at no address", opening)

	for _, bad := range []string{"event=99999&app=<b>x&type=constructor&zoom=NaN&unit=a", "event=-1&zoom=1e99", "%E0%A4%A&=&&event=x"} {
		b.open("out/report.html#" + bad)
		mustShow("at #"+bad, opening)
		mustContain(t, b.text("#notice"), "that part of the address is ignored")
		b.mustBe(`document.querySelectorAll("b").length`, "0")
	}
}
