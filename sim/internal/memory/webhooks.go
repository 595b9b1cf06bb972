package memory

import (
	admissionv1 "k8s.io/api/admission/v1"

	"github.com/squall/squall/sim/internal/admission"
	"github.com/squall/squall/sim/kind"
)

// forWebhooks returns a write as webhooks see it, and whether they are to.
func (s *Server) forWebhooks(r *request, o, old kind.Object) (admission.Write, bool) {
	w := admission.Write{Request: r.Request, World: s.world, Operation: admissionv1.Update, New: o, Old: old, Version: r.Kind.Version, Definition: r.definition}
	if r.version != nil {
		w.Version = r.version.Version
	}
	if old == nil {
		w.Operation = admissionv1.Create
	} else if o == nil {
		w.Operation = admissionv1.Delete
	}
	return w, !r.SkipWebhooks && (o != nil || old != nil)
}

// mutate returns what the mutating webhooks make of an object, or nil if they leave it as it is.
func (s *Server) mutate(r *request, o, old kind.Object) (kind.Object, error) {
	w, seen := s.forWebhooks(r, o, old)
	if !seen {
		return nil, nil
	}
	mutated, err := w.Mutate()
	if mutated == nil {
		return nil, err
	}
	r.Strict = false // The fields that a webhook adds are not the client's mistake.
	return mutated, r.coerce(mutated)
}

func (s *Server) askValidators(r *request, o, old kind.Object) error {
	if w, seen := s.forWebhooks(r, o, old); seen {
		return w.Validate()
	}
	return nil
}
