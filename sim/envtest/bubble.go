package envtest

import (
	"errors"
	"fmt"
	"sync"
	"time"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/squall/squall/sim"
	"github.com/squall/squall/sim/internal/errand"
	"github.com/squall/squall/sim/kind"
)

// newWorldInBubble is NewWorld for a world that hosts controllers in virtual time.
func (s *Server) newWorldInBubble(o sim.Options, errands *errand.Runner) (*sim.World, error) {
	if s.components != nil {
		return nil, errors.New("a real control plane cannot run in a bubble's time")
	}
	err := errands.Open()
	if err != nil {
		return nil, err
	}
	var b *backend
	errands.Run(func() { b, err = s.lendToBubble(errands) })
	if err != nil {
		return nil, err
	}
	return b.attach(o)
}

func (s *Server) lendToBubble(errands *errand.Runner) (*backend, error) {
	b, err := s.lend()
	if err != nil {
		return nil, err
	}
	b.redirects.server = s.serveWebhooks() // It cannot be started from within the bubble.
	b.remote.errands = errands

	var returned sync.Once
	b.release = func() { returned.Do(s.lent.Unlock) }
	errands.OnAbandon(func() {
		returned.Do(func() {
			// The world may yet wake up, so the next one must not share its connection.
			s.remote.close()
			s.remote = nil
			s.lent.Unlock()
		})
	})
	return b, nil
}

// prime readies the server for what follows a write. In virtual time, that comes at once.
func (b *backend) prime(r sim.Request) error {
	switch {
	case b.redirects == nil || !r.Verb.Writes() || r.DryRun:
		return nil
	case b.redirects.server != nil && (r.Kind == kind.MutatingWebhooks || r.Kind == kind.ValidatingWebhooks):
		return b.remote.awaitWebhooks(r.Kind)
	case b.components != nil && r.Kind == kind.Namespace && r.Verb == sim.VerbCreate:
		b.awaitPublished(r.Name)
	case governsAdmission(r):
		b.awaitAdmission()
	case b.remote.errands != nil && r.Kind == kind.Definition && r.Verb == sim.VerbCreate:
		return b.backdate(r.Key())
	}
	return nil
}

// backdate has a definition established at the world's date. For five seconds after that date, the
// server holds each creation of the kind back for two.
func (b *backend) backdate(key sim.Key) error {
	definition, _ := b.Get(key).(*apiextensionsv1.CustomResourceDefinition)
	if definition == nil {
		return nil
	}
	for i, condition := range definition.Status.Conditions {
		if condition.Type != apiextensionsv1.Established {
			continue
		}
		const replace = `[{"op":"replace","path":"/status/conditions/%d/lastTransitionTime","value":%q}]`
		patch := fmt.Appendf(nil, replace, i, b.world.Time().Format(time.RFC3339))
		_, err := b.Do(sim.Request{
			Verb: sim.VerbPatch, Kind: key.Kind, Name: key.Name, Subresource: "status",
			PatchType: types.JSONPatchType, Patch: patch, SkipWebhooks: true,
		})
		return err
	}
	return nil
}
