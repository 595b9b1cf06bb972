package envtest

import (
	"errors"
	"slices"
	"strings"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	"github.com/squall/squall/sim"
	"github.com/squall/squall/sim/kind"
)

const (
	controllerManager = "kube-controller-manager"
	scheduler         = "kube-scheduler"
	startTimeout      = time.Minute
)

// realControllers are those that Squall has a counterpart of.
var realControllers = []string{
	"statefulset", "deployment", "replicaset", "daemonset", "job", "cronjob", "ttl-after-finished", "disruption", "endpointslice",
	"garbagecollector", "namespace", "resourcequota", "serviceaccount", "root-ca-cert-publisher",
	"persistentvolume-binder", "pvc-protection", "pv-protection", "ephemeral-volume",
	"node-lifecycle-controller", "taint-eviction-controller",
}

// nodeFlags keep the real node-lifecycle controller from missing heartbeats, which would have to come in real time.
// It taints a node promptly once Squall's own monitor has marked it.
var nodeFlags = []string{
	"--node-monitor-grace-period=8760h", "--node-startup-grace-period=8760h", "--node-monitor-period=200ms", "--node-eviction-rate=100",
}

// resyncFlags have what a controller missed in a race mended before virtual time makes a long jump.
var resyncFlags = []string{"--pvclaimbinder-sync-period=500ms", "--resource-quota-sync-period=" + quotaResync.String()}

// startComponents starts the rest of the control plane. It returns what it has started also with an error, for the
// caller to stop.
func startComponents(w *workspace, admin *rest.Config) (*processes, error) {
	c, path := &processes{workspace: w}, w.path("kubeconfig")
	err := clientcmd.WriteToFile(clientcmdapi.Config{
		Clusters:       map[string]*clientcmdapi.Cluster{"real": {Server: admin.Host, CertificateAuthorityData: admin.CAData}},
		AuthInfos:      map[string]*clientcmdapi.AuthInfo{"admin": {ClientCertificateData: admin.CertData, ClientKeyData: admin.KeyData}},
		Contexts:       map[string]*clientcmdapi.Context{"real": {Cluster: "real", AuthInfo: "admin"}},
		CurrentContext: "real",
	}, path)
	if err != nil {
		return c, err
	}
	shared := []string{"--kubeconfig=" + path, "--leader-elect=false", "--secure-port=0", "--kube-api-qps=1000", "--kube-api-burst=2000"}
	return c, errors.Join(
		c.start(scheduler, shared...),
		c.start(controllerManager, append(slices.Concat(shared, nodeFlags, resyncFlags), "--controllers="+strings.Join(realControllers, ","))...),
	)
}

// awaitControlPlane has the controllers make a pod, the scheduler look at it, and the garbage collector take it away.
func (r *remote) awaitControlPlane(c *processes) error {
	labels := map[string]string{"app": "probe"}
	set := &appsv1.ReplicaSet{
		ObjectMeta: metav1.ObjectMeta{Name: "probe", Namespace: metav1.NamespaceDefault},
		Spec: appsv1.ReplicaSetSpec{Selector: &metav1.LabelSelector{MatchLabels: labels}, Template: corev1.PodTemplateSpec{
			ObjectMeta: metav1.ObjectMeta{Labels: labels},
			Spec:       corev1.PodSpec{Containers: []corev1.Container{{Name: "probe", Image: "probe"}}},
		}},
	}
	created, err := r.do(sim.Write(sim.VerbCreate, set))
	if err != nil {
		return err
	}
	scheduled := r.pumpUntil(startTimeout, nil, func() bool {
		pods := sim.Only[*corev1.Pod](r.objects.List(kind.Pod))
		return len(pods) > 0 && kind.PodCondition(pods[0], corev1.PodScheduled) != nil
	})
	if _, err := r.do(sim.Deletion(created.Object)); err != nil {
		return err
	}
	if !scheduled || !r.pumpUntil(startTimeout, nil, func() bool { return len(r.objects.List(kind.Pod)) == 0 }) {
		return errors.New("the control plane did not get to work" + c.lastWords())
	}
	return nil
}

// awaitPublished lets the real controllers fill a new namespace. The next step may apply the same objects, and decides
// by the world's view whether to create them. A webhook may refuse them, hence the limit.
func (b *backend) awaitPublished(namespace string) {
	has := func(k *kind.Kind, name string) bool {
		return b.Get(sim.Key{Kind: k, Namespace: namespace, Name: name}) != nil
	}
	b.remote.pumpUntil(2*time.Second, b.unsolicited, func() bool {
		return has(kind.ServiceAccount, defaultAccount) && has(kind.ConfigMap, rootCAName)
	})
}
