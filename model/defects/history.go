package defects

// span is what is known of a defect in one series.
type span struct {
	series string
	// reported are the releases that reports name, or the series if they name none. If it is empty, only the code
	// shows the defect.
	reported []string
	// since is the release that brought the defect in, if one is known to have.
	since string
	// fix names the upstream change, and fixed the first release that has it. Both are empty if none is known.
	fix, fixed string
	// dated says that no release notes name the fix: fixed is worked out from dates, and may be a little late.
	dated bool
	// sources say where all this was read.
	sources string
}

// history has the series in which each defect is known, oldest first. docs/versions.md prints it.
var history = map[Name][]span{
	UnsortedFiles: {{
		series: "2.8", reported: []string{"2.8"}, fix: "PR 12070", fixed: "2.8.6", dated: true,
		sources: "LP 1895598. The fix was on the branch by 8 October 2020 (PR 12107), when that was 2.8.6 (PR 12100)",
	}},
	RBACRecreate: {
		{series: "2.7", sources: "PR 10706 added the polling in October 2019, before 2.7.0"},
		{series: "2.8", reported: []string{"2.8"}, sources: "LP 1895598"},
		{
			series: "2.9", fix: "PR 15860", fixed: "2.9.45", dated: true,
			sources: "PR 15860, merged on 6 July 2023, leaves an unchanged binding alone",
		},
		{series: "3.0", sources: "Its last release, 3.0.3, came before the fix"},
		{
			series: "3.1", fix: "PR 15860", fixed: "3.1.6", dated: true,
			sources: "PR 15875 lists the fix's merge into 3.1, after 3.1.5",
		},
		{
			series: "3.2", fix: "PR 15860", fixed: "3.2.2", dated: true,
			sources: "PR 15875 merged the fix into 3.2, after 3.2.0",
		},
	},
	StatelessPodReport: {{
		series: "2.7", reported: []string{"2.7"}, fix: "PR 11431", fixed: "2.7.6",
		sources: "LP 1871388 found it gone in 2.7.6. PR 11431 fits by date and symptom",
	}},
	PVCLookupIgnoresID: {{
		series: "2.9", reported: []string{"2.9"}, fix: "PR 13519", fixed: "2.9.21", dated: true,
		sources: mergedBefore13527,
	}},
	StorageWorkerOutlivesApp: {{
		series: "2.9", reported: []string{"2.9"}, fix: "PR 13517", fixed: "2.9.21", dated: true,
		sources: mergedBefore13527,
	}},
	AttachmentNotFound: {{
		series: "2.9", reported: []string{"2.9"}, fix: "PR 13516", fixed: "2.9.21", dated: true,
		sources: mergedBefore13527,
	}},
	UnitCounterSurvives: {
		{
			series: "2.9", reported: []string{"2.9"}, fix: "PR 13527", fixed: "2.9.21",
			sources: "LP 1946382. The notes of 2.9.21 list the fix by its symptom (LP 1952014)",
		},
		{
			series: "4.0", reported: []string{"4.0.0", "4.0.1"}, fix: "PR 22329", fixed: "4.0.11",
			sources: "juju/juju#21422 and #21455; the notes of 4.0.11",
		},
	},
	ForceCleanupByName: {{
		series: "2.9", reported: []string{"2.9"}, fix: "PR 13545", fixed: "2.9.25", dated: true,
		sources: "LP 1946382. The PR was opened on 3 December 2021, so 2.9.22 may have it too",
	}},
	SilentResourceError: {
		{series: "2.9", reported: []string{"2.9"}, sources: "LP 1946382"},
		{series: "3.6", reported: []string{"3.6"}, sources: "juju/juju#22552; caasapplicationprovisioner/ops.go at 00133b9"},
	},
	StaleInstallingMessage: {{series: "2.9", reported: []string{"2.9"}, sources: "LP 1946382"}},
	ServiceReset: {
		{series: "2.9", reported: []string{"2.9.44"}, sources: "canonical/traefik-k8s-operator#257"},
		{series: "3.1", reported: []string{"3.1.5"}, sources: "canonical/traefik-k8s-operator#257"},
		{series: "3.2", reported: []string{"3.2"}, sources: "canonical/vault-k8s-operator#22"},
		{series: "3.6", sources: "application/application.go at c0a0fe5"},
		{series: "4.0", sources: "application/application.go at a243d51"},
	},
	OrphanStatefulSet: {{
		series: "3.6", reported: []string{"3.6.13"}, since: "3.6.13", fix: "PR 21786", fixed: "3.6.19",
		sources: "juju/juju#21722, which finds 3.6.12 free of it; the notes of 3.6.19",
	}},
	EarlyScaleLost: {{
		series: "3.6", reported: []string{"3.6.14"}, fix: "PR 21759", fixed: "3.6.19",
		sources: "juju/juju#21735; the notes of 3.6.19",
	}},
	DetachDeletesClaim: {{
		series: "4.0", reported: []string{"4.0.14"},
		sources: "juju/juju#23335, which traces it to 4.0.0 and finds 3.6 free of it",
	}},
	RefreshKeepsContainers: {{
		series: "3.6", reported: []string{"3.6.9"},
		sources: "juju/juju#21648 and #22433; resources/statefulset.go at 06e9941",
	}},
	ConstraintsDropped: {{
		series: "4.0", reported: []string{"4.0.11"}, fix: "PR 22703", fixed: "4.0.12",
		sources: "juju/juju#22650, which finds 3.6 free of it; the notes of 4.0.12",
	}},
	UpgradeNeedsStatefulSet: {{
		series: "3.6", reported: []string{"3.6.14"},
		sources: "juju/juju#21684, an upgrade from 3.6.12",
	}},
	UpgradeRerenders: {{
		series: "2.9", reported: []string{"2.9.34"}, fix: "PR 14974", fixed: "2.9.38", dated: true,
		sources: "PR 14974, opened on 8 December 2022, shows it in an upgrade from 2.9.34",
	}},
	PodsOutliveRemoval: {{
		series: "4.0", reported: []string{"4.0.2"}, fix: "PRs 21905 and 23390", fixed: "4.0.16",
		sources: "juju/juju#21843. After the first PR a forced removal could still leave pods, say the notes of 4.0.16",
	}},
	EarlyRemovalHangs:       {{series: "3.6", reported: []string{"3.6.23"}, sources: "juju/juju#22599"}},
	StatefulSetNotRecreated: {{series: "3.6", reported: []string{"3.6.12"}, sources: "juju/juju#21684"}},
}

const mergedBefore13527 = "LP 1946382. The fix was merged before PR 13527, which is in 2.9.21"
