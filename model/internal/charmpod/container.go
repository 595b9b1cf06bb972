package charmpod

import (
	"cmp"
	"crypto/ed25519"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"maps"
	"math/big"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/squall/squall/model/internal/broker"
	"github.com/squall/squall/model/internal/files"
	"github.com/squall/squall/model/internal/hooktool"
	"github.com/squall/squall/model/internal/script"
	"github.com/squall/squall/model/internal/state"
	"github.com/squall/squall/sim"
)

const accountFolder = "/var/run/secrets/kubernetes.io/serviceaccount/"

// Container is one life of the container in which a charm's code runs.
type Container struct {
	*Pod
	actor *sim.Actor
	unit  *state.Unit
	root  *files.Node
	cache hooktool.Cache
	// rewordings counts the routine hooks in a row that have changed only a status message.
	rewordings int
}

// StartCharm returns the container of a charm whose code runs. Of its files, only the charm folder and the volumes
// are those of its last life.
func (p *Pod) StartCharm(a *sim.Actor, u *state.Unit) *Container {
	c := &Container{Pod: p, actor: a, unit: u, root: p.newRoot(script.CharmContainer)}
	put := func(name, content string) {
		if c.root.Get(name) == nil {
			c.root.Put(name, files.NewFile([]byte(content)))
		}
	}
	put(accountFolder+"namespace", broker.Namespace)
	put(accountFolder+"token", "service-account-token")
	put(accountFolder+"ca.crt", Authority())
	put("/etc/ssl/certs/ca-certificates.crt", Authority())
	for _, name := range slices.Sorted(maps.Keys(p.Charm.Images)) {
		put(c.resourcePath(name), "registrypath: "+strconv.Quote(p.Charm.ImagePath(name))+"\nusername: \"\"\npassword: \"\"\n")
	}
	for name, content := range u.App.Files {
		c.root.Put(c.resourcePath(name), files.NewFile(content))
	}
	c.root.Put(c.charmFolder(), cmp.Or(p.folder, files.NewFolder()))
	p.running = c
	return c
}

// Forget drops what the agent keeps in memory from one hook to the next.
func (c *Container) Forget() { c.cache = hooktool.Cache{} }

func (c *Container) agentFolder() string {
	return "/var/lib/juju/agents/unit-" + strings.ReplaceAll(c.unit.Name(), "/", "-")
}

func (c *Container) charmFolder() string { return c.agentFolder() + "/charm" }

// resourcePath is the same for every unit, so that a squall.yaml can put a file there.
func (c *Container) resourcePath(name string) string { return "/var/lib/juju/resources/" + name }

func (c *Container) resource(name string) (string, bool) {
	path := c.resourcePath(name)
	if c.root.Get(path) == nil && c.Charm.HasFile(name) {
		c.missingFile("the resource "+name, script.CharmContainer, path)
	}
	return path, c.root.Get(path) != nil
}

// Stores returns the storage that the pod mounts, as far as the controller has heard of it.
func (c *Container) Stores() (stores []hooktool.Store) {
	mounts := c.mounts(script.CharmContainer)
	for _, name := range slices.Sorted(maps.Keys(c.Charm.Stores)) {
		for _, mount := range mounts {
			if !strings.HasPrefix(mount.Name, c.app.Name+"-"+strings.ToLower(ContainerName(name))+"-") || mount.MountPath != state.Location(c.Charm, name) {
				continue
			}
			id := c.unit.Stores[name]
			if claim := c.claimOf(mount.Name); claim == nil {
				id = name + "/" + strconv.Itoa(c.unit.Number)
			} else if storage := c.site.st.Storage[claim.UID]; storage != nil && id == "" {
				id = storage.ID
			}
			if id != "" {
				stores = append(stores, hooktool.Store{Name: name, ID: id, Location: mount.MountPath})
			}
		}
	}
	return stores
}

// Authority is a certificate for clients to load. Nothing is signed with it, since no connection is really encrypted.
var Authority = sync.OnceValue(func() string {
	key := ed25519.NewKeyFromSeed(make([]byte, ed25519.SeedSize))
	template := &x509.Certificate{
		SerialNumber: big.NewInt(1), Subject: pkix.Name{CommonName: "squall"}, NotBefore: sim.Epoch(),
		NotAfter: sim.Epoch().AddDate(100, 0, 0), IsCA: true, BasicConstraintsValid: true, KeyUsage: x509.KeyUsageCertSign,
	}
	der, err := x509.CreateCertificate(nil, template, template, key.Public(), key)
	if err != nil {
		panic(err) // The template is fixed, and Ed25519 needs no random source.
	}
	return string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: der}))
})
