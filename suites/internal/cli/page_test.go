package cli

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
)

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
	mustContain(t, b.text("header"), "foreign-fields-kept broke for web", "The promise: The subject never reverts", "motto="+markup)
	mustContain(t, b.text("#detail"), "service/web modified", "by caas-application-provisioner/web", ".spec.type\t\"LoadBalancer\"\t\"ClusterIP\"", "web/1\twaiting", markup)

	b.do(click("#search"), chromedp.KeyEvent("statefulset/web modified"+kb.Enter), click(`#rows div:first-child`))
	mustContain(t, b.text("#detail"), "statefulset/web modified", "by statefulset-controller", ".status.observedGeneration", "installing agent")
	before := b.text("#detail p")
	if b.do(chromedp.KeyEvent(kb.ArrowDown)); b.text("#detail p") == before || b.text("#detail h2") != "statefulset/web modified" {
		t.Errorf("the next event is %s", b.text("#detail"))
	}
	b.do(chromedp.KeyEvent("v"))
	mustContain(t, b.text("#detail h2"), "service/web modified")

	const background = "getComputedStyle(document.body).backgroundColor"
	light := b.evaluate(background)
	if b.do(click("#theme")); b.evaluate(background) == light || b.evaluate(`document.querySelectorAll("img, b").length`) != "0" {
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
	b.do(focus("#events"), chromedp.KeyEvent(kb.Home+"]]++"+kb.End+"k"))
	if mustContain(t, b.text("#detail p"), fmt.Sprintf("Event %d,", events-1)); events < 100_000 || len(b.evaluate(`document.querySelectorAll("*").length`)) > 4 {
		t.Errorf("%d events, %s elements", events, b.evaluate(`document.querySelectorAll("*").length`))
	}
}

func TestAPageSaysWhatBecameOfEachStep(t *testing.T) {
	b := openBrowser(t)
	inFolder(t, "s.yaml", steps("fault hook-kill webapp/0", "fault hook-kill webapp/7", "juju deploy webapp", "settle",
		"juju add-unit nobody", "fault slow-stop 10s"),
		"short.yaml", steps("juju deploy webapp", "expect units webapp 4", "settle", "fault reboot"))
	const idle = "s.yaml:5: fault hook-kill webapp/7 struck nothing"
	r := squall(t, "run", "s.yaml", "--out", "out", "--format", "json").exits(t, exitHeld)
	for _, warnings := range []string{r.stderr, strings.Join(r.summary(t).Warnings, "\n")} {
		mustContain(t, warnings, idle, "s.yaml:9: fault slow-stop 10s struck nothing")
		mustLack(t, warnings, "webapp/0 struck nothing")
	}
	mustLack(t, squall(t, "run", "out/scenario.yaml").exits(t, exitHeld).stderr, "struck nothing")
	b.open("out/report.html")
	b.mustBe(`[...document.querySelectorAll(".steps li")].map((step) => step.className)`, ",idle,,,refused,idle")
	mustContain(t, b.text(".steps"), `juju add-unit nobody # refused: application "nobody" not found`, "webapp/7 # struck nothing")
	mustContain(t, b.text("#idle"), "does not test fault hook-kill webapp/7; fault slow-stop 10s")
	mustContain(t, b.events(), "(refused) juju add-unit nobody", "(struck nothing) fault slow-stop 10s")

	squall(t, "run", "short.yaml", "--out", "short", "--max-events", "40").exits(t, exitViolated)
	b.open("short/report.html")
	mustContain(t, b.text(".steps"), "expect units webapp 4 # failed", "settle\n", "fault reboot # never ran")
}

func TestAServiceIsWrongOnlyWhereAViolationTookItsTypeBack(t *testing.T) {
	b := openBrowser(t)
	patch := func(to string) string { return `kubectl patch service gateway -p '{"spec":{"type":"` + to + `"}}'` }
	inFolder(t, "s.yaml", steps("juju deploy gateway", "settle", patch("ClusterIP"), "settle", patch("NodePort"), "settle", "fault reboot")+
		"defects: [service-reset]\n")
	squall(t, "run", "s.yaml", "--out", "out").exits(t, exitViolated)
	b.open("out/report.html")
	if health := b.clickBar("service gateway", "back to ClusterIP"); health != "neutral" {
		t.Errorf("the user's change is %s", health)
	}
	b.do(click("#notice button"))
	mustContain(t, b.text("#detail p"), "by user")
	if health := b.clickBar("service gateway", "to the end"); health != "bad" {
		t.Errorf("the provisioner's change is %s", health)
	}
}

func TestKeysAndClicksDoWhatThePageSays(t *testing.T) {
	b := openBrowser(t)
	inFolder(t, "s.yaml", steps("juju deploy webapp -n 30", "settle", "fault reboot"))
	squall(t, "run", "s.yaml", "--out", "out").exits(t, exitHeld)
	b.open("out/report.html")
	last := b.text("#detail p")
	b.do(click("#detail h2"), chromedp.KeyEvent(kb.ArrowDown+kb.PageDown))
	b.await(`document.getElementById("detail").scrollTop > 100`)
	if b.do(chromedp.KeyEvent(kb.ArrowUp + kb.PageUp + kb.Home)); b.text("#detail p") != last {
		t.Errorf("scrolling the panel chose %s", b.text("#detail p"))
	}
	if b.do(chromedp.KeyEvent("k")); b.text("#detail p") == last {
		t.Error("k did not choose another event")
	}
	b.do(focus("#events"), chromedp.KeyEvent(kb.Home+kb.PageDown+kb.ArrowDown))
	mustContain(t, b.text("#detail p"), "Event 17,")

	b.clickBar("service webapp", "ClusterIP")
	mustContain(t, b.text("#notice"), "service webapp: ClusterIP 65535, from 0:00.", "to the end", "Go to its start")
	mustLack(t, b.text("#detail h2"), "service/webapp")
	b.do(click("#notice button"))
	mustContain(t, b.text("#detail h2"), "service/webapp added")
}

func TestThePagesFitAPhone(t *testing.T) {
	b := openBrowser(t)
	const name = "training-operator-metrics"
	inFolder(t, "bundle.yaml", "bundle: kubernetes\napplications: {"+name+": {charm: gateway, scale: 1}}")
	f := squall(t, "check", "bundle.yaml", "--commands", "none", "--faults", "reboot", "--defects", "service-reset", "--runs", "4",
		"--seed", "1", "--out", "out", "--format", "json").exits(t, exitViolated).summary(t).Violations[0]
	for _, page := range []string{"out/index.html", filepath.Join(f.Dir, "report.html")} {
		b.openFile(390, page, "")
		b.mustBe("document.documentElement.scrollWidth", "390")
	}
	mustContain(t, b.all("#names div"), "unit "+name+"/0", "pod "+name+"-0")
	b.mustBe(`[...document.querySelectorAll("#names div, #names .head")].filter((name) => name.scrollWidth > name.clientWidth).length`, "0")
}
