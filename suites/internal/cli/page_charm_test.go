package cli

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/chromedp/chromedp"
)

// everything is all that a page's script was given. The file holds it compressed, where no search of it would see a secret.
func (b browser) everything() string {
	b.Helper()
	b.evaluate(`load().then((data) => (window.everything = JSON.stringify(data)))`)
	b.await("window.everything")
	return b.evaluate("window.everything")
}

func TestACharmsPageShowsItsHooksAndWhatItKeepsAtEachMoment(t *testing.T) {
	b := openBrowser(t)
	charms, err := filepath.Abs("../../examples/charms")
	if err != nil {
		t.Fatal(err)
	}
	inFolder(t, "s.yaml", steps("juju deploy ./charms/bundle.yaml --trust", "settle", "fault container-restart shop/0 web", "settle",
		"fault hook-kill shop/1", "juju config shop greeting=ahoy", "settle", "juju remove-relation shop stock"))
	if err := os.CopyFS("charms", os.DirFS(charms)); err != nil {
		t.Fatal(err)
	}
	withCode(t, "run", "s.yaml", "--charm-code", "--out", "out").exits(t, exitHeld)
	b.open("out/report.html#app=shop")
	mustContain(t, b.all("#names div"), "service shop-lb", "unit shop/0\nhooks shop/0\nunit shop/1\nhooks shop/1")
	const plan, data = "command: shop --config /etc/shop/shop.conf", "stock\tendpoints\tstock-0.stock-endpoints:7000"

	b.clickBar("hooks shop/0", "install")
	mustContain(t, b.text("#detail h2"), "hook of shop/0 succeeds: install")
	mustLack(t, b.text("#detail"), plan, data, "web-pebble-ready")

	b.do(click(".steps li:nth-child(5)"), click("#files summary"))
	mustContain(t, b.text("#detail h2"), "fault container-restart")
	mustContain(t, b.text("#plan"), "shop in web, running", plan)
	mustContain(t, b.text("#relations"), "shop:db stock:db", data, "shop/1\thost\tshop-1.shop-endpoints", "credentials\tredacted")
	mustContain(t, b.text("#files"), "/etc/shop/shop.conf in web", "password = redacted")
	mustContain(t, b.text("#log"), "hook succeeds: db-relation-changed for stock/0")

	// The container has forgotten its plan, of which the trace has no word.
	b.choose("search", "hook of shop/0 begins: web-pebble-ready")
	b.do(focus("#events"), chromedp.KeyEvent("j"))
	mustContain(t, b.text("#detail"), data)
	mustLack(t, b.text("#detail"), plan)
	b.choose("unit", "shop/1")
	mustContain(t, b.text("#plan"), plan)
	mustContain(t, b.text("#log"), "info: HTTP Request: PATCH")
	b.do(chromedp.Reload(), ready)
	b.mustBe("unit.value", "shop/1")

	b.open("out/report.html#unit=shop/0")
	mustContain(t, b.text("#relations"), "shop:cluster")
	mustLack(t, b.text("#relations"), "shop:db")
	if health := b.clickBar("hooks shop/1", "config-changed, never ended"); health != "busy" {
		t.Errorf("the hook that was killed is %s", health)
	}
	b.choose("search", "effect shop/0 greeting ahoy")
	mustContain(t, b.all("#detail .new"), "greeting = ahoy")
}

func TestACharmsPageShowsATracebackAndNoSecret(t *testing.T) {
	b := openBrowser(t)
	inFolder(t, "small/charmcraft.yaml", smallMetadata, "small/src/charm.py", leaks, "s.yaml", steps("juju deploy small", "wait 30m"))
	withCode(t, "run", "s.yaml", "--charm-code", "--out", "out").exits(t, exitViolated)
	b.open("out/report.html")
	if health := b.clickBar("hooks small/0", "update-status, failed"); health != "bad" {
		t.Errorf("the hook that failed is %s", health)
	}
	mustContain(t, b.text("#detail"), "Traceback", "ValueError: redacted", "it is redacted", "admin-password\tredacted", "plain\tredacted")
	mustLack(t, b.everything()+read(t, "out/report.html"), "tellnobody", "hushhushhush")
}
