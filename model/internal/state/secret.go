package state

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/squall/squall/model/status"
	"github.com/squall/squall/sim"
)

// RotatePolicies holds how long each policy leaves between two secret-rotate hooks.
var RotatePolicies = map[string]time.Duration{
	"never": 0, "hourly": time.Hour, "daily": day, "weekly": 7 * day, "monthly": 30 * day, "quarterly": 91 * day, "yearly": 365 * day,
}

const day = 24 * time.Hour

// Secret is a Juju secret.
type Secret struct {
	ID string
	// App is nil for a secret of the user's, and Unit is set for one that a unit owns.
	App  *Application
	Unit *Unit
	SecretInfo
	// Revisions holds the content of those that have not been removed.
	Revisions map[int]map[string]string
	Latest    int
	// Made holds the time of the world at which each revision was made, and Updated that of the last change.
	Made    map[int]time.Duration
	Updated time.Duration
	Grants  []Grant
	// NextRotation is zero if none is planned.
	NextRotation time.Time
	// Expired and Obsolete hold the revisions that the owner has been told of.
	Expired, Obsolete map[int]bool

	readers map[*Unit]*Reader
	timer   *sim.Timer
}

// SecretInfo is what an owner says of a secret. Label is the name of a user's.
type SecretInfo struct {
	Label, Description, Rotate string
	Expire                     time.Time
	// AutoPrune has the revisions of a user's removed once nobody reads them.
	AutoPrune bool
}

// Grant lets an application, or one unit of it, read a secret for as long as a relation lasts, if it names one.
type Grant struct {
	App      *Application
	Unit     string
	Relation *Relation
}

// Reader is a unit's use of a secret.
type Reader struct {
	Label string
	// Revision is the one that it reads, and Told the latest that a hook has told it of.
	Revision, Told int
}

var secretKey = regexp.MustCompile(`^[a-z](-?[a-z0-9]){2,}$`)

// CheckSecretContent is an error unless Juju takes all the keys.
func CheckSecretContent(content map[string]string) error {
	for _, key := range slices.Sorted(maps.Keys(content)) {
		if !secretKey.MatchString(key) {
			return fmt.Errorf("key %q not valid", key)
		}
	}
	return nil
}

// NewSecretID returns an id that no secret has.
func NewSecretID(random *sim.Rand) string { return random.Text("0123456789abcdefghijklmnopqrstuv", 20) }

var drawnID = regexp.MustCompile(`^[0-9a-v]{20}$`)

// UserSecretID returns the id of the user's secret that a name or a URI gives. It follows from the name, so that
// a scenario can write secret:NAME where Juju would have printed a URI.
func UserSecretID(name string) string {
	if name = SecretID(name); drawnID.MatchString(name) {
		return name
	}
	return fmt.Sprintf("c000%016x", sim.DeriveSeed(0, name))
}

// FreeUserSecretID is [UserSecretID], unless a secret that once had the name still has that id.
func (s *State) FreeUserSecretID(name string) string {
	id := UserSecretID(name)
	if s.FindSecret(func(c *Secret) bool { return c.ID == id }) != nil {
		return s.FreeUserSecretID(name + "+")
	}
	return id
}

// UserSecret returns the user's secret of a name or a URI, or nil.
func (s *State) UserSecret(name string) *Secret {
	return cmp.Or(
		s.FindSecret(func(c *Secret) bool { return c.App == nil && c.Label == name }),
		s.FindSecret(func(c *Secret) bool { return c.App == nil && c.ID == UserSecretID(name) && name != SecretID(name) }),
		s.FindSecret(func(c *Secret) bool { return c.App == nil && c.ID == name }),
	)
}

// URI returns the secret's id as Juju gives it to charms.
func (s *State) URI(secret *Secret) string { return "secret://" + s.UUID + "/" + secret.ID }

// SecretID returns the id in any form of a secret's URI.
func SecretID(uri string) string { return uri[strings.LastIndexAny(uri, ":/")+1:] }

// FindSecret returns the first secret that matches, or nil.
func (s *State) FindSecret(matches func(*Secret) bool) *Secret {
	if i := slices.IndexFunc(s.Secrets, matches); i >= 0 {
		return s.Secrets[i]
	}
	return nil
}

// OwnedBy reports whether a secret is a unit's own, or its application's.
func (c *Secret) OwnedBy(u *Unit) bool { return c.App == u.App && (c.Unit == nil || c.Unit == u) }

// ManagedBy reports whether a unit may change a secret, and so gets its owner's hooks.
func (c *Secret) ManagedBy(u *Unit) bool { return c.OwnedBy(u) && (c.Unit == u || u.IsLeader()) }

