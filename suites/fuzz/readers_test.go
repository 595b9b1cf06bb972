package fuzz

import (
	"archive/zip"
	"bytes"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"reflect"
	"testing"

	"github.com/squall/squall/model/charm"
	"github.com/squall/squall/properties/juju"
	"github.com/squall/squall/properties/report"
	"github.com/squall/squall/sim/document"
	"github.com/squall/squall/sim/manifest"
	"github.com/squall/squall/sim/secret"
	"github.com/squall/squall/suites/internal/blame"
)

// mustBeLocated wants every problem to name its file.
func mustBeLocated(t *testing.T, err error) {
	t.Helper()
	if joined, ok := err.(interface{ Unwrap() []error }); ok && !errors.Is(err, os.ErrNotExist) {
		for _, part := range joined.Unwrap() {
			mustBeLocated(t, part)
		}
	} else if located, _ := errors.AsType[*document.Error](err); err != nil && (located == nil || located.Cause == "") {
		t.Errorf("this names no file or no cause: %v", err)
	}
}

func written(t *testing.T, dir, name string, content []byte) string {
	t.Helper()
	if err := os.WriteFile(filepath.Join(dir, name), content, 0o600); err != nil {
		t.Fatal(err)
	}
	return filepath.Join(dir, name)
}

func seed(f *testing.F, texts ...string) {
	for _, text := range texts {
		f.Add([]byte(text))
	}
}

func FuzzDocument(f *testing.F) {
	seed(f, "a: &x {b: [1, on, '2', ~]}\nc: {<<: *x}\n---\n- |\n  text\n", `{"a": "\ud83d\ude00", "b": 1e3}`, "\xff\xfea\x00:\x00 \x001\x00", "a:\n\tb: c: d")
	f.Fuzz(func(t *testing.T, data []byte) {
		file, err := document.Parse("f", data)
		if mustBeLocated(t, err); err != nil {
			return
		}
		for _, root := range file.Documents {
			if secret.MaskObject(root); !json.Valid(root.JSON()) {
				t.Errorf("not JSON: %s", root.JSON())
			}
		}
	})
}

func FuzzSteps(f *testing.F) {
	seed(f, `version: 1
seed: 7
defects: [service-reset]
expect-violation: no-churn
steps:
- $ juju deploy cs:~o/webapp-1 web -n3 --config a=b --storage data=kubernetes,1,10G && juju config web 'a="b"' --reset c
- juju scale-application web 2; juju remove-unit web --num-units=1; juju relate a:b c; juju remove-application web --force --no-wait
- microk8s.kubectl patch svc web --type merge -p '{"spec":{"type":"NodePort"}}'; kubectl delete pod/a --grace-period 0; kubectl apply -f builtin:csi-node
- fault etcd-timeout 5s --on create/pods --outcome late --percent 3; fault crash-loop web 1m; fault worker-crash --after update/all --nth 2
- wait 90s; wait gone web; settle; expect always units web 0,1; expect status web error x; expect service/web .spec.ports[?(@.port==1)].name=x; expect refused
`)
	dir := f.TempDir()
	f.Fuzz(func(t *testing.T, data []byte) {
		_, err := juju.ParseScenario(filepath.Join(dir, "s.yaml"), data, juju.Inputs{}, blame.CheckName)
		mustBeLocated(t, err)
	})
}

// mustSurviveSaving wants a charm that was read to be read the same from the files that a run folder gets.
func mustSurviveSaving(t *testing.T, files charm.Files) {
	t.Helper()
	c, err := charm.Parse("c", files)
	if mustBeLocated(t, err); err != nil {
		return
	}
	again, err := charm.Parse("c", c.Files())
	if err != nil || !reflect.DeepEqual(again.Files(), c.Files()) {
		t.Errorf("saved, it reads otherwise: %v\n%s", err, c.Files())
	}
}

func FuzzPodspec(f *testing.F) {
	seed(f, "containers:\n- name: $name\n  imageDetails: {imagePath: %(image)s, password: x}\n  ports: [{containerPort: {{ port }}}]\n  files: [{name: a, mountPath: /a, files: {b: c}}]\n",
		`version: 3
service: {updateStrategy: {type: RollingUpdate, rollingUpdate: {maxSurge: 1}}}
configMaps: {m: {a: b}}
serviceAccount: {roles: [{name: r, rules: [{verbs: [get]}]}]}
containers:
- {name: a, image: a, ports: [{containerPort: 1}], envConfig: {A: {secret: {name: s}}}, volumeConfig: [{name: v, mountPath: /v, configMap: {name: m}}]}
kubernetesResources:
  secrets: [{name: s, data: {a: YQ==}}]
  customResourceDefinitions: [{name: as.b.c, spec: {group: b.c, version: v1, names: {kind: A, plural: as}, validation: {openAPIV3Schema: {properties: {a: {type: string}}}}}}]
  customResources: {as.b.c: [{apiVersion: b.c/v1, kind: A, metadata: {name: a}}]}
  validatingWebhookConfigurations: [{name: w, webhooks: [{name: a.b.c}]}]
  ingressResources: [{name: i, spec: {backend: {serviceName: a, servicePort: 1}}}]
`)
	f.Fuzz(func(t *testing.T, data []byte) {
		mustSurviveSaving(t, charm.Files{"metadata.yaml": []byte("name: c\nseries: [kubernetes]\n"), "podspec.yaml": data})
	})
}

