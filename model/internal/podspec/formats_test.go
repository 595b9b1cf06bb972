package podspec_test

import (
	"testing"

	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/squall/squall/model/internal/podspec"
	check "github.com/squall/squall/sim/testdata/documenttest"
)

func render(t check.T, text string, values map[string]string) (*podspec.Spec, []string, error) {
	t.Helper()
	template, err := podspec.ParseTemplate("p.yaml", []byte(text))
	check.OK(t, err)
	return template.Render(values)
}

func read(t check.T, text string) *podspec.Spec {
	t.Helper()
	spec, _, err := render(t, text, nil)
	check.OK(t, err)
	return spec
}

func TestOldestFormat(t *testing.T) {
	spec := read(t, `
omitServiceFrontend: true
hostNetwork: on
initContainers: [{name: setup, image: setup}]
containers:
  - name: web
    imageDetails: {imagePath: example/web}
    config: {DEBUG: on, WORD: "on", COUNT: 3}
    livenessProbe: {httpGet: {port: 81}}
    files: [{name: conf, mountPath: /etc/web, files: {a.conf: text}}]
`)
	web, setup := spec.Containers[0], spec.Containers[1]
	check.Equal(t, []bool{spec.OmitService, spec.Pod.HostNetwork, web.Init, setup.Init, spec.HasPorts()}, []bool{true, true, false, true, false})
	check.Equal(t, []string{web.ImageDetails.ImagePath, web.Env["DEBUG"].Value, web.Env["WORD"].Value, web.Env["COUNT"].Value}, []string{"example/web", "true", "on", "3"})
	check.Equal(t, web.LivenessProbe.HTTPGet.Port, intstr.FromInt32(81))
	check.Equal(t, web.FileSets[0].FileMap, map[string]string{"a.conf": "text"})
}

func TestFormat2(t *testing.T) {
	spec := read(t, `
version: 2
omitServiceFrontend: true
configmaps: {extra: {a: b}}
serviceAccount: {global: true, rules: [{verbs: [get], resources: [pods]}]}
containers:
  - {name: web, image: web, ports: [{containerPort: 80}], kubernetes: {readinessProbe: {tcpSocket: {port: http}}}}
  - {name: setup, image: setup, init: true}
kubernetesResources:
  pod: {terminationGracePeriodSeconds: 5}
  customResourceDefinitions: {things.example.com: {group: example.com, version: v1, names: {kind: Thing, plural: things}}}
`)
	role := spec.Accounts[0].Roles[0]
	check.Equal(t, []bool{spec.OmitService, spec.HasPorts(), spec.Containers[1].Init, role.Global}, []bool{false, true, true, true})
	check.Equal(t, role.Rules[0].Verbs, []string{"get"})
	check.Equal(t, spec.ConfigMaps["extra"], map[string]string{"a": "b"})
	check.Equal(t, spec.Containers[0].ReadinessProbe.TCPSocket.Port, intstr.FromString("http"))
	check.Equal(t, *spec.Pod.TerminationGracePeriodSeconds, 5)
	check.Equal(t, spec.Objects[0].GetName(), "things.example.com")
	check.Lines(t, spec.Ignored, "p.yaml:3: Juju ignores omitServiceFrontend")
}

