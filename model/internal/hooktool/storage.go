package hooktool

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
)

func (c *Context) store(id string) (Store, bool) {
	if i := slices.IndexFunc(c.Stores, func(s Store) bool { return s.ID == id }); i >= 0 {
		return c.Stores[i], true
	}
	return Store{}, false
}

func (c *Context) storageList(t *call) error {
	args, err := t.parse(0, 1)
	if err != nil {
		return err
	}
	ids := []string{}
	for _, store := range c.Stores {
		if args[0] == "" || args[0] == store.Name {
			ids = append(ids, store.ID)
		}
	}
	return emit(t, ids)
}

func (c *Context) storageGet(t *call) error {
	given := t.StringP("storage", "s", "", "")
	help := t.BoolP("help", "h", false, "")
	args, err := t.parse(0, 1)
	if err != nil {
		return err
	}
	// Older releases of ops learn which storage a hook is for from the default in this text.
	if *help {
		t.stdout = "Usage: storage-get [options] [<key>]\n\nOptions:\n-s  (= " + c.Hook.StorageID + ")\n    the storage's id\n"
		return nil
	}
	id := cmp.Or(*given, c.Hook.StorageID)
	store, attached := c.store(id)
	attributes := map[string]string{"kind": "filesystem", "location": store.Location}
	switch {
	case id == "":
		return misuse("no storage instance specified")
	case !attached:
		return misuse("invalid value %q for option -s: storage attachment not found", id)
	case args[0] != "" && attributes[args[0]] == "":
		return fmt.Errorf("invalid storage attribute %q", args[0])
	}
	return emitKey(t, attributes, args[0])
}

func (c *Context) resourceGet(t *call) error {
	args, err := t.parse(1, 1)
	if err != nil {
		return err
	}
	path, atHand := c.Resource(args[0])
	if !atHand {
		return fmt.Errorf("could not download resource: resource#%s/%s not found", c.Unit.App.Name, args[0])
	}
	return emit(t, path)
}

func (c *Context) credentialGet(t *call) error {
	if _, err := t.parse(0, 0); err != nil {
		return err
	}
	if !c.Unit.App.Trust {
		return errors.New("cannot access cloud credentials: permission denied")
	}
	return emit(t, map[string]string{"type": "kubernetes", "name": "squall", "endpoint": "https://kubernetes.default.svc"})
}
