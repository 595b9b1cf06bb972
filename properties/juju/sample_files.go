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
  <if .Is.renamed>server<else>main<end>:
    resource: image
    mounts: [<if .Is.store>{storage: data, location: /data}<end>]
<- if .Is.pair>
  helper: {resource: image}
<- end>
<- if .Is.tuned>
  log_reader: {resource: image, uid: 10001, gid: 10001, mounts: [{storage: read_only}, {storage: spare, location: /spare}]}
<- end>
<- else>
series: [kubernetes]
deployment:
  type: <if .Is.daemon>daemon<else if .Is.stateless>stateless<else if .Is.stateful>stateful<end>
  service: <if .Is.unserved>omit<else if .Is.exposed>loadbalancer<else if .Is.external>external<end>
<- end>
storage:
<- if .Is.store>
  data: {type: filesystem, location: /data}
<- end>
<- if .Is.logs>
  logs: {type: filesystem, minimum-size: 100M}
<- end>
<- if and .Is.tuned .Is.sidecar>
  read_only: {type: filesystem, read-only: true}
  spare: {type: filesystem, multiple: {range: 0-1}}
<- end>
<end>

<- define "config.yaml" ->
options:
  greeting: {type: string, default: hello}
  port: {type: int, default: 8080}
  verbose: {type: boolean, default: false}
<- if .Is.shifting>
  part: {type: string, default: alpha}
<- end>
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
<- if .Is.rolling>
  updateStrategy:
    type: RollingUpdate
    rollingUpdate: <if .Stateful>{partition: 0}<else>{maxUnavailable: 2}<end>
<- end>
<- if and .Is.shifting .Is.v1 (not .Is.lb) (not .Is.relb)>
omitServiceFrontend: %(verbose)s
<- end>
<- if and .Is.tuned .Is.v1>
initContainers:
  - {name: setup, image: registry.example/setup:1}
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
<- if .Is.shifting>
  - name: "side-%(part)s"
    imageDetails: {imagePath: "registry.example/side:1", username: sample, password: sample}
<- if .Is.v3>
    volumeConfig:
      - {name: "%(part)s", mountPath: /etc/side, files: [{path: side.conf, content: side}]}
<- else>
    files:
      - {name: "%(part)s", mountPath: /etc/side, files: {side.conf: side}}
<- end>
<- end>
<- if .Is.tuned>
  - name: probed
    image: registry.example/probed:1
    args: [--log, "%(greeting)s"]
<- if .Is.extras>
    <if .Is.v3>envConfig<else>config<end>: {all: {secret: {name: "%(name)s-credentials"}}}
<- end>
    ports: [{containerPort: 9090, name: metrics}, {containerPort: 9090, protocol: UDP}, {containerPort: 0}]
<- if .Is.v1>
    readinessProbe: {tcpSocket: {port: 9090}, periodSeconds: 2}
<- else>
    kubernetes: {readinessProbe: {tcpSocket: {port: 9090}, periodSeconds: 2}}
<- if .Is.v3>
    volumeConfig:
      - {name: scratch, mountPath: /tmp, emptyDir: {medium: Memory}}
      - {name: host, mountPath: /host, hostPath: {path: /srv}}
<- if .Is.extras>
      - {name: token, mountPath: /token, secret: {name: "%(name)s-credentials"}}
      - {name: flags, mountPath: /flags, configMap: {name: "%(name)s-%(greeting)s"}}
<- end>
<- end>
  - {name: setup, image: registry.example/setup:1, init: true}
<- end>
<- end>
<- if .Is.rbac>
serviceAccount:
<- if .Is.v3>
  roles:
    - {name: "%(name)s-reader", rules: [{apiGroups: [""], resources: [pods], verbs: [get]}]}
    - {name: "%(name)s-nodes", global: true, rules: [{apiGroups: [""], resources: [nodes], verbs: [list]}]}
<- if .Is.shifting>
    - {name: "%(name)s-%(part)s", rules: [{apiGroups: [""], resources: [secrets], verbs: [get]}]}
<- end>
<- else>
<- if .Is.shifting>
  global: %(verbose)s
<- end>
  rules: [{apiGroups: [""], resources: [pods], verbs: [get]}]
<- end>
<- end>
<- if .Is.extras>
configMaps:
  "%(name)s-%(greeting)s": {verbose: "%(verbose)s"}
<- end>
<- if or .Is.extras .Is.custom>
kubernetesResources:
<- end>
<- if .Is.extras>
  secrets:
    - {name: "%(name)s-credentials", stringData: {token: sample}}
<- if .Is.tuned>
    - {name: "%(name)s-key", annotations: {example.com/note: key}, data: {key: c2FtcGxl}}
<- end>
<- end>
<- if .Is.custom>
  services:
    - {name: "%(name)s-admin", labels: {tier: admin}, annotations: {example.com/note: admin}, spec: {ports: [{port: 9000}]}}
  pod: {labels: {tier: back}, annotations: {example.com/note: back}, terminationGracePeriodSeconds: 10}
  serviceAccounts:
    - name: "%(name)s-jobs"
      automountServiceAccountToken: false
      roles:
        - {rules: [{apiGroups: [batch], resources: [jobs], verbs: [get]}]}
        - {rules: [{apiGroups: [batch], resources: [jobs], verbs: [create]}]}
  validatingWebhookConfigurations:
    - name: "%(name)s-notes"
      webhooks: [{name: notes.example.com, clientConfig: {url: "https://notes.example.com"}}]
  ingressResources:
    - name: "%(name)s-%(greeting)s"
      spec: {defaultBackend: {service: {name: "%(name)s-admin", port: {number: 9000}}}}
  customResourceDefinitions:
    - name: "notes.%(name)s.example.com"
      spec:
        group: "%(name)s.example.com"
        names: {kind: Note, plural: notes}
        versions:
          - {name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}
  customResources:
    "notes.%(name)s.example.com":
      - {apiVersion: "%(name)s.example.com/v1", kind: Note, metadata: {name: "%(greeting)s"}, spec: {verbose: "%(verbose)s"}}
<- end>
<end>`))

func (s sample) files() charm.Files {
	data := struct {
		Name string
		Is   map[string]bool
		// Stateful says that it runs as a StatefulSet.
		Stateful bool
	}{Name: s.name(), Is: map[string]bool{s.mode: true}}
	for _, feature := range s.features {
		data.Is[feature] = true
	}
	data.Stateful = s.has("stateful") || ((s.has("store") || s.has("logs")) && !s.has("stateless") && !s.has("daemon"))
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
