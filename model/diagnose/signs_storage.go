package diagnose

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/squall/squall/model/defects"
	"github.com/squall/squall/model/diagnose/internal/seen"
	"github.com/squall/squall/model/internal/printed"
	"github.com/squall/squall/model/status"
)

// claimID matches the name of a claim template, which ends in its application's storage id.
var claimID = regexp.MustCompile(`-([0-9a-f]{6,8})$`)

func storageID(workload *seen.Object) string {
	return cmp.Or(workload.Annotations["app.juju.is/uuid"], workload.Annotations["juju-app-uuid"])
}

// isOfAnother reports whether a claim template has a storage id, and not this one.
func isOfAnother(template, id string) bool {
	m := claimID.FindStringSubmatch(template)
	return m != nil && id != "" && !strings.HasPrefix(id, m[1])
}

func pvcLookupIgnoresID(a *application) *Finding {
	set := a.statefulSet()
	if set == nil || a.isPodspec() || a.isDying() || len(a.strayMounts()) > 0 {
		return nil
	}
	id := storageID(set)
	i := slices.IndexFunc(set.ClaimTemplates, func(template seen.Named) bool { return isOfAnother(template.Name, id) })
	if i < 0 {
		return nil
	}
	template := set.ClaimTemplates[i]
	return a.underNewName(a.has(defects.PVCLookupIgnoresID, harms,
		"It mounts the claims of an earlier application of the same name, with that application's data.",
		set.Says(0, "its storage id is "+id), set.Says(template.Line, "its claim template is "+template.Name)))
}

func statelessPodReport(a *application) *Finding {
	if a.isDying() {
		return nil
	}
	renumbered := a.unitsThat(func(u printed.Unit) bool {
		if strings.HasPrefix(u.ProviderID, a.name+"-") {
			return ordinal(u.ProviderID) != ordinal(u.Name)
		}
		return u.ProviderID == "" && isUp(u) && a.hasScale() && ordinal(u.Name) >= a.shown.Scale
	})
	var evidence []seen.Source
	isPodspec := a.isPodspec()
	for _, claim := range a.claims {
		// A podspec application's claim starts with the store's name, and a sidecar's with the application's.
		pod := a.model.objects[fmt.Sprint("pod/", a.name, "-", ordinal(claim.Name))]
		isPodspecs := isPodspec || !strings.HasPrefix(claim.Name, a.name+"-")
		inUse := (pod != nil && !pod.Terminating) || a.model.listed["Pod"] == nil
		// A user who deletes a claim leaves its volume alone. Juju deletes both.
		volume := a.model.volumes[claim.Name]
		byJuju := (volume != nil && volume.Terminating) || (volume == nil && len(renumbered) > 0)
		if claim.Terminating && !strings.HasPrefix(claim.Name, "charm-") && isPodspecs && inUse && byJuju && len(evidence) < 3 {
			evidence = append(evidence, claim.Says(0, "it is being deleted"))
		}
	}
	if len(evidence) == 0 && len(renumbered) > 0 {
		evidence = a.dyingInUse()
	}
	if len(evidence) == 0 {
		return nil
	}
	f := a.has(defects.StatelessPodReport, stops,
		"Juju took its restarted pods for new units, and is deleting the storage of the old units, which the pods still mount.",
		append(evidence, a.saidOf(renumbered)...)...)
	f.caveat("The deletion cannot be undone: the data goes as soon as a pod stops. Copy it out first, with kubectl cp.")
	return f.wayOut(a.scaleTo(0), waitStep, a.rescale())
}

// dyingInUse shows from status alone that storage is being destroyed under one of its units.
func (a *application) dyingInUse() []seen.Source {
	s, found := a.model.dyingStorage[a.name]
	if !found {
		return nil
	}
	return []seen.Source{a.model.status.Says(s.Line, "storage "+s.ID+": dying, and still attached")}
}

// indexStorage sorts out what the signs of this file look up.
func (m *model) indexStorage() {
	m.volumes, m.dyingStorage = map[string]*seen.Object{}, map[string]printed.Storage{}
	for _, o := range m.sighted {
		if _, claim, _ := strings.Cut(o.About, "/"); o.Kind == "PersistentVolume" && m.objects[o.ID()] == o {
			m.volumes[claim] = o
		}
	}
	if m.status == nil {
		return
	}
	for _, s := range m.status.Storage {
		if s.Life == string(status.Dying) && s.Status.Current == string(status.Attached) {
			owner, _, _ := strings.Cut(s.Unit, "/")
			m.dyingStorage[owner] = s
		}
	}
	if m.name != status.ModelName {
		return
	}
	for _, dropped := range m.input.Dropped {
		if owner := seen.ClaimOwner(dropped.Claim); owner != "" {
			a := m.application(owner)
			a.lost = append(a.lost, dropped.Source)
		}
	}
}

func detachDeletesClaim(a *application) *Finding {
	evidence := a.lost
	if len(evidence) == 0 {
		evidence = a.lostToScaleDown()
	}
	if len(evidence) == 0 {
		return nil
	}
	f := a.has(defects.DetachDeletesClaim, harms,
		"The claim of a removed unit was deleted, though nobody asked for that.", evidence...)
	f.caveat("The data is lost, unless the volume's reclaim policy is Retain. " +
		"Set that on the other volumes before you remove a unit.")
	return f.wayOut(a.juju("scale-application", "SCALE"), "# Restore the data from a backup, into the new unit's empty volume.")
}

// lostToScaleDown shows from a pasted session that a claim was gone, or another, after a scale-down.
func (a *application) lostToScaleDown() []seen.Source {
	scaling := cmp.Or(a.command("scale-application"), a.command("remove-unit"))
	if scaling == nil || a.command("remove-application") != nil || a.model.input.Command("remove-storage", "") != nil {
		return nil
	}
	for _, before := range a.firstClaims {
		now := a.model.objects[before.ID()]
		switch {
		case before.File != scaling.File || before.Line > scaling.Line:
		case now == nil:
			gone := a.absent("PersistentVolumeClaim")
			gone.Text = "the list that starts here has no " + before.ID()
			return []seen.Source{before.Says(0, "it was there"), scaling.Source, gone}
		case before.Volume != "" && now.Volume != "" && now.Volume != before.Volume:
			return []seen.Source{
				before.Says(0, "its volume was "+before.Volume), scaling.Source, now.Says(0, "its volume is "+now.Volume),
			}
		}
	}
	return nil
}
