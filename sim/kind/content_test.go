package kind_test

import (
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/squall/squall/sim/internal/simtest"
	"github.com/squall/squall/sim/kind"
)

func TestSameAndHashGoByContent(t *testing.T) {
	plain := simtest.Pod("a")
	empty := simtest.With(plain, func(p *corev1.Pod) { p.Finalizers, p.Labels = []string{}, map[string]string{} })
	simtest.Equal(t, "nil and empty are the same", kind.Same(plain, empty), true)
	simtest.Equal(t, "their hashes", kind.Hash(plain), kind.Hash(empty))
	simtest.Equal(t, "two names are the same", kind.Same(plain, simtest.Pod("b")), false)
	simtest.Equal(t, "two names hash alike", kind.Hash(plain) == kind.Hash(simtest.Pod("b")), false)
}
