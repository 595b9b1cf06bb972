package envtest

import (
	"bytes"
	"encoding/json"
	"slices"

	jsonpatch "github.com/evanphx/json-patch/v5"
	difference "gomodules.xyz/jsonpatch/v2"
	admissionv1 "k8s.io/api/admissionregistration/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/strategicpatch"
	"sigs.k8s.io/yaml"

	"github.com/squall/squall/sim"
	"github.com/squall/squall/sim/kind"
)

var kindsWithAddresses = kind.Set{kind.MutatingWebhooks, kind.ValidatingWebhooks, kind.Definition}

// redirectPatch keeps a patch from giving the server a webhook's own address, or a CronJob's own schedule. A patch may
// name a part of one, so it is applied here, and its result is sent as an update. Any other patch is left as it is.
func (b *backend) redirectPatch(r sim.Request) (sim.Request, error) {
	hasSchedule := b.schedules != nil && r.Kind == kind.CronJob
	mayHaveAddresses := b.redirects != nil && slices.Contains(kindsWithAddresses, r.Kind)
	if r.Verb != sim.VerbPatch || r.Subresource != "" || (!hasSchedule && !mayHaveAddresses) {
		return r, nil
	}
	if r.PatchType == types.ApplyPatchType {
		return b.redirectApply(r)
	}
	old := b.Get(r.Key())
	if old == nil || r.CheckPatchType() != nil {
		return r, nil // The server refuses it.
	}
	o, err := patched(old, r.PatchType, r.Patch)
	switch {
	case err != nil && !hasSchedule && !hasAddresses(old) && !mentionsAddresses(r.Patch):
		return r, nil
	case err != nil:
		return r, apierrors.NewBadRequest(err.Error())
	case hasSchedule && o.GetResourceVersion() == old.GetResourceVersion():
		o.SetResourceVersion("") // The real controller may have written its status since.
	case !hasSchedule && !hasAddresses(o) && !hasAddresses(old):
		return r, nil
	}
	r.Verb, r.Object, r.PatchType, r.Patch = sim.VerbUpdate, o, "", nil
	return r, nil
}

func mentionsAddresses(patch []byte) bool {
	return bytes.Contains(patch, []byte("clientConfig")) || bytes.Contains(patch, []byte("rules"))
}

func hasAddresses(o kind.Object) (has bool) {
	withAddresses(o, func(a address) address {
		has = true
		return a
	})
	return has
}

func patched(old kind.Object, how types.PatchType, patch []byte) (kind.Object, error) {
	data, _ := json.Marshal(kind.Typed(old)) // API objects always encode.
	var err error
	switch how {
	case types.StrategicMergePatchType:
		data, err = strategicpatch.StrategicMergePatch(data, patch, old)
	case types.MergePatchType:
		data, err = jsonpatch.MergePatch(data, patch)
	default:
		var operations jsonpatch.Patch
		operations, err = jsonpatch.DecodePatch(patch)
		if err == nil {
			data, err = operations.Apply(data)
		}
	}
	if err != nil {
		return nil, err
	}
	o := kind.Of(old).New()
	return o, json.Unmarshal(data, o)
}

// redirectApply changes only what has a stand-in in an applied object: any field that it added would be owned too.
func (b *backend) redirectApply(r sim.Request) (sim.Request, error) {
	o := r.Kind.New()
	sent, err := yaml.YAMLToJSON(r.Patch)
	if err != nil || json.Unmarshal(sent, o) != nil {
		return r, nil //nolint:nilerr // The server refuses it.
	}
	if old := b.Get(r.Key()); old != nil && hasAddresses(old) {
		assumeRules(o)
	}
	before, _ := json.Marshal(o)
	after, _ := json.Marshal(b.replaced(o, r.Manager))
	changes, err := difference.CreatePatch(before, after)
	if err != nil || len(changes) == 0 {
		return r, err
	}
	data, _ := json.Marshal(changes)
	operations, err := jsonpatch.DecodePatch(data)
	if err == nil {
		r.Patch, err = operations.Apply(sent)
	}
	if err != nil {
		return r, apierrors.NewBadRequest("a webhook that is applied with rules needs its clientConfig: " + err.Error())
	}
	return r, nil
}

// assumeRules has every address that is given redirected, since another manager may own the webhook's rules.
func assumeRules(o kind.Object) {
	assume := func(a address, rules *[]admissionv1.RuleWithOperations) {
		if a.URL != nil || a.Service != nil {
			*rules = make([]admissionv1.RuleWithOperations, 1)
		}
	}
	switch o := o.(type) {
	case *admissionv1.MutatingWebhookConfiguration:
		for i := range o.Webhooks {
			assume(o.Webhooks[i].ClientConfig, &o.Webhooks[i].Rules)
		}
	case *admissionv1.ValidatingWebhookConfiguration:
		for i := range o.Webhooks {
			assume(o.Webhooks[i].ClientConfig, &o.Webhooks[i].Rules)
		}
	}
}

// checkAddresses has the server validate the addresses that it will not be given, in a dry run.
func (b *backend) checkAddresses(r sim.Request) error {
	if b.redirects == nil || r.Kind == kind.Definition || r.Object == nil || !hasAddresses(r.Object) {
		return nil
	}
	plain := b.translation
	plain.redirects, r.DryRun = nil, true
	_, err := b.remote.do(plain.outward(r, b.remote.objects.Get(r.Key())))
	if apierrors.IsInvalid(err) {
		return err
	}
	return nil
}
