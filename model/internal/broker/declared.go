package broker

import (
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/squall/squall/sim"
	"github.com/squall/squall/sim/kind"
)

// A podspec may declare objects of more kinds than every application has. The broker follows those only
// once one is wanted.

// awaitKind returns ErrPending until the cache holds a kind.
func (s *Session) awaitKind(k *kind.Kind) error {
	if s.followed[k] {
		return nil
	}
	s.Commit(func() {
		if !slices.Contains(s.State.DeclaredKinds, k) {
			s.State.DeclaredKinds = append(s.State.DeclaredKinds, k)
		}
	})
	s.kindWanted.Fire()
	return ErrPending
}

// followDeclared passes over a custom kind whose definition is not there.
func (b *Broker) followDeclared(a *sim.Actor) error {
	for _, k := range b.State.DeclaredKinds {
		if err := b.follow(a, k); err != nil && !apierrors.IsNotFound(err) {
			return err
		}
	}
	return nil
}
