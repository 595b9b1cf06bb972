package juju

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/squall/squall/properties/internal/play"
)

// A blind search meets each of these less than once in 20,000 runs. Each takes some seeds to fall the right way.
func TestTheReferencePassesRareRaces(t *testing.T) {
	for name, steps := range map[string][]string{
		"a scale-down while the cache is behind": {
			"juju deploy sample-sidecar web -n 0", "settle",
			"fault watch-drop", "juju scale-application web 4", "wait 5s", "juju scale-application web 1",
		},
		"one unit's storage is removed during another's teardown": {
			"juju deploy sample-sidecar-store db -n 8", "wait 8s", "juju scale-application db 0", "wait 2s", "juju remove-storage data/0",
		},
		"a bad spec of an application that has a successor": {
			"juju deploy sample-v3 api", "settle", "juju config api port=70000", "wait 100ms",
			"juju remove-application api --force --no-wait", "wait gone api", "juju deploy sample-sidecar api",
		},
		"a removal before the cache has seen the workload": {
			"juju deploy sample-v2 web", "wait 1s", "fault slow-stop 30s", "fault stale-read 30s", "wait 10s", "juju remove-application web",
		},
		"a refresh waits for a name that is taken": {
			"juju deploy sample-sidecar web-endpoints -n 0", "settle", "juju deploy sample-sidecar web", "settle",
			"fault reboot controller", "kubectl delete service/web-endpoints", "juju refresh web-endpoints", "settle",
			"juju remove-application web",
		},
		"attached storage is destroyed before it is bound again": {
			"juju deploy sample-sidecar-store web", "settle", "juju remove-application web", "wait gone web",
			"juju deploy sample-sidecar-store web --attach-storage data/0", "juju remove-application web --destroy-storage",
		},
		"a refresh while a hook waits for the Service": {
			"fault etcd-timeout 60s --on create/services", "juju deploy sample-v2-lb web", "wait 30s", "juju refresh web --switch sample-v2",
		},
		"a hook that patches the Service runs under an older spec, which omits it": {
			"juju deploy sample-v1-stateless-shifting web --config verbose=true", "settle",
			"juju refresh web --switch sample-v1-stateless-lb-noimage",
		},
		"a refresh omits the Service that a hook waits for": {
			"juju deploy sample-v1-stateful-shifting web --config verbose=true", "settle", "fault etcd-timeout 60s --on create/services --outcome lost",
			"juju refresh web --switch sample-v1-stateful-lb", "wait 5s", "juju add-unit web", "wait 20s",
			"juju refresh web --switch sample-v1-stateful-shifting --config verbose=true",
		},
		"the claim of attached storage lands after that is destroyed, and the name has a successor": {
			"juju deploy sample-sidecar-store web", "settle", "juju remove-application web", "wait gone web",
			"juju deploy sample-sidecar-store web --attach-storage data/0", "fault etcd-timeout 15s --on create/all --outcome late",
			"juju remove-application web --destroy-storage", "wait gone web", "juju deploy sample-sidecar web",
		},
		"the controller goes down as agents begin their hooks": {
			"juju deploy sample-sidecar web -n 60", "wait 10s", "juju upgrade-controller",
		},
		"a model waits only for a volume that is on its way to a unit": {
			"juju deploy sample-sidecar-store web", "settle", "juju remove-application web", "wait gone web", "settle",
			"juju deploy sample-sidecar-store web --attach-storage data/0", "juju destroy-model --release-storage --force --no-wait",
		},
		"storage is destroyed after all, while its release is under way": {
			"juju deploy sample-sidecar-store web", "settle", "juju remove-application web", "settle",
			"juju destroy-model --release-storage", "wait 50ms", "juju destroy-model --destroy-storage",
		},
		"a missing image, and then a name that is taken": {
			"juju deploy sample-v2-noimage web -n 0", "juju deploy sample-sidecar web-operator", "settle",
			"juju integrate web-operator:out web:in", "kubectl delete service/web-operator", "settle",
			"juju remove-application web-operator",
		},
	} {
		t.Run(name, func(t *testing.T) { mustPassEverySeed(t, steps) })
	}
}

func TestACharmMayPatchAServiceThatItsSpecOmits(t *testing.T) {
	dir := t.TempDir()
	for name, text := range map[string]string{
		"metadata.yaml": "name: c\nseries: [kubernetes]\n",
		"config.yaml":   "options: {omit: {type: boolean, default: true}}",
		"podspec.yaml":  "omitServiceFrontend: %(omit)s\ncontainers: [{name: c, image: c, ports: [{containerPort: 80}]}]\n",
		"squall.yaml":   "patch-service: {type: NodePort}",
	} {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	for _, pause := range []string{"settle", "wait 4s"} {
		mustPassEverySeed(t, []string{"juju deploy " + filepath.ToSlash(dir) + " web", pause, "juju config web omit=false"})
	}
}

func mustPassEverySeed(t *testing.T, steps []string) {
	t.Helper()
	loaded := loadSteps(t, steps)
	accepted := false
	for seed := range uint64(30) {
		result, err := play.Play(t.Context(), play.Case{Subject: loaded.Subject, Seed: seed, Steps: loaded.Steps}, play.Options{})
		if err != nil {
			t.Fatal(err)
		}
		for _, v := range result.Violations {
			t.Errorf("seed %d: %s: %s", seed, v.Invariant, v.Message)
		}
		accepted = accepted || len(result.Refusals) == 0
	}
	if !accepted {
		t.Error("a step was refused on every seed")
	}
}
