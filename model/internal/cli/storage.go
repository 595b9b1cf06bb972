package cli

import (
	"cmp"
	"encoding/json"
	"fmt"

	"github.com/squall/squall/model/status"
)

// allStorage is as package status writes it.
type allStorage struct {
	Storage     map[string]json.RawMessage `json:"storage,omitempty"`
	Filesystems map[string]json.RawMessage `json:"filesystems,omitempty"`
	Volumes     map[string]json.RawMessage `json:"volumes,omitempty"`
}

func (c *command) storageStatus() *status.Model {
	shown := status.NewModel()
	for _, s := range c.State.ShownStorage() {
		shown.Apply(s)
	}
	return shown
}

func (c *command) allStorage() allStorage {
	var full struct{ Storage allStorage }
	_ = json.Unmarshal([]byte(encode(asJSON, c.storageStatus())), &full) // It has just been written.
	return full.Storage
}

func (c *command) storageTable() table {
	rows := table{{"Storage Unit", "Storage ID", "Type", "Pool", "Mountpoint", "Size", "Status", "Message"}}
	for _, s := range c.storageStatus().Storage() {
		size := fmt.Sprintf("%d MiB", s.SizeMiB)
		if s.SizeMiB >= 1024 {
			size = fmt.Sprintf("%.1f GiB", float64(s.SizeMiB)/1024)
		}
		rows.add(s.Unit, s.ID, "filesystem", s.Pool, s.Location, size, string(s.Status), "")
	}
	return rows
}

func (c *command) storage() (Call, error) {
	c.prints(tabular)
	c.switches("filesystem", "volume")
	_, err := c.parse(-1)
	if c.format == tabular || c.NArg() > 0 {
		err = cmp.Or(err, c.lacks("filesystem", "volume"))
	}
	all := c.allStorage()
	switch {
	case err != nil:
		return Call{}, err
	case c.NArg() > 0:
		return Call{}, misuse("specifying IDs only supported with --filesystem and --volume options")
	case c.isOn("filesystem"):
		all.Storage, all.Volumes = nil, nil
	case c.isOn("volume"):
		all.Storage, all.Filesystems = nil, nil
	}
	if c.isStructured() {
		return c.print(encode(c.format, all))
	}
	if len(all.Storage) == 0 {
		return c.printWith("", c.progress("No storage to display."))
	}
	var rows table
	for _, r := range c.storageTable() {
		rows.add(r[0], r[1], r[2], r[3], r[5], r[6], r[7])
	}
	rows[0][0] = "Unit"
	return c.print(rows.String())
}

func (c *command) showStorage() (Call, error) {
	c.prints(asYAML)
	ids, err := c.parse(-1, "must specify storage id(s)")
	if err != nil {
		return Call{}, err
	}
	all, shown := c.allStorage().Storage, map[string]json.RawMessage{}
	for _, id := range ids {
		if all[id] == nil {
			return Call{}, fmt.Errorf("storage instance %q not found", id)
		}
		shown[id] = all[id]
	}
	return c.print(encode(c.format, shown))
}
