package podspec

import (
	rbacv1 "k8s.io/api/rbac/v1"

	"github.com/squall/squall/sim/document"
)

// read returns nil for a version that it does not know.
func read(root document.Node) *Spec {
	switch version := root.Field("version"); version.Int() {
	case 0:
		return readLegacy(root)
	case 2:
		return readV2(root)
	case 3:
		return readV3(root)
	case 1:
		version.Errorf("Juju rejects version 1: leave the key out for the oldest format")
	default:
		version.Errorf("version must be 2 or 3, or be left out for the oldest format")
	}
	return nil
}

// common is the top level of every format.
type common struct {
	Version             int                          `json:"version"`
	OmitServiceFrontend bool                         `json:"omitServiceFrontend"`
	Service             ServiceSettings              `json:"service"`
	ConfigMaps          map[string]map[string]string `json:"configMaps"`
}

// oldContainer is what formats 1 and 2 share.
type oldContainer struct {
	Base
	Config document.Node `json:"config"`
	Files  []struct {
		document.Node
		Name      string            `json:"name"`
		MountPath string            `json:"mountPath"`
		Files     map[string]string `json:"files"`
	} `json:"files"`
}

func (c *oldContainer) convert(settings Kubernetes, init bool) Container {
	container := Container{Base: c.Base, Kubernetes: settings, Init: init}
	container.readEnv(c.Config)
	for _, set := range c.Files {
		container.FileSets = append(container.FileSets, FileSet{Node: set.Node, Name: set.Name, MountPath: set.MountPath, FileMap: set.Files})
	}
	return container
}

func readLegacy(root document.Node) *Spec {
	type container struct {
		oldContainer
		Kubernetes
	}
	var raw struct {
		common
		PodSettings
		Containers         []container   `json:"containers"`
		InitContainers     []container   `json:"initContainers"`
		ServiceAccountName string        `json:"serviceAccountName"`
		AutomountToken     bool          `json:"automountServiceAccountToken"`
		Definitions        document.Node `json:"customResourceDefinitions"`
	}
	root.Decode(&raw)
	spec := &Spec{OmitService: raw.OmitServiceFrontend, Service: raw.Service, ConfigMaps: raw.ConfigMaps, Pod: raw.PodSettings}
	for i := range raw.Containers {
		spec.Containers = append(spec.Containers, raw.Containers[i].convert(raw.Containers[i].Kubernetes, false))
	}
	for i := range raw.InitContainers {
		spec.Containers = append(spec.Containers, raw.InitContainers[i].convert(raw.InitContainers[i].Kubernetes, true))
	}
	spec.readDefinitions(raw.Definitions, byName)
	spec.ignore(root.Field("serviceAccountName"), "Juju ignores serviceAccountName in the oldest format")
	spec.ignore(root.Field("automountServiceAccountToken"), "Juju ignores automountServiceAccountToken in the oldest format")
	return spec
}

// resources is the kubernetesResources key, whose accounts differ between formats 2 and 3.
type resources struct {
	Pod                PodSettings   `json:"pod"`
	Secrets            []Secret      `json:"secrets"`
	Definitions        document.Node `json:"customResourceDefinitions"`
	CustomResources    document.Node `json:"customResources"`
	MutatingWebhooks   document.Node `json:"mutatingWebhookConfigurations"`
	ValidatingWebhooks document.Node `json:"validatingWebhookConfigurations"`
	Ingresses          document.Node `json:"ingressResources"`
}

func (r *resources) spec(root document.Node, top *common, entries func(document.Node, string) []declaration) *Spec {
	spec := &Spec{Service: top.Service, ConfigMaps: top.ConfigMaps, Pod: r.Pod, Secrets: r.Secrets}
	spec.readDefinitions(r.Definitions, entries)
	spec.readCustomResources(r.CustomResources, top.Version)
	spec.readWebhooks(entries(r.MutatingWebhooks, "webhooks"), entries(r.ValidatingWebhooks, "webhooks"))
	spec.readIngresses(listed(r.Ingresses, "spec"))
	if top.OmitServiceFrontend {
		spec.ignore(root.Field("omitServiceFrontend"), "Juju ignores omitServiceFrontend from version 2 on")
	}
	return spec
}

func (s *Spec) ignore(declared document.Node, why string) {
	if !declared.Missing() {
		s.Ignored = append(s.Ignored, declared.Place()+": "+why)
	}
}

type v2Account struct {
	document.Node
	Name           string              `json:"name"`
	AutomountToken *bool               `json:"automountServiceAccountToken"`
	Global         bool                `json:"global"`
	Rules          []rbacv1.PolicyRule `json:"rules"`
}

func (a *v2Account) convert() *Account {
	if a == nil {
		return nil
	}
	return &Account{Node: a.Node, Name: a.Name, AutomountToken: a.AutomountToken, Roles: []Role{{Global: a.Global, Rules: a.Rules}}}
}

func readV2(root document.Node) *Spec {
	var raw struct {
		common
		Containers []struct {
			oldContainer
			Init       bool       `json:"init"`
			Kubernetes Kubernetes `json:"kubernetes"`
		} `json:"containers"`
		Account   *v2Account `json:"serviceAccount"`
		Resources struct {
			resources
			Accounts []v2Account `json:"serviceAccounts"`
		} `json:"kubernetesResources"`
	}
	root.Decode(&raw)
	spec := raw.Resources.spec(root, &raw.common, byName)
	for i := range raw.Containers {
		c := &raw.Containers[i]
		spec.Containers = append(spec.Containers, c.convert(c.Kubernetes, c.Init))
	}
	var others []Account
	for i := range raw.Resources.Accounts {
		others = append(others, *raw.Resources.Accounts[i].convert())
	}
	spec.addAccounts(raw.Account.convert(), others)
	return spec
}

func readV3(root document.Node) *Spec {
	var raw struct {
		common
		Containers []struct {
			Base
			Init         bool          `json:"init"`
			Kubernetes   Kubernetes    `json:"kubernetes"`
			EnvConfig    document.Node `json:"envConfig"`
			VolumeConfig []FileSet     `json:"volumeConfig"`
		} `json:"containers"`
		Account   *Account `json:"serviceAccount"`
		Resources struct {
			resources
			Accounts []Account `json:"serviceAccounts"`
			Services []Service `json:"services"`
		} `json:"kubernetesResources"`
	}
	root.Decode(&raw)
	spec := raw.Resources.spec(root, &raw.common, listed)
	spec.Services = raw.Resources.Services
	for i := range raw.Containers {
		c := &raw.Containers[i]
		container := Container{Base: c.Base, Kubernetes: c.Kubernetes, Init: c.Init, FileSets: c.VolumeConfig}
		container.readEnv(c.EnvConfig)
		spec.Containers = append(spec.Containers, container)
	}
	spec.addAccounts(raw.Account, raw.Resources.Accounts)
	return spec
}

func (s *Spec) addAccounts(main *Account, others []Account) {
	if main != nil {
		if main.Name != "" {
			main.Errorf("serviceAccount takes no name: it is named after the application")
		}
		s.Accounts = append(s.Accounts, *main)
	}
	for _, account := range others {
		if account.Name == "" {
			account.Errorf("a service account needs a name")
		}
	}
	s.Accounts = append(s.Accounts, others...)
}
