package conformance

import (
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"

	"github.com/squall/squall/sim/kind"
)

const widgetSchema = `{"openAPIV3Schema":{"type":"object","properties":{
"spec":{"type":"object","required":["colour"],
	"x-kubernetes-validations":[{"rule":"!has(self.limit) || self.replicas <= self.limit"}],
	"properties":{
		"colour":{"type":"string","enum":["red","blue"]},
		"replicas":{"type":"integer","default":1,"maximum":10},
		"limit":{"type":"integer"},
		"serial":{"type":"string","pattern":"^[a-z]+$","x-kubernetes-validations":[{"rule":"self == oldSelf"}]},
		"note":{"type":"string","nullable":true},
		"size":{"x-kubernetes-int-or-string":true},
		"tags":{"type":"array","x-kubernetes-list-type":"set","items":{"type":"string"}},
		"parts":{"type":"array","x-kubernetes-list-type":"map","x-kubernetes-list-map-keys":["name"],
			"items":{"type":"object","required":["name"],"properties":{"name":{"type":"string"},"weight":{"type":"number","default":0.5}}}},
		"extra":{"type":"object","x-kubernetes-preserve-unknown-fields":true},
		"inner":{"type":"object","x-kubernetes-embedded-resource":true,"x-kubernetes-preserve-unknown-fields":true}}},
"status":{"type":"object","properties":{"replicas":{"type":"integer"},"phase":{"type":"string","maxLength":5}}}}}}`

const (
	widgetSubresources = `{"status":{},"scale":{"specReplicasPath":".spec.replicas","statusReplicasPath":".status.replicas"}}`
	// Widgets have two versions and both subresources. Gadgets have no namespace and no subresource.
	widgetDefinition = `{"metadata":{"name":"widgets.example.com"},"spec":{"group":"example.com","scope":"Namespaced",
"names":{"kind":"Widget","plural":"widgets","shortNames":["wd"]},"versions":[
{"name":"v1","served":true,"storage":true,"subresources":` + widgetSubresources + `,"selectableFields":[{"jsonPath":".spec.colour"}],"schema":` + widgetSchema + `},
{"name":"v2","served":true,"storage":false,"subresources":` + widgetSubresources + `,"selectableFields":[{"jsonPath":".spec.colour"}],"schema":` + widgetSchema + `}]}}`
	gadgetDefinition = `{"metadata":{"name":"gadgets.example.com"},"spec":{"group":"example.com","scope":"Cluster","names":{"kind":"Gadget","plural":"gadgets"},
"versions":[{"name":"v1","served":true,"storage":true,"schema":` + widgetSchema + `}]}}`
)

func definedBy(definition string) *kind.Kind {
	return kind.Defined(decode(kind.Definition, []byte(definition)).(*apiextensionsv1.CustomResourceDefinition))
}

var (
	widgets, gadgets = definedBy(widgetDefinition), definedBy(gadgetDefinition)

	definitions = map[*kind.Kind]string{widgets: widgetDefinition, gadgets: gadgetDefinition}
	apiVersions = map[*kind.Kind][]string{widgets: {"example.com/v1", "example.com/v1", "example.com/v2"}, gadgets: {"example.com/v1"}}

	widgetChanges = append(inSpec(
		`{"colour":"blue"}`, `{"colour":"green"}`, `{"colour":null}`, `{"replicas":3}`, `{"replicas":11}`, `{"replicas":null}`, `{"replicas":"many"}`, `{"replicas":-1}`,
		`{"limit":2}`, `{"limit":0}`, `{"serial":"abc"}`, `{"serial":"xyz"}`, `{"serial":"123"}`, `{"unknown":1}`, `{"note":"n"}`, `{"size":"10%"}`, `{"size":3}`, `{"size":true}`,
		`{"tags":["a"]}`, `{"tags":["b","c"]}`, `{"tags":["a","a"]}`, `{"parts":[{"name":"a"}]}`, `{"parts":[{"name":"b","weight":2,"odd":1}]}`, `{"parts":[{"name":"a"},{"name":"a"}]}`,
		`{"extra":{"any":{"thing":[1,2.5]}}}`, `{"inner":{"apiVersion":"v1","kind":"Pod","metadata":{"name":"p","odd":1}}}`, `{"inner":{"spec":{}}}`,
	), `{"unknown":{"a":1}}`, `{"status":{"phase":"New"}}`, `{"spec":null}`)
	widgetStatuses = []string{`{"replicas":2}`, `{"phase":"Ready"}`, `{"phase":"Far too long"}`, `{"unknown":1}`}

	customShapes = []shape{
		{kind: widgets, valid: `{"spec":{"colour":"red"}}`, changes: widgetChanges, statuses: widgetStatuses},
		{kind: widgets, valid: `{"spec":{"colour":"red","tags":["z"],"parts":[{"name":"z"}]}}`, changes: widgetChanges, statuses: widgetStatuses},
		{kind: gadgets, valid: `{"spec":{"colour":"red"}}`, changes: widgetChanges, statuses: widgetStatuses},
	}
)
