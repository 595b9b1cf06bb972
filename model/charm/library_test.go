package charm_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/squall/squall/model/charm"
	check "github.com/squall/squall/sim/testdata/documenttest"
)

func library(t *testing.T, dirs ...string) *charm.Library {
	t.Helper()
	l, err := charm.NewLibrary(dirs...)
	check.OK(t, err)
	return l
}

func TestNameOf(t *testing.T) {
	for _, reference := range []string{"my-db", "ch:my-db", "cs:~owner/my-db-7", "./charms/my-db/", "./my-db_ubuntu-22.04-amd64.charm", "my-db.charm"} {
		check.Equal(t, charm.NameOf(reference), "my-db")
	}
}

func TestLookupOrder(t *testing.T) {
	order := []string{"first/db", "first/by-metadata", "second/db", "beside/db", "beside/charms/db"}
	texts := files{}
	for _, place := range order {
		texts[place+"/metadata.yaml"], texts[place+"/squall.yaml"] = "name: db", "followers-wait: "+place
	}
	dir := check.Folder(t, texts)
	find := func(reference string) *charm.Charm {
		c, err := library(t, filepath.Join(dir, "first"), filepath.Join(dir, "second")).Find(reference, filepath.Join(dir, "beside"))
		check.OK(t, err)
		return c
	}
	check.Equal(t, find("./charms/db").Hints.FollowersWait, "beside/charms/db")
	check.Lines(t, find("db").Warnings, "and not "+filepath.Join(dir, "first", "by-metadata"))
	for _, place := range order {
		check.Equal(t, find("ch:db").Hints.FollowersWait, place)
		check.OK(t, os.RemoveAll(filepath.Join(dir, place)))
	}
	check.Equal(t, find("db"), nil)
}

func TestBrokenCharmMattersOnlyIfWanted(t *testing.T) {
	dir := check.Folder(t, files{"a/metadata.yaml": "name: broken\nb: c: d\n", "b/charmcraft.yaml": "name: sound"})
	c, err := library(t, dir).Find("sound", dir)
	check.OK(t, err)
	check.Equal(t, c.Name, "sound")
	_, err = library(t, dir).Find("broken", dir)
	check.Problems(t, err, "metadata.yaml:2: not valid YAML")
	_, err = charm.NewLibrary(filepath.Join(dir, "absent"))
	check.Problems(t, err, "absent: no such folder of charms")
}
