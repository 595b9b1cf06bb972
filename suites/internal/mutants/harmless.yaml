# Mutants that no search should catch, because the provisioner still keeps its promises with them.
# This list is model-labelled: a language model judged each entry.
#
#   - name: 'the name as the tool prints it, in quotes'
#     reason: Why it does no harm.
harmless:
  - name: 'model/internal/broker/broker.go Broker.Track swap if err := b.followDeclared(a); err != nil { return err } <> if !b.ready { b.ready = true b.becameReady.Fire() }'
    reason: Workers may start before a custom kind is followed. They wait for the kind before they write, and each object that reaches the cache later wakes its worker and the sweeper.
  - name: 'model/internal/broker/broker.go Broker.Track drop w.Err() [2]'
    reason: The broker still fails and restarts. Only the text of its error lacks the cause.
  - name: 'model/internal/broker/broker.go Broker.saw negate err == nil'
    reason: No version is remembered, so each read is a consistent one. That costs more, and is never staler.
  - name: 'model/internal/broker/ensure.go Session.Ensure off-by-one 0 to 1 in len(unwanted) == 0'
    reason: It only changes when a pass may be skipped. A deletion changes the inventory's version, so no needed pass is.
  - name: 'model/internal/broker/marks.go Maker.MetaWith swap meta.Annotations[modelAnnotation], meta.Annotations[incarnat... <> meta.Annotations[versionAnnotation] = m.st.Versions.Model'
    reason: The two statements set different annotations.
  - name: 'model/internal/broker/session.go Session.Cached swap if o := s.inventory.objects[key]; o != nil { return o } <> if o := s.Cache.Get(key); o != nil && s.owns(o) { return o }'
    reason: Both look-ups give the same object of the same cache.
  - name: 'model/internal/broker/session.go Session.write swap if s.App.Life == status.Removed { return ErrPending } <> written, err := send(s.Actor, r)'
    reason: A write after the removal is as one that was sent before it and landed late. The sweeper deletes what it leaves.
  - name: 'model/internal/broker/sweeper.go Broker.Sweep swap due = true <> a.Wake()'
    reason: A wake-up takes effect only when the running actor yields, which is after both statements.
  - name: 'model/internal/broker/update.go Session.update swap if err != nil { return err } <> to, err := json.Marshal(after)'
    reason: It loses an error that cannot come, since each object of a plan can be encoded as JSON.
  - name: 'model/internal/broker/update.go Session.update swap to, err := json.Marshal(after) <> if err != nil { return err }'
    reason: It skips the check of an error that cannot come, since each object of a plan can be encoded as JSON.
  - name: 'model/internal/operator/agent.go agents.setPodspecs drop a.SleepBetween(50*time.Millisecond, 1500*time.Millisecond)'
    reason: It drops a random delay, which only varies the timing.
  - name: 'model/internal/operator/agent.go agents.awaitInit drop a.OnExit(func(error) { delete(g.initialising, pod.UID) })'
    reason: The entry of a dead init container stays. It is never woken, and the unit's next container or pod takes its place.
  - name: 'model/internal/operator/plan.go unitProvisioner.declared swap if k == kind.MutatingWebhooks || k == kind.ValidatingWebhook... <> if o.SetNamespace(""); k.Namespaced { o.SetNamespace(meta.Na...'
    reason: Neither statement reads what the other writes.
  - name: 'model/internal/operator/plan.go unitProvisioner.accounts swap objects = append(objects, &corev1.ServiceAccount{ObjectMeta:... <> for i, role := range account.Roles { roleName, binding := cm...'
    reason: The account is made after its roles, and still before the workload. A binding may name an account that is yet to come.
  - name: 'model/internal/operator/plan.go unitProvisioner.service swap if spec.OmitService || p.App.Charm.Service == "omit" { retur... <> service := &corev1.Service{ObjectMeta: p.MetaWith(p.App.Name...'
    reason: It only computes a value that the early exit then throws away.
  - name: 'model/internal/operator/pod.go unitProvisioner.makeContainer swap for _, name := range slices.Sorted(slices.Values(sim.MapOrde... <> for _, name := range slices.Sorted(slices.Values(sim.MapOrde...'
    reason: Neither statement reads what the other writes.
  - name: 'model/internal/operator/pod.go unitProvisioner.files swap if len(paths) > 1 && !p.State.Defects.On(defects.UnsortedFil... <> files := slices.Clone(set.Files)'
    reason: Neither statement reads what the other writes.
  - name: 'model/internal/operator/pod.go unitProvisioner.addStore swap if store.Scratch != nil { pod.Volumes = append(pod.Volumes, ... <> claim := p.StoreClaim(name, store)'
    reason: It only computes a value that the early exit then throws away.
  - name: 'model/internal/operator/workload.go unitProvisioner.ensure swap p.plan, p.spec, p.planned = p.makePlan(p.App.Podspec), p.App... <> for _, binding := range sim.Only[*rbacv1.RoleBinding](p.plan...'
    reason: The loop does something only when a defect is on.
  - name: 'model/internal/sidecar/agent.go InstallAgents swap c.Install(pebbleCommand, func(a *sim.Actor, pod *corev1.Pod)... <> c.Install(initCommand, func(a *sim.Actor, pod *corev1.Pod) e...'
    reason: Neither command begins with the other's words, so the order in which they are installed picks no other program.
  - name: 'model/internal/sidecar/pod.go provisioner.podSpec swap m.names = slices.Sorted(slices.Values(sim.MapOrder(p.Actor, ... <> for _, c := range m.Containers { m.rootless = m.rootless || ...'
    reason: Neither statement reads what the other writes.
  - name: 'model/internal/sidecar/pod.go podMaker.workload swap c.Env = []corev1.EnvVar{{Name: "JUJU_CONTAINER_NAME", Value:... <> c.Resources = corev1.ResourceRequirements{Requests: broker.L...'
    reason: Neither statement reads what the other writes.
  - name: 'model/internal/sidecar/worker.go provisioner.makeClaims off-by-one < to <= in ordinal < wanted'
    reason: The loop skips the extra ordinal unless its pod has come to be wanted meanwhile, and then the next pass would make the same claim.
  - name: 'model/internal/state/cleanup.go State.queueForcedRemoval drop s.queue("force-destroy "+u.Name(), wait, &Cleanup{app: app, ...'
    reason: The second clean-up of each unit kills it as well as removes it, so a forced removal ends at the same deadline.
  - name: 'model/internal/state/cleanup.go State.queue off-by-one 1 to 0 in return 1'
    reason: The binary search treats 0 and 1 alike.
  - name: 'model/internal/state/cleanup.go State.RunDueCleanups swap s.publish(sim.Job{Name: c.name, Owner: c.app.Name}) <> if c.unit == nil { s.forget(c.app) } else if u := s.targetOf...'
    reason: The end of the job is published after its work, in the same transaction.
  - name: 'model/internal/state/display.go State.publishStorage swap shown.Volume, shown.SizeMiB, shown.Location = storage.Volume... <> shown.Pool = cmp.Or(storage.App.Directives[storage.Store].Po...'
    reason: Neither statement reads what the other writes.
  - name: 'model/internal/state/leader.go State.elect swap if app.Leader != nil || len(candidates) == 0 { return } <> if number, drawn := s.Likeness.Leaders[app.Name]; drawn && a...'
    reason: The drawn leader becomes the only candidate only if it is one already, and the early exit still comes before the election.
  - name: 'model/internal/state/leader.go State.reserveLease swap app.Leader = app.Units[0] <> s.expireLease(app, leaseLength)'
    reason: The timer reads the leader only when it fires, which is after both statements.
  - name: 'model/internal/state/secret.go State.AddSecret swap c.Expired, c.Obsolete = map[int]bool{}, map[int]bool{} <> s.Secrets = append(s.Secrets, c)'
    reason: Neither statement reads what the other writes.
  - name: 'model/internal/state/secret.go State.UpdateSecret swap c.SecretInfo = info <> if content != nil && !maps.Equal(content, c.Revisions[c.Late...'
    reason: Neither statement reads what the other writes.
  - name: 'model/internal/state/state.go State.CommitNow swap s.touched = slices.Delete(s.touched, 0, 1) <> s.advance(app)'
    reason: An application that touches itself while it advances is not advanced again. A second advance finds nothing left to do.
  - name: 'model/internal/state/state.go State.DestroyModel swap how.DestroyStorage = !s.ReleasesStorage <> for _, name := range slices.Sorted(maps.Keys(s.Applications)...'
    reason: The model's own loop still destroys all storage that is not released, and a claim that comes later is destroyed because the model is dying.
  - name: 'model/internal/state/storage.go Storage.firstUser off-by-one < to <= in cmp.Or(cmp.Compare(a.Unit.Number, first.Number), cmp.Compare...'
    reason: Two units tie only if they have the same name, and only the name is shown.
  - name: 'model/internal/state/storage.go State.ReleaseStorage swap s.released[storage.UID] = true <> s.RemoveStorage(storage)'
    reason: Neither statement reads what the other writes.
  - name: 'model/internal/state/storage.go State.RemoveStorage drop delete(s.storageByClaim, storage.Name)'
    reason: An empty list stays in a map, and reads as no list does.
  - name: 'model/internal/state/storage.go State.RemoveStorage drop attachment.Unit.drop(attachment)'
    reason: The unit keeps an attachment that no status or hook reads, and its teardown removes that as any other, which only repeats that the storage is removed.
  - name: 'model/internal/state/unit.go State.Connect swap u.Agent, u.Hook, u.HookError = nil, "", "" <> s.agentWent(u)'
    reason: Neither statement reads what the other writes.
  - name: 'model/internal/state/unit_index.go Application.WatchUnits swap index.watchers = slices.DeleteFunc(index.watchers, func(w un... <> index.watchers = append(index.watchers, unitWatcher{a, notif...'
    reason: The new watcher's actor is alive, so the clean-up keeps it.
  - name: 'model/internal/storage/provisioner.go Provision swap for _, storage := range st.AllStorage() { perhapsGone = appe... <> b.Subscribe(a, kind.Claim, func(c sim.Change) { if perhapsGo...'
    reason: Nothing yields between the two statements, so no change comes between them.
  - name: 'model/internal/uniter/hook.go uniter.run swap u.begin(h, routine) <> begun = true'
    reason: Neither statement reads what the other writes.
  - name: 'model/internal/uniter/hook.go uniter.end swap u.HookError = failure(h) <> wait := backoff(max(u.Attempts, 1))'
    reason: Neither statement reads what the other writes.
  - name: 'model/internal/uniter/hook.go uniter.finish swap if h.Relation != nil { u.finishRelationHook(h) } <> if h.Secret != nil { u.finishSecretHook(h) }'
    reason: No hook is about both a relation and a secret, so at most one of the two statements does anything.
  - name: 'model/internal/uniter/relations.go uniter.unentered swap if !u.Alive() || slices.ContainsFunc(u.Memberships, func(m *... <> for _, some := range [][]*state.Relation{u.App.Peers, u.App....'
    reason: It only computes a value that the early exit then throws away.
  - name: 'model/internal/uniter/uniter.go Run swap unit.Changed.Watch(a) <> unit.App.Intent.Watch(a)'
    reason: Neither statement reads what the other writes.