// ReadableBy reports whether a unit owns a secret, or has been granted it.
func (c *Secret) ReadableBy(u *Unit) bool {
	return c.OwnedBy(u) || slices.ContainsFunc(c.Grants, func(g Grant) bool {
		return g.App == u.App && (g.Unit == "" || g.Unit == u.Name()) && (g.Relation == nil || g.Relation.Life != status.Removed)
	})
}

// Reader returns nil unless the unit has read the secret.
func (c *Secret) Reader(u *Unit) *Reader { return c.readers[u] }

// Track has a unit read one revision from now on.
func (s *State) Track(c *Secret, u *Unit, revision int) *Reader {
	if c.readers[u] == nil {
		c.readers[u] = &Reader{}
	}
	reader := c.readers[u]
	if reader.Revision != revision && reader.Revision != 0 && c.App != nil {
		c.App.Intent.Fire() // The one that it leaves may be obsolete now.
	}
	reader.Revision, reader.Told = revision, max(reader.Told, revision)
	c.prune()
	return reader
}

// NextObsolete returns a revision that nobody reads any more and that the owner has not been told of, or 0.
func (c *Secret) NextObsolete() int {
	read := map[int]bool{c.Latest: true}
	for u, reader := range c.readers {
		read[reader.Revision] = read[reader.Revision] || u.Life != status.Removed
	}
	for _, revision := range slices.Sorted(maps.Keys(c.Revisions)) {
		if !read[revision] && !c.Obsolete[revision] {
			return revision
		}
	}
	return 0
}

func (c *Secret) prune() {
	for c.AutoPrune && c.NextObsolete() != 0 {
		delete(c.Revisions, c.NextObsolete())
	}
}

// AddSecret adds a secret whose id and owner are filled in.
func (s *State) AddSecret(c *Secret, info SecretInfo, content map[string]string) {
	c.Revisions, c.Made, c.readers = map[int]map[string]string{}, map[int]time.Duration{}, map[*Unit]*Reader{}
	c.Expired, c.Obsolete = map[int]bool{}, map[int]bool{}
	s.Secrets = append(s.Secrets, c)
	s.UpdateSecret(c, info, content)
}

// UpdateSecret makes a new revision unless the content is nil, or as it was.
func (s *State) UpdateSecret(c *Secret, info SecretInfo, content map[string]string) {
	replans := info.Rotate != c.Rotate
	c.Updated = s.world.Now()
	c.SecretInfo = info
	if content != nil && !maps.Equal(content, c.Revisions[c.Latest]) {
		c.Latest++
		c.Revisions[c.Latest], c.Made[c.Latest] = content, c.Updated
		s.publish(status.Secret{ID: c.ID, Revision: c.Latest, Content: content})
		s.wakeCharms()
	}
	c.prune()
	if replans {
		s.PlanRotation(c)
	}
	s.armSecret(c)
}

// PlanRotation counts the time to a secret's next rotation from now.
func (s *State) PlanRotation(c *Secret) {
	c.NextRotation = time.Time{}
	if period := RotatePolicies[c.Rotate]; period > 0 {
		c.NextRotation = s.world.Time().Add(period)
	}
	s.armSecret(c)
}

// armSecret has the owner woken at the next of a secret's dates.
func (s *State) armSecret(c *Secret) {
	if c.timer != nil {
		c.timer.Stop()
	}
	now := s.world.Time()
	dates := slices.DeleteFunc([]time.Time{c.Expire, c.NextRotation}, func(t time.Time) bool { return !t.After(now) })
	if len(dates) == 0 || c.App == nil {
		return
	}
	c.timer = s.world.After(slices.MinFunc(dates, time.Time.Compare).Sub(now), func() {
		c.App.Intent.Fire()
		s.armSecret(c)
	})
}

// RemoveSecret removes one revision, or with 0 all. A secret goes with its last revision.
func (s *State) RemoveSecret(c *Secret, revision int) {
	delete(c.Revisions, revision)
	if revision != 0 && len(c.Revisions) > 0 {
		c.Latest = slices.Max(slices.Collect(maps.Keys(c.Revisions)))
		return
	}
	s.Secrets = slices.DeleteFunc(slices.Clone(s.Secrets), func(other *Secret) bool { return other == c })
	c.Expire, c.NextRotation = time.Time{}, time.Time{}
	s.armSecret(c)
}

func (s *State) removeSecretsOf(app *Application, u *Unit) {
	for _, c := range s.Secrets {
		if c.App == app && c.Unit == u {
			s.RemoveSecret(c, 0)
		}
	}
}

func (s *State) wakeCharms() {
	for _, name := range slices.Sorted(maps.Keys(s.Applications)) {
		if app := s.Applications[name]; app.Charm.RunsCode() {
			app.Intent.Fire()
		}
	}
}