func TestFormat3(t *testing.T) {
	spec := read(t, `
Version: 3
service: {scalePolicy: serial, updateStrategy: {type: RollingUpdate, rollingUpdate: {maxSurge: 25%}}}
configMaps: {blank: }
containers:
  - name: web
    image: web
    envConfig:
      POD: {field: {path: metadata.name}}
      ONE: {secret: {name: login, key: user}}
      all: {config-map: {name: blank}}
    volumeConfig:
      - {name: conf, mountPath: /a, files: [{path: a, content: b, mode: 0644}]}
      - {name: scratch, mountPath: /b, emptyDir: {sizeLimit: 1Ki}}
      - {name: blank, mountPath: /c, configMap: {name: blank}}
kubernetesResources:
  services: [{name: extra, spec: {clusterIP: None}}]
`)
	web := spec.Containers[0]
	check.Equal(t, []string{
		web.Env["POD"].ValueFrom.FieldRef.FieldPath, web.Env["ONE"].ValueFrom.SecretKeyRef.Key, web.EnvFrom["all"].ConfigMapRef.Name,
		spec.Service.ScalePolicy, spec.Service.UpdateStrategy.RollingUpdate.MaxSurge.StrVal, spec.Services[0].Spec.ClusterIP,
	}, []string{"metadata.name", "user", "blank", "serial", "25%", "None"})
	check.Equal(t, web.FileSets[0].Files, []podspec.File{{Path: "a", Content: "b", Mode: new(int32(0o644))}})
	check.Equal(t, web.FileSets[1].EmptyDir.SizeLimit.Value(), 1024)
}

func TestRules(t *testing.T) {
	const base = "version: 3\ncontainers:\n  - name: web\n    image: web\n"
	const rule = "rules: [{verbs: [get]}]"
	for text, want := range map[string]string{
		"version: 1":                       "1: Juju rejects version 1",
		"version: 4":                       "1: version must be 2 or 3",
		"":                                 "1: a podspec needs at least one container",
		"containers: [{name: a}]":          `1: container "a" needs an image`,
		"containers: [{image: a}]":         "1: a container needs a name",
		base + "  - {name: web, image: b}": `5: there are two containers named "web"`,
		base + "  - {name: A_b, image: b}": `5: the container name "A_b"`,
		base + "    config: {}":            `5: unknown key "config"`,
		base + "    ImagePullPolicy: x":    "5: ImagePullPolicy must be one of",
		base + "    ports: [{containerPort: 70000}]":                                                                       "5: port 70000",
		base + "    ports: [{protocol: tcp}]":                                                                              "5: the protocol of a port",
		base + "    envConfig: {A: [b]}":                                                                                   "5: A must be text",
		base + "    envConfig: {A: {secret: }}":                                                                            "5: A must name",
		base + "    volumeConfig: [{name: a, emptyDir: {}}]":                                                               `5: file set "a" needs a mountPath`,
		base + "    volumeConfig: [{name: a, mountPath: /a}]":                                                              `5: file set "a" needs exactly one source`,
		base + "    volumeConfig: [{name: a, mountPath: /a, files: [{path: b}]}]":                                          `5: file "b" of file set "a" needs`,
		base + "    volumeConfig: [{name: a, mountPath: /a, secret: {name: b}}]":                                           `5: file set "a" mounts the Secret "b"`,
		base + "    volumeConfig: [{name: a, mountPath: /a, emptyDir: {}}, {name: b, mountPath: /a, emptyDir: {}}]":        `5: container "web" mounts two`,
		base + "    volumeConfig: [{name: a, mountPath: /a, emptyDir: {}}, {name: a, mountPath: /b, hostPath: {path: /}}]": `5: two file sets named "a"`,
		base + "service: {ScalePolicy: x}":                                                                                 "5: ScalePolicy must be one of",
		base + "service: {updateStrategy: {}}":                                                                             "5: updateStrategy needs a type",
		base + "service: {updateStrategy: {type: RollingUpdate, rollingUpdate: {partition: 1, maxSurge: 1}}}":              "5: partition cannot",
		base + "serviceAccount: {}":                                                                                        "5: a service account needs a role",
		base + "serviceAccount: {roles: [{name: a, " + rule + "}, {" + rule + "}]}":                                        "5: either all",
		base + "kubernetesResources: {secrets: [{type: Opaque}]}":                                                          "5: a secret needs a name",
		base + "kubernetesResources: {secrets: [{name: a, data: {b: '!'}}]}":                                               "5: b is not base64",
		base + "kubernetesResources: {services: [{name: a}, {name: a}]}":                                                   `5: there are two services named "a"`,
	} {
		t.Run(want, func(t *testing.T) {
			_, _, err := render(t, text, nil)
			check.Problems(t, err, "p.yaml:"+want)
		})
	}
}
