package hosted

import (
	"cmp"
	"errors"
	"slices"
	"sync/atomic"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/squall/squall/faults"
	"github.com/squall/squall/properties/internal/campaign"
	"github.com/squall/squall/properties/internal/fieldpath"
	"github.com/squall/squall/properties/internal/play"
	"github.com/squall/squall/properties/internal/samples"
	"github.com/squall/squall/sim/envtest"
	"github.com/squall/squall/sim/host"
	"github.com/squall/squall/sim/kind"
)

const (
	// defaultQuiet is just over the longest back-off of controller-runtime's and client-go's work queues.
	defaultQuiet     = 17 * time.Minute
	defaultStall     = 30 * time.Second
	defaultRealQuiet = 10 * time.Second
)

// Subject is a [Config] with its files read, its defaults filled in, and its mistakes refused. It implements
// subject.Subject.
type Subject struct {
	Config
	// settings take the place of the Config's own Seed, Runs, Out and ControlPlane.
	settings campaign.Settings
	t        *testing.T
	// release is the present version, and previous is nil or the one before.
	release
	previous *release
	// scripted says that the steps are not known when a run starts.
	scripted bool
	// objects and existing are Objects and Existing, in their namespaces.
	objects, existing []sample
	// written holds what the files say of the objects that come from them. alternatives are samples that are not created.
	written      map[client.Object]samples.Sample
	alternatives []samples.Sample
	// hasEdits says that ChangesFromCRD was among the Steps.
	hasEdits bool
	// server is nil for the cluster in memory.
	server *envtest.Server
	// around, if set, is called before each run. What it returns is called after.
	around  func(play.Case) (done func())
	remarks remarks
	memo    play.Memo
	// abandoned says that some run has been, and has left its goroutines in this process.
	abandoned atomic.Bool
}

// open returns a subject that must be closed.
func open(t *testing.T, c Config) (*Subject, error) {
	s, err := newSubject(t, c)
	if err != nil {
		return nil, err
	}
	return s, s.startServer()
}

// newSubject is [open], less the real servers.
func newSubject(t *testing.T, c Config) (*Subject, error) {
	s := &Subject{Config: c.withDefaults(), t: t}
	if err := s.read(); err != nil {
		return nil, err
	}
	host.Prepare()
	return s, nil
}

func (s *Subject) startServer() (err error) {
	if s.settings.Backend != campaign.Memory && s.server == nil {
		s.server, err = envtest.Start(envtest.Options{ControlPlane: s.settings.Backend == campaign.ControlPlane})
	}
	return err
}

func (s *Subject) close() error {
	if s.server == nil {
		return nil
	}
	return s.server.Stop()
}

func (c Config) withDefaults() Config {
	if c.Scheme == nil {
		c.Scheme = Scheme()
	}
	c.Namespace = cmp.Or(c.Namespace, metav1.NamespaceDefault)
	c.Quiet, c.Patience = cmp.Or(c.Quiet, defaultQuiet), cmp.Or(c.Patience, play.DefaultPatience)
	c.Stall, c.RealQuiet = cmp.Or(c.Stall, defaultStall), cmp.Or(c.RealQuiet, defaultRealQuiet)
	c.Seed = cmp.Or(c.Seed, 1)
	return c
}

func (s *Subject) read() error {
	if s.Runs < 0 || min(s.Quiet, s.Patience, s.Stall, s.RealQuiet) < time.Millisecond {
		return errors.New("the Subject's Runs cannot be negative, and its durations must be at least a millisecond")
	}
	crdsErr := s.installed.Read(s.CRDs, kind.Definition)
	webhooksErr := s.installed.Read(s.Webhooks, kind.MutatingWebhooks, kind.ValidatingWebhooks)
	if err := errors.Join(crdsErr, webhooksErr); err != nil {
		return err
	}
	if err := s.readFiles(); err != nil {
		return err
	}
	s.settings = campaign.Settings{Seed: s.Seed, Runs: s.Runs, Strategy: s.Strategy, Out: s.Out}
	if s.ControlPlane {
		s.settings.Backend = campaign.ControlPlane
	}
	var environmentErr, objectsErr, existingErr error
	s.settings, environmentErr = s.settings.FromEnvironment()
	s.objects, objectsErr = s.place("Objects", s.Objects)
	s.findNeeds()
	s.existing, existingErr = s.place("Existing", s.Existing)
	return errors.Join(environmentErr, s.findPrograms(), objectsErr, existingErr, s.findChanges(), s.checkSteps(), s.checkNames(), s.checkStandIns())
}

func (s *Subject) findPrograms() (err error) {
	if err := s.checkPrograms(); err != nil {
		return err
	}
	s.programs, err = s.programsOf(Version{Scheme: s.Scheme, Setup: s.Setup, Start: s.Start, RBAC: s.RBAC})
	if err != nil {
		return err
	}
	return s.readPrevious()
}

// New implements play.Subject.
func (s *Subject) New() play.Instance { return &instance{Cluster: &Cluster{subject: s}} }

// Offer implements play.Subject. Each program is a process, and its maps are in Go's own order.
func (s *Subject) Offer() faults.Offer {
	offer := faults.Offer{Aliases: s.aliases(), Suspends: true}
	for _, p := range s.programs {
		offer.Processes = append(offer.Processes, p.Name)
	}
	return offer
}

func (s *Subject) backend() play.Backend {
	if s.server == nil {
		return play.Backend{}
	}
	return play.Backend{NewWorld: s.server.NewWorld}
}

// Ignores implements story.Ignorer.
func (s *Subject) Ignores(path string) bool {
	return slices.ContainsFunc(s.Ignore, func(prefix string) bool { return fieldpath.HasPrefix(path, prefix) })
}
