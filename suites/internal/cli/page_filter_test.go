package cli

import (
	"fmt"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
)

func TestNarrowingToAnApplicationLeavesAllThatIsItsOwnAndNoMore(t *testing.T) {
	b := openBrowser(t)
	bundle := "bundle: kubernetes\nrelations: []\napplications:\n  gateway: {charm: gateway, scale: 1}\n  shop: {charm: webapp, scale: 1}\n"
	for i := range 10 {
		bundle += fmt.Sprintf("  other%d: {charm: webapp, scale: 1}\n", i)
	}
	inFolder(t, "bundle.yaml", bundle, "s.yaml", steps("juju deploy ./bundle.yaml", "settle", "fault crash-loop other1-0 1m",
		"kubectl delete pod other2-0", "kubectl delete pod shop-0", "settle", "fault reboot")+"defects: [service-reset]\n")
	squall(t, "run", "s.yaml", "--out", "out").exits(t, exitViolated)
	b.open("out/report.html")

	b.choose("owner", "shop")
	events, listed := b.events(), b.all(".steps li")
	mustContain(t, events, "juju deploy webapp shop", "storage data/", "alive: pending", "alive: attached", "persistentvolume/", "reboot: ")
	mustContain(t, listed, "juju deploy webapp shop", "shop-0", "fault reboot")
	mustLack(t, events+listed+b.all("#names div")+b.text("#detail"), "other", "gateway")
	mustContain(t, b.evaluate("canvas.ariaLabel"), "3 steps, 0 violations")
	mustContain(t, b.text("#detail"), "This is the nearest")

	before := b.text("#detail")
	if b.do(chromedp.KeyEvent("v")); b.text("#detail") != before {
		t.Errorf("v went to %s", b.text("#detail h2"))
	}
	mustContain(t, b.text("#notice"), "Nothing broke for shop")

	b.choose("owner", "gateway")
	b.choose("type", "unit")
	b.do(chromedp.KeyEvent("v"))
	b.mustBe(`document.querySelector("#rows [aria-selected=true]").className`, "violation")
	mustContain(t, b.text("#notice"), "The filter by type hid this event")

	b.choose("owner", "")
	b.do(focus("#timeline"), chromedp.KeyEvent(kb.End))
	b.await(`timeline.scrollTop > 0 && timeline.scrollTop + timeline.clientHeight >= timeline.scrollHeight - 1 &&
		names.lastChild.title.endsWith("-shop-0") && names.lastChild.getBoundingClientRect().bottom <= canvas.getBoundingClientRect().bottom`)
}

func TestTheTextFilterFindsWhatIsOnScreen(t *testing.T) {
	b := openBrowser(t)
	inFolder(t, "s.yaml", steps("juju deploy gateway", "juju deploy webapp", "settle", "fault reboot")+"defects: [service-reset]\n")
	squall(t, "run", "s.yaml", "--out", "out").exits(t, exitViolated)
	b.open("out/report.html")
	for _, text := range []string{"LoadBalancer", ".spec.type modified", "service/gateway", "back to clusterip"} {
		b.choose("search", text)
		mustContain(t, b.text("#detail"), "service/gateway modified", ".spec.type\t\"LoadBalancer\"\t\"ClusterIP\"")
		mustLack(t, b.events(), "webapp")
		if lanes := b.all("#names div"); lanes != "service gateway" {
			t.Errorf("%s leaves the lanes %q", text, lanes)
		}
	}

	// This is only in an object, which the panel then opens. No lane has such events, so all stay.
	b.choose("search", "statefulset/webapp added podManagementPolicy")
	mustContain(t, b.text("#detail"), `"podManagementPolicy": "Parallel"`)
	mustContain(t, b.all("#names div"), "service gateway", "pod webapp-0")

	b.choose("search", "nothing like this")
	if events := strings.TrimSpace(b.events()); events != "" || b.text("#detail h2") != "No event matches" {
		t.Errorf("the list has %q, and the panel %q", events, b.text("#detail"))
	}
	b.do(chromedp.KeyEvent("jk[]"), click("#detail button"))
	mustContain(t, b.text("#detail h2"), "service/gateway modified")
}
