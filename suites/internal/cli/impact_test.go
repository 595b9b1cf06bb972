package cli

import (
	"regexp"
	"strings"
	"testing"
)

const twoApplications = `bundle: kubernetes
applications:
  front: {charm: traefik-k8s, scale: 1}
  board: {charm: dashboard, scale: 2}
  store: {charm: someone-elses, scale: 2}
`

func rowOf(t *testing.T, text, application string) string {
	t.Helper()
	return regexp.MustCompile(`  +`).ReplaceAllString(regexp.MustCompile(`(?m)^`+application+`  .*`).FindString(text), " | ")
}

func TestTheTableSaysWhatAFaultDidToEachApplication_Long(t *testing.T) {
	inFolder(t, "b.yaml", twoApplications, "hints.yaml", "traefik-k8s: {}\nsomeone-elses: {patch-service: {type: NodePort}}\nsomeone-else: {}\n")
	ask := func(code int, more string) result {
		return squall(t, strings.Fields("check b.yaml --commands none --runs 6 --seed 1 "+more)...).exits(t, code)
	}
	text := ask(exitViolated, "--faults reboot --juju 3.6").stdout
	mustContain(t, rowOf(t, text, "front"), "0 of 1 | - | type LoadBalancer to ClusterIP; port 65535 added | 1 of 1 | foreign-fields-kept", "(bundled hint)")
	mustContain(t, rowOf(t, text, "store"), "store | 0 of 2 | - | - | 2 of 2 | - | not at hand")
	mustContain(t, text, "service-reset: hit", "orphan-statefulset: not exercised")

	hinted := ask(exitViolated, "--faults reboot --juju 3.6 --hints hints.yaml")
	mustContain(t, rowOf(t, hinted.stdout, "front"), "front | 0 of 1 | - | - | 1 of 1 | - |")
	mustContain(t, rowOf(t, hinted.stdout, "store"), "type NodePort to ClusterIP")
	mustContain(t, hinted.stderr, `hints.yaml:3: the hints are not used: unknown charm "someone-else"; did you mean "someone-elses"?`)

	mustContain(t, rowOf(t, ask(exitHeld, "--faults reboot").stdout, "front"), "front | 0 of 1 | - | - | 1 of 1 | - |")
	mustContain(t, rowOf(t, ask(exitViolated, "--faults reboot,map-reorder --defects unsorted-files --runs 40").stdout, "board"), "board | 2 of 2 | 0,1 to ", "no-churn")
}

func TestSetFillsPlaceholders(t *testing.T) {
	inFolder(t,
		"c/metadata.yaml", "name: c\nseries: [kubernetes]\n", "c/config.yaml", "options: {port: {type: int, default: 80}}",
		"c/podspec.yaml", "containers:\n- name: c\n  image: %(image)s\n  ports: [{containerPort: %(port)s}]\n",
		"b.yaml", "bundle: kubernetes\napplications: {c: {charm: '%(folder)s/c', scale: 1}}",
		"s.yaml", steps("juju deploy b.yaml", "settle", "expect deployment/c .spec.template.spec.containers[0].image=mine:1", "expect service/c .spec.ports[0].port=81"))
	given := squall(t, "run", "s.yaml", "--set", "image=mine:1", "--set", "port=81", "--set", "folder=.", "--set", "imag=x", "--out", "out").exits(t, exitHeld)
	mustContain(t, given.stderr, `--set is not used: unknown placeholder "imag"; did you mean "image"?`)
	squall(t, "run", "out").exits(t, exitHeld)
	squall(t, "run", "s.yaml").exits(t, exitViolated)
	mustContain(t, squall(t, "run", "s.yaml", "--set", "port=x", "--set", "folder=.").exits(t, exitUsage).stderr, "--set port: expected int")
}
