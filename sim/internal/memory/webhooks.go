package memory

import (
	"cmp"

	admissionv1 "k8s.io/api/admission/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/squall/squall/sim"
	"github.com/squall/squall/sim/internal/admission"
	"github.com/squall/squall/sim/kind"
)

// asks reports whether there are webhooks of a sort that may want to see a write.
func (s *Server) asks(sort *kind.Kind, r *request, o, old kind.Object) bool {
	return !r.SkipWebhooks && (o != nil || old != nil) && s.world.Objects().Count(sort) > 0
}

// forWebhooks returns a write as webhooks see it.
func (s *Server) forWebhooks(r *request, o, old kind.Object) admission.Write {
	w := admission.Write{Request: r.Request, World: s.world, Operation: admissionv1.Update, New: o, Old: old, Version: r.Kind.Version, Definition: r.definition}
	if r.version != nil {
		w.Version = r.version.Version
	}
	if old == nil {
		w.Operation = admissionv1.Create
	} else if o == nil {
		w.Operation = admissionv1.Delete
	}
	return w
}

// mutate returns what the mutating webhooks make of an object, or nil if they leave it as it is.
func (s *Server) mutate(r *request, o, old kind.Object) (kind.Object, error) {
	if !s.asks(kind.MutatingWebhooks, r, o, old) {
		return nil, nil
	}
	mutated, err := s.forWebhooks(r, o, old).Mutate()
	if mutated == nil {
		return nil, err
	}
	r.Strict = false // The fields that a webhook adds are not the client's mistake.
	return mutated, r.coerce(mutated)
}

// review has the validating admission plugins judge a write, in Kubernetes' order. It returns the quotas to store.
func (s *Server) review(r *request, o, old kind.Object) ([]corev1.ResourceQuota, error) {
	if o == nil {
		return nil, nil // A binding has had its review.
	}
	if err := cmp.Or(s.checkLimits(r, o, old), s.checkPodSecurity(r, o, old)); err != nil {
		return nil, err
	}
	if err := s.askValidators(r, o, old); err != nil {
		return nil, err
	}
	return s.checkQuotas(r, o, old)
}

func (s *Server) askValidators(r *request, o, old kind.Object) error {
	if s.asks(kind.ValidatingWebhooks, r, o, old) {
		return s.forWebhooks(r, o, old).Validate()
	}
	return nil
}

// reviewAction asks the webhooks about a binding or an eviction, which they see as the creation of its body.
func (s *Server) reviewAction(r *request) error {
	if r.Verb != sim.VerbCreate || r.old == nil {
		return nil
	}
	mutated, err := s.mutate(r, r.Object, nil)
	if err != nil {
		return err
	}
	if mutated != nil {
		r.Object = mutated
	}
	return s.askValidators(r, r.Object, nil)
}
