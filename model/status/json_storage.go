package status

import "strings"

// allStorageJSON lists each instance three times, as Juju does: as storage, as a filesystem and as a volume.
type allStorageJSON struct {
	Storage     map[string]storageJSON    `json:"storage,omitempty"`
	Filesystems map[string]filesystemJSON `json:"filesystems,omitempty"`
	Volumes     map[string]volumeJSON     `json:"volumes,omitempty"`
}

type storageJSON struct {
	Kind   string `json:"kind"`
	Life   Life   `json:"life"`
	Status Info   `json:"status"`
	// Persistent is false for every filesystem in Juju.
	Persistent  bool            `json:"persistent"`
	Attachments attachmentsJSON `json:"attachments,omitzero"`
	ProviderID  string          `json:"provider-id"`
}

// backingJSON is what a filesystem and a volume have in common.
type backingJSON struct {
	ProviderID  string          `json:"provider-id,omitempty"`
	Storage     string          `json:"storage"`
	Attachments attachmentsJSON `json:"attachments,omitzero"`
	Pool        string          `json:"pool,omitempty"`
	Size        int64           `json:"size"`
	Life        Life            `json:"life"`
	Status      Info            `json:"status"`
}

type filesystemJSON struct {
	backingJSON
	Volume string `json:"volume,omitempty"`
}

type volumeJSON struct {
	backingJSON
	Persistent bool `json:"persistent"`
}

type attachmentsJSON struct {
	Containers map[string]mountJSON      `json:"containers,omitempty"`
	Units      map[string]attachmentJSON `json:"units"`
}

type mountJSON struct {
	MountPoint string `json:"mount-point"`
	ReadOnly   bool   `json:"read-only"`
	Life       Life   `json:"life"`
}

type attachmentJSON struct {
	Location string `json:"location,omitempty"`
	Life     Life   `json:"life"`
}

func (m *Model) storageJSON() allStorageJSON {
	all := allStorageJSON{map[string]storageJSON{}, map[string]filesystemJSON{}, map[string]volumeJSON{}}
	for id, s := range m.storage {
		backing := backingJSON{Storage: id, Pool: s.Pool, Size: s.SizeMiB, Life: s.Life, Status: Info{Current: s.Status}}
		if s.Unit != "" {
			backing.Attachments.Units = map[string]attachmentJSON{s.Unit: {Location: s.Location, Life: s.Life}}
		}
		all.Storage[id] = storageJSON{
			Kind: "filesystem", Life: s.Life, Status: backing.Status, Attachments: backing.Attachments, ProviderID: s.ProviderID,
		}
		// The numbers of storage are unique in a model, so they serve for its filesystems and volumes too.
		_, number, _ := strings.Cut(id, "/")
		filesystem := filesystemJSON{backingJSON: backing}
		filesystem.ProviderID = s.ProviderID
		if s.Unit != "" {
			filesystem.Attachments.Containers = map[string]mountJSON{s.Unit: {MountPoint: s.Location, Life: s.Life}}
		}
		if s.Volume != "" {
			backing.ProviderID, filesystem.Volume = s.Volume, number
			all.Volumes[number] = volumeJSON{backingJSON: backing}
		}
		all.Filesystems[number] = filesystem
	}
	return all
}
