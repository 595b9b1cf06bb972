package juju

import (
	"strings"
	"text/template"

	"github.com/squall/squall/model/charm"
)

// sampleTemplates write a sample's folder, which is then read like any user's.
var sampleTemplates = template.Must(template.New("").Delims("<", ">").Parse(`
<- define "metadata.yaml" ->
name: <.Name>
provides: {out: link}
requires: {in: link}
resources:
  image: {type: oci-image}
<- if .Is.sidecar>
containers:
  main:
    resource: image
    mounts: [<if .Is.store>{storage: data, location: /data}<end>]
<- if .Is.pair>
  helper: {resource: image}
<- end>
<- else>
series: [kubernetes]
deployment:
  type: <if .Is.daemon>daemon<else if .Is.stateless>stateless<else if .Is.stateful>stateful<end>
  service: <if .Is.unserved>omit<end>
<- end>
storage:
<- if .Is.store>
  data: {type: filesystem, location: /data}
<- end>
<- if .Is.logs>
  logs: {type: filesystem, minimum-size: 100M}
<- end>
<end>

<- define "config.yaml" ->
options:
  greeting: {type: string, default: hello}
  port: {type: int, default: 8080}
  verbose: {type: boolean, default: false}
<end>

<- define "squall.yaml" ->
<if .Is.lb>patch-service: {type: LoadBalancer, ports: [80, 443], hooks: [install]}<end>
<if .Is.relb>patch-service: {type: LoadBalancer, ports: [80], hooks: [install, update-status, pebble-ready, upgrade-charm]}<end>
<if .Is.standby>followers-wait: standing by<end>
<if .Is.noimage>missing-resources: [image]<end>
<end>

<- define "podspec.yaml" ->
<if .Is.v2>version: 2<else if .Is.v3>version: 3<end>
service:
<- if .Is.serial>
  scalePolicy: serial
<- end>
<- if .Is.recreate>
  updateStrategy: {type: Recreate}
<- end>
containers:
  - name: main
    imageDetails: {imagePath: "registry.example/sample:1"<if .Is.login>, username: sample, password: sample<end>}
    ports:
      - containerPort: %(port)s
    <if .Is.v3>envConfig<else>config<end>:
      GREETING: "%(greeting)s"
      ZONE: north
<- if .Is.counted>
      REPLICAS: %(units)s
<- end>
<- if .Is.extras>
      TOKEN: {secret: {name: "%(name)s-credentials", key: token}}
<- end>
<- if and .Is.files .Is.v3>
    volumeConfig:
      - name: settings
        mountPath: /etc/sample
        files: [{path: a.conf, content: "%(greeting)s"}, {path: b.conf, content: b}, {path: c.conf, content: c}]
<- else if .Is.files>
    files:
      - name: settings
        mountPath: /etc/sample
        files: {a.conf: "%(greeting)s", b.conf: b, c.conf: c}
<- end>
<- if .Is.pair>
  - name: helper
    image: registry.example/helper:1
<- end>
<- if .Is.rbac>
serviceAccount:
<- if .Is.v3>
  roles:
    - {name: "%(name)s-reader", rules: [{apiGroups: [""], resources: [pods], verbs: [get]}]}
    - {name: "%(name)s-nodes", global: true, rules: [{apiGroups: [""], resources: [nodes], verbs: [list]}]}
<- else>
  rules: [{apiGroups: [""], resources: [pods], verbs: [get]}]
<- end>
<- end>
<- if .Is.extras>
configMaps:
  "%(name)s-%(greeting)s": {verbose: "%(verbose)s"}
kubernetesResources:
  secrets:
    - {name: "%(name)s-credentials", stringData: {token: sample}}
<- end>
<end>`))

func (s sample) files() charm.Files {
	data := struct {
		Name string
		Is   map[string]bool
	}{Name: s.name(), Is: map[string]bool{s.mode: true}}
	for _, feature := range s.features {
		data.Is[feature] = true
	}
	files := charm.Files{}
	for _, t := range sampleTemplates.Templates() {
		if t.Name() == "" || (t.Name() == "podspec.yaml" && s.mode == "sidecar") {
			continue
		}
		var text strings.Builder
		if err := t.Execute(&text, data); err != nil {
			panic(err) // The templates use only what data has.
		}
		files[t.Name()] = []byte(text.String())
	}
	return files
}
