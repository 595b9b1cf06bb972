package controllers

import (
	"maps"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/squall/squall/sim"
	"github.com/squall/squall/sim/kind"
)

const (
	defaultAccount = "default"
	rootCAName     = "kube-root-ca.crt"
	rootCAKey      = "ca.crt"

	descriptionAnnotation = "kubernetes.io/description"
	rootCADescription     = "Contains a CA bundle that can be used to verify the kube-apiserver."
)

// simulatedCA can be parsed, and has signed nothing. Its key was never kept.
const simulatedCA = `-----BEGIN CERTIFICATE-----
MIIBVTCB+6ADAgECAgEBMAoGCCqGSM49BAMCMBExDzANBgNVBAMTBnNxdWFsbDAg
Fw0wMDAxMDEwMDAwMDBaGA8yMDk5MDEwMTAwMDAwMFowETEPMA0GA1UEAxMGc3F1
YWxsMFkwEwYHKoZIzj0CAQYIKoZIzj0DAQcDQgAEVkz35P975yor1T5sgZXSydym
Yfi1Y3Tk76hQacrLJ+BJFeeL/1FozoWJGIGDkrqKlo3FTxEsLjxDja5bhQLiBKNC
MEAwDgYDVR0PAQH/BAQDAgIEMA8GA1UdEwEB/wQFMAMBAf8wHQYDVR0OBBYEFJTy
t8prAaubhK8YO519WzWtCfO5MAoGCCqGSM49BAMCA0kAMEYCIQCS6JG9Z+IXvzZz
Ze+U5TzZ6bdeo98YJN6xOGyg7WJxzAIhAMPdhWqFlj2RIDav0RWmk62UDEQ0Ana7
x9tlvK1dgB7J
-----END CERTIFICATE-----
`

var (
	defaultAccounts = inEachNamespace("service-account-controller", kind.ServiceAccount, defaultAccount, keepAccount)
	rootCAPublisher = inEachNamespace("root-ca-cert-publisher", kind.ConfigMap, rootCAName, keepRootCA)
)

// Published returns what the controllers keep in a namespace.
func Published(w *sim.World, namespace string) (*corev1.ServiceAccount, *corev1.ConfigMap) {
	account := &corev1.ServiceAccount{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: defaultAccount}}
	return account, &corev1.ConfigMap{
		ObjectMeta: metav1.ObjectMeta{
			Namespace: namespace, Name: rootCAName, Annotations: map[string]string{descriptionAnnotation: rootCADescription},
		},
		Data: map[string]string{rootCAKey: rootCA(w)},
	}
}

// inEachNamespace returns a controller that keeps one object in every namespace. keep is given nil if it is missing.
func inEachNamespace(controllerName string, k *kind.Kind, name string, keep func(session, string, kind.Object) error) controller {
	return controller{
		name: controllerName,
		kind: kind.Namespace,
		sync: func(s session, namespace kind.Object) error {
			if kind.Terminating(namespace) {
				return nil
			}
			err := keep(s, namespace.GetName(), s.Get(sim.Key{Kind: k, Namespace: namespace.GetName(), Name: name}))
			if apierrors.IsAlreadyExists(err) || apierrors.HasStatusCause(err, corev1.NamespaceTerminatingCause) {
				return nil
			}
			return err
		},
		watch: func(v *view, q *queue) {
			v.Subscribe(k, func(c sim.Change) {
				if o := c.Object(); o.GetName() == name {
					q.add(sim.Key{Kind: kind.Namespace, Name: o.GetNamespace()})
				}
			})
		},
	}
}

func keepAccount(s session, namespace string, o kind.Object) error {
	if o != nil {
		return nil
	}
	account, _ := Published(s.World(), namespace)
	return s.create(account)
}

func keepRootCA(s session, namespace string, o kind.Object) error {
	_, wanted := Published(s.World(), namespace)
	stored, _ := o.(*corev1.ConfigMap)
	switch {
	case stored == nil:
		return s.create(wanted)
	case maps.Equal(stored.Data, wanted.Data) && stored.Annotations[descriptionAnnotation] != "":
		return nil
	}
	mended := kind.ShallowCopy(stored)
	mended.Annotations, mended.Data = labels.Merge(stored.Annotations, wanted.Annotations), wanted.Data
	return s.update(mended)
}

// rootCA is the real one on a server of the user's own, where programs may rely on it.
func rootCA(w *sim.World) string {
	if server, ok := w.Backend().(interface{ RootCA() string }); ok && server.RootCA() != "" {
		return server.RootCA()
	}
	return simulatedCA
}
