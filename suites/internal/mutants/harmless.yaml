# Mutants that no search should catch, because the provisioner still keeps its promises with them.
# This list is model-labelled: a language model judged each entry.
#
#   - name: 'the name as the tool prints it, in quotes'
#     reason: Why it does no harm.
harmless:
  - name: 'model/controller.go Model.trackBroker swap b.Await(a) <> a.SleepBetween(0, 500*time.Millisecond)'
    reason: The random delay comes before the wait for the broker. The worker still starts only once the broker is ready.
  - name: 'model/controller.go Model.trackBroker drop a.SleepBetween(0, 500*time.Millisecond)'
    reason: It drops a random delay, which only varies the timing.
  - name: 'model/internal/broker/broker.go Broker.Track swap if err := b.followDeclared(a); err != nil { return err } <> if !b.ready { b.ready = true b.becameReady.Fire() }'
    reason: Workers may start before a custom kind is followed. They wait for the kind before they write, and each object that reaches the cache later wakes its worker and the sweeper.
  - name: 'model/internal/broker/broker.go Broker.Track drop w.Err() [2]'
    reason: The broker still fails and restarts. Only the text of its error lacks the cause.
  - name: 'model/internal/broker/broker.go Broker.saw negate err == nil'
    reason: No version is remembered, so each read is a consistent one. That costs more, and is never staler.
  - name: 'model/internal/broker/ensure.go Session.Ensure off-by-one 0 to 1 in len(unwanted) == 0'
    reason: It only changes when a pass may be skipped. A deletion changes the inventory's version, so no needed pass is.
  - name: 'model/internal/broker/ensure.go Session.ensure swap switch { case err != nil: return err case !s.App.Alive(): re... <> if s.App.Applied[appliedKey(want)] == nil { s.Commit(func() ...'
    reason: Records are keyed by the object's stamp, so one that is made early or needlessly is still right.
  - name: 'model/internal/broker/objects.go Maker.Grant swap if !global { return []kind.Object{&rbacv1.Role{ObjectMeta: m... <> roleMeta, bindingMeta := m.Meta(Namespace+"-"+role), m.Meta(...'
    reason: It only computes a value that the early exit then throws away.
  - name: 'model/internal/broker/session.go Session.Cached swap if o := s.inventory.objects[key]; o != nil { return o } <> if o := s.Cache.Get(key); o != nil && s.owns(o) { return o }'
    reason: Both look-ups give the same object of the same cache.
  - name: 'model/internal/broker/session.go Session.write swap if s.App.Life == status.Removed { return ErrPending } <> written, err := send(s.Actor, r)'
    reason: A write after the removal is as one that was sent before it and landed late. The sweeper deletes what it leaves.
  - name: 'model/internal/broker/sweeper.go Broker.Sweep swap due = true <> a.Wake()'
    reason: A wake-up takes effect only when the running actor yields, which is after both statements.
  - name: 'model/internal/operator/agent.go agents.runOperator drop a.SleepBetween(200*time.Millisecond, 2*time.Second)'
    reason: It drops a random delay, which only varies the timing.
  - name: 'model/internal/operator/agent.go agents.setPodspecs drop a.SleepBetween(50*time.Millisecond, 1500*time.Millisecond)'
    reason: It drops a random delay, which only varies the timing.
  - name: 'model/internal/operator/agent.go agents.awaitInit drop a.OnExit(func(error) { delete(g.initialising, pod.UID) })'
    reason: The entry of a dead init container stays. It is never woken, and the unit's next container or pod takes its place.
  - name: 'model/internal/operator/plan.go unitProvisioner.declared swap if k == kind.MutatingWebhooks || k == kind.ValidatingWebhook... <> if o.SetNamespace(""); k.Namespaced { o.SetNamespace(meta.Na...'
    reason: Neither statement reads what the other writes.
  - name: 'model/internal/operator/plan.go unitProvisioner.accounts swap objects = append(objects, &corev1.ServiceAccount{ObjectMeta:... <> for i, role := range account.Roles { roleName, binding := cm...'
    reason: The account is made after its roles, and still before the workload. A binding may name an account that is yet to come.
  - name: 'model/internal/operator/plan.go unitProvisioner.accounts off-by-one > to >= in i > 0'
    reason: The first unnamed role gets the suffix 0. Its binding follows, so the account has the same rights.
  - name: 'model/internal/operator/plan.go unitProvisioner.service swap if spec.OmitService || p.App.Charm.Service == "omit" { retur... <> service := &corev1.Service{ObjectMeta: p.MetaWith(p.App.Name...'
    reason: It only computes a value that the early exit then throws away.
  - name: 'model/internal/operator/pod.go unitProvisioner.makeContainer swap for _, name := range slices.Sorted(slices.Values(sim.MapOrde... <> for _, name := range slices.Sorted(slices.Values(sim.MapOrde...'
    reason: Neither statement reads what the other writes.
  - name: 'model/internal/operator/pod.go unitProvisioner.files swap if len(paths) > 1 && !p.State.Defects.On(defects.UnsortedFil... <> files := slices.Clone(set.Files)'
    reason: Neither statement reads what the other writes.
  - name: 'model/internal/operator/units.go unitProvisioner.watchUnits swap p.pods, p.reportedScale = map[string]*corev1.Pod{}, p.App.Sc... <> p.App.WatchUnits(p.Actor, func(u *state.Unit) { p.note(u.Pro...'
    reason: Neither statement reads what the other writes.
  - name: 'model/internal/operator/workload.go unitProvisioner.deleteAndWait negate err != nil || live == nil'
    reason: It runs only when a defect is on.
  - name: 'model/internal/sidecar/worker.go Provision swap p.Commit(func() { app.Password = a.Rand().Hex(24) }) <> p.watchUnits()'
    reason: The watchers only note changes, and the first pass comes after both statements.
  - name: 'model/internal/state/cleanup.go State.queueForcedRemoval drop s.queue("force-destroy "+u.Name(), wait, &Cleanup{app: app, ...'
    reason: The second clean-up of each unit kills it as well as removes it, so a forced removal ends at the same deadline.
  - name: 'model/internal/state/cleanup.go State.queue off-by-one 1 to 0 in return 1'
    reason: The binary search treats 0 and 1 alike.
  - name: 'model/internal/state/cleanup.go State.RunDueCleanups swap s.publish(sim.Job{Name: c.name, Owner: c.app.Name}) <> if c.unit == nil { s.forget(c.app) } else if u := s.targetOf...'
    reason: The end of the job is published after its work, in the same transaction.
  - name: 'model/internal/state/life.go State.RemoveApplication swap s.touch(app) <> s.Changed.Fire()'
    reason: A wake-up takes effect only when the running actor yields, which is after both statements.
  - name: 'model/internal/state/life.go State.forget swap s.touch(app) <> s.Changed.Fire()'
    reason: A wake-up takes effect only when the running actor yields, which is after both statements.
  - name: 'model/internal/state/life.go State.forget swap s.Changed.Fire() <> s.wakeStorage(app.Storage...)'
    reason: A wake-up takes effect only when the running actor yields, which is after both statements.
  - name: 'model/internal/state/life.go State.forget drop s.RemoveUnit(u)'
    reason: With no defect on, each unit has gone before its application is forgotten.
  - name: 'model/internal/state/state.go State.Commit drop a.SleepBetween(time.Millisecond, 15*time.Millisecond)'
    reason: It drops a random delay, which only varies the timing.
  - name: 'model/internal/state/state.go State.CommitNow swap s.touched = slices.Delete(s.touched, 0, 1) <> s.advance(app)'
    reason: An application that touches itself while it advances is not advanced again. A second advance finds nothing left to do.
  - name: 'model/internal/state/storage.go State.DestroyStorageByUser swap storage.App.removedStorage = append(storage.App.removedStora... <> s.DestroyStorage(storage)'
    reason: Neither statement reads what the other writes.
  - name: 'model/internal/state/storage.go State.RemoveStorage drop delete(s.storageByClaim, storage.Name)'
    reason: An empty list stays in a map, and reads as no list does.
  - name: 'model/internal/state/unit_index.go Unit.Touch swap index.running.put(u, u.Alive() && u.Container.Current == Run... <> index.unassigned.put(u, u.Alive() && u.ProviderID == "")'
    reason: Neither statement reads what the other writes.
  - name: 'model/internal/state/unit_index.go Application.WatchUnits swap index.watchers = slices.DeleteFunc(index.watchers, func(w un... <> index.watchers = append(index.watchers, unitWatcher{a, notif...'
    reason: The new watcher's actor is alive, so the clean-up keeps it.
  - name: 'model/internal/storage/provisioner.go Provision swap for _, storage := range st.AllStorage() { perhapsGone = appe... <> b.Subscribe(a, kind.Claim, func(c sim.Change) { if perhapsGo...'
    reason: Nothing yields between the two statements, so no change comes between them.
  - name: 'model/internal/uniter/uniter.go Run swap unit.Changed.Watch(a) <> unit.App.Intent.Watch(a)'
    reason: Neither statement reads what the other writes.