const metadata = `name: c
containers: {a: {resource: r, uid: 1, mounts: [{storage: s}]}}
resources: {r: {type: oci-image}}
storage: {s: {type: filesystem, minimum-size: 1.5G, multiple: {range: 0-2}}}
provides: {p: i}
config: {options: {o: {type: int, default: 1}}}
`

func FuzzCharm(f *testing.F) {
	f.Add([]byte(metadata), []byte("options: {o: {type: boolean, default: on}}"), []byte("patch-service: {type: NodePort, ports: [1]}\nvalues: {a: b}\nmissing-resources: r"))
	f.Add([]byte("name: c\nseries: [kubernetes]\ndeployment: {type: daemon, service: omit}"), []byte("options: {a-b: {default: x}}"), []byte("followers-wait: x"))
	f.Add([]byte("name: c\nextensions: [spring-boot-framework]\nrequires: {a: {interface: oauth}}\nassumes: [{any-of: [juju >= 3.4, k8s-api]}]"),
		[]byte("options: {n: {type: int, default: 0x10}}"), []byte(""))
	f.Fuzz(func(t *testing.T, metadata, config, hints []byte) {
		mustSurviveSaving(t, charm.Files{"metadata.yaml": metadata, "config.yaml": config, "squall.yaml": hints})
		mustSurviveSaving(t, charm.Files{"charmcraft.yaml": metadata})
	})
}

func FuzzPacked(f *testing.F) {
	for _, method := range []uint16{zip.Store, zip.Deflate} {
		var archive bytes.Buffer
		w := zip.NewWriter(&archive)
		member, _ := w.CreateHeader(&zip.FileHeader{Name: "metadata.yaml", Method: method})
		_, _ = member.Write([]byte(metadata))
		_ = w.Close()
		f.Add(archive.Bytes())
	}
	dir := f.TempDir()
	f.Fuzz(func(t *testing.T, data []byte) {
		_, err := charm.ReadFolder(written(t, dir, "c.charm", data))
		mustBeLocated(t, err)
	})
}

func FuzzBundle(f *testing.F) {
	f.Add([]byte(`bundle: kubernetes
applications:
  a: &a {charm: webapp, scale: 1, options: {x: "include-file://h.yaml", trust: true}, storage: {data: "5M,pool"}}
  b: {<<: *a, charm: "cs:~o/b-1", num_units: 0}
saas: {c: {url: d}}
relations: [[a, "b:x"], [a, c]]
---
applications: {b: ~}
`), []byte("b: {patch-service: {ports: 1}, missing-resources: [x]}"))
	dir := f.TempDir()
	f.Fuzz(func(t *testing.T, bundle, hints []byte) {
		library, _ := charm.NewLibrary()
		err := library.UseHints(written(t, dir, "h.yaml", hints))
		if err == nil {
			_, err = library.ReadBundle(written(t, dir, "b.yaml", bundle))
		}
		mustBeLocated(t, err)
	})
}

func FuzzManifest(f *testing.F) {
	seed(f, `apiVersion: v1
kind: List
items:
- {apiVersion: v1, kind: Secret, metadata: {name: a, uid: b}, data: {a: YQ==}}
- {apiVersion: batch/v1, kind: Job, metadata: {name: a, uid: b}, spec: {template: {spec: {containers: [{name: a, env: [{name: TOKEN, value: b}], resources: {limits: {cpu: 1}}}]}}}}
---
{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: as.b.c}, spec: {group: b.c, names: {kind: A, plural: as}}}
---
{apiVersion: b.c/v1, kind: A, metadata: {name: a}, spec: {b: 1}}
`)
	f.Fuzz(func(t *testing.T, data []byte) {
		file, err := document.Parse("m", data)
		if err != nil {
			return
		}
		content, err := manifest.Read(file)
		if mustBeLocated(t, err); err != nil {
			return
		}
		saved, err := document.Parse("m", manifest.Marshal(content.Objects))
		if err != nil {
			t.Fatal(err)
		}
		if again, err := manifest.Read(saved); err != nil || len(again.Objects) != len(content.Objects) {
			t.Errorf("saved, it reads otherwise: %v", err)
		}
	})
}

func FuzzResults(f *testing.F) {
	seed(f, "version: 1\nknown: [{invariant: no-churn, kind: a, application: b, message: c, reason: d}]", `{"version":1,"verdict":"violation","violations":[{"invariant":"no-churn"}]}`,
		`{"version":1,"seed":"1","shard":0,"shards":2,"runs":2,"digest":"3","states":{"1":2},"unshrunk":{"a b":1},"shrunk":[{"id":"a","invariant":"a","kind":"b","dir":"x"}],"known":[{"count":1}]}`)
	dir := f.TempDir()
	f.Fuzz(func(t *testing.T, data []byte) {
		_, err := report.ReadKnown(written(t, dir, "campaign.json", data), []string{"no-churn"})
		mustBeLocated(t, err)
		merged, _, err := report.Merge(dir)
		if mustBeLocated(t, err); err == nil {
			mustBeLocated(t, merged.Summary().WriteText(&bytes.Buffer{}))
		}
	})
}
