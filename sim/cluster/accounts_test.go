package cluster_test

import (
	"crypto/x509"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/squall/squall/sim"
	"github.com/squall/squall/sim/internal/simtest"
)

func TestEachNamespaceKeepsItsAccountAndRootCA(t *testing.T) {
	eachSeed(t, func(t *testing.T, w simtest.World) {
		namespace := settled(w, simtest.Namespace("team"))
		account := &corev1.ServiceAccount{ObjectMeta: metav1.ObjectMeta{Namespace: "team", Name: "default"}}
		root := &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: "team", Name: "kube-root-ca.crt"}}
		send(w, sim.Deletion(simtest.Current(w, account)))
		send(w, sim.Deletion(simtest.Current(w, root)))
		account = change(w, account, func(a *corev1.ServiceAccount) { a.AutomountServiceAccountToken = new(false) })
		simtest.Equal(t, "the user's field is kept", account.AutomountServiceAccountToken != nil, true)
		root = change(w, root, func(c *corev1.ConfigMap) { c.Data["ca.crt"] = "another cluster's" })
		simtest.Equal(t, "the certificate is put back", x509.NewCertPool().AppendCertsFromPEM([]byte(root.Data["ca.crt"])), true)
		send(w, sim.Deletion(namespace))
		simtest.Equal(t, "the namespace is left", w.Has(namespace), false)
	})
}
