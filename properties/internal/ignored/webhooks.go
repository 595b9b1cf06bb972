package ignored

import (
	"github.com/squall/squall/sim/document"
	"github.com/squall/squall/sim/kind"
)

// addWebhooks notes what stands in for the code of a manifest's webhooks.
func (n *Notes) addWebhooks(k *kind.Kind, object document.Node) {
	add := func(path, what, instead string) {
		for _, at := range find(object, keysOf(path)) {
			n.Add(at.Place(), what+" is not modelled", instead)
		}
	}
	switch k {
	case kind.MutatingWebhooks, kind.ValidatingWebhooks:
		add("webhooks.clientConfig.service", "a webhook's answer",
			"it allows each request unchanged while its Service has a ready endpoint")
		add("webhooks.clientConfig.url", "a webhook at a url", "it is never called, and allows each request unchanged")
	case kind.Definition:
		add("spec.conversion.webhook", "a conversion webhook", "it is always up, and changes only apiVersion")
	}
}
