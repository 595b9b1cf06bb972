# The linter is installed outside go.mod, so that users of the library do not inherit it.
LINTER_VERSION := v2.15.0
TOOLS ?= $(CURDIR)/.tools
LINTER := $(TOOLS)/golangci-lint-$(LINTER_VERSION)/golangci-lint
APIDIFF := $(TOOLS)/apidiff

# Tests on a real API server need its binaries: the ones that KUBEBUILDER_ASSETS names, else
# conda-forge's through micromamba, else those of setup-envtest, which has no control plane.
KUBERNETES_VERSION := 1.34
CONDA_ASSETS := $(TOOLS)/kubernetes-$(KUBERNETES_VERSION)
CONDA_PACKAGES = kubernetes-server=$(KUBERNETES_VERSION).3 kubernetes-client=$(KUBERNETES_VERSION).3 etcd actionlint
SETUP_ENVTEST := sigs.k8s.io/controller-runtime/tools/setup-envtest@release-0.25
ASSETS_HINT := Install micromamba, or set KUBEBUILDER_ASSETS to a folder with the binaries.
WITH_ASSETS = KUBEBUILDER_ASSETS="$$($(MAKE) --no-print-directory -s assets)" || exit; export KUBEBUILDER_ASSETS;

# A charm's code needs uv, and on Linux bubblewrap. Those on PATH come first.
UV_VERSION := 0.12.21
UV_HOME := $(TOOLS)/uv-$(UV_VERSION)
BWRAP_VERSION := 0.11.1
BWRAP_HOME := $(TOOLS)/bubblewrap-$(BWRAP_VERSION)
CONDA_CREATE := micromamba create -q -y --override-channels -c conda-forge
WITH_TOOLS = export PATH="$$PATH:$(UV_HOME)/bin:$(BWRAP_HOME)/bin";
ON_LINUX = [ "$$(go env GOHOSTOS)" = linux ]
export UV_SYSTEM_CERTS ?= 1

# The simulated Pebble is compared with the real one, which runs only on Linux.
PEBBLE_VERSION := v1.28.0
PEBBLE := $(TOOLS)/pebble-$(PEBBLE_VERSION)/pebble
WITH_PEBBLE = [ ! -x "$(PEBBLE)" ] || export SQUALL_PEBBLE="$${SQUALL_PEBBLE:-$(PEBBLE)}";

# uv fetches these into its own cache.
RUFF = $(WITH_TOOLS) uv tool run -q ruff@0.17.8 --config .ci/ruff.toml
MYPY = $(WITH_TOOLS) uv tool run -q --python '>=3.10' --from mypy==2.5.0 $1 mypy --config-file .ci/mypy.ini --cache-dir "$(TOOLS)/mypy"

.PHONY: run help build assets tools pebble charms conformance test long exact subjects suites bench dist api fuzz mutants
.PHONY: lint lint-python format

run: build tools ## Find each reported defect by blind search (the default)
	$(WITH_TOOLS) bin/squall bugs --seed 1

help: ## List the targets
	@awk -F ':.*## ' '/^[a-z-]+:.*## / { printf "%-12s %s\n", $$1, $$2 }' $(MAKEFILE_LIST)

build: ## Build bin/squall
	go build -o bin/ ./suites/cmd/squall

# One pattern parts the tests, so each is in exactly one of these targets. Plain go test runs both.
LONG := _Long$$

# The oracle reads docs/fidelity.md, which is outside its module, where go test would not see a change.
test: tools pebble ## Run the tests, except the long ones
	$(WITH_TOOLS) $(WITH_PEBBLE) $(WITH_ASSETS) go test -timeout 30m -skip '$(LONG)' ./...
	go -C suites/oracle test -count=1 ./...

long: tools pebble ## Run the long searches and comparisons: the tests whose names end in _Long
	$(WITH_TOOLS) $(WITH_PEBBLE) $(WITH_ASSETS) go test -timeout 30m -run '$(LONG)' ./...

exact: build tools ## Test hosted controllers on the seeded runtime, where runs must replay exactly
	$(WITH_TOOLS) $(WITH_ASSETS) bin/squall test -timeout 30m ./properties ./suites/examples/...

subjects: build ## Test controllers that others wrote, in a module of their own
	$(WITH_ASSETS) bin/squall test -C suites/subjects -timeout 1h ./...

suites: ## Play the reports' stories; LABELS=rotation chooses some
	$(WITH_ASSETS) go test ./suites -count=1 -run TestReports -v -ginkgo.v -ginkgo.label-filter='$(LABELS)'

charms: tools ## Check the example charms in full, in an hour; the tests run a seeded part
	$(WITH_TOOLS) go test ./suites -count=1 -timeout 3h -v -run ExampleCharms -charm-runs 1000 -all-variants
	$(WITH_TOOLS) go test ./suites/internal/cli -count=1 -timeout 1h -v -run ExampleCharms -charm-replays 200

conformance: ## Compare with real Kubernetes in full; the tests run a seeded part
	$(WITH_ASSETS) go test ./suites/conformance -count=1 -timeout 2h -v -requests 20000 -sequences 200
	$(WITH_ASSETS) go test ./suites -count=1 -timeout 1h -run TestReports -backend control-plane

BENCH ?= API StatefulSet Search Operator OperatorJobs OperatorPolling Jobs Inputs Scenarios Units Folder Scale LargeModel Campaign Charms CharmCampaign Pytest
bench: build tools pebble ## Measure docs/performance.md, in 40 minutes; BENCH=API chooses a part
	go build -o bin/ ./suites/internal/peak
	@set -e; $(WITH_TOOLS) $(WITH_PEBBLE) $(WITH_ASSETS) for name in $(BENCH); do \
		package=./suites/bench; [ $${name#Operator} = $$name ] || package=./suites/examples/database/internal/controller; \
		go test -timeout 1h -benchtime 3s -run '^$$' -bench "^Benchmark$$name$$" $$package; \
	done

PLATFORMS ?= linux/amd64 linux/arm64 darwin/amd64 darwin/arm64 windows/amd64
dist: ## Pack the command for each of PLATFORMS, in dist
	@set -e; for platform in $(PLATFORMS); do \
		name=squall-$$(echo $$platform | tr / -); mkdir -p dist/$$name; cp -R README.md docs dist/$$name; \
		CGO_ENABLED=0 GOOS=$${platform%/*} GOARCH=$${platform#*/} go build -buildvcs=auto -trimpath -ldflags=-s -o dist/$$name/ ./suites/cmd/squall; \
		tar -C dist -czf dist/$$name.tar.gz $$name; rm -r dist/$$name; echo dist/$$name.tar.gz; \
	done

LAST_RELEASE := 0c675fd
BASE ?= $(LAST_RELEASE)
api: $(APIDIFF) ## Fail if the exported API breaks that of BASE, by default the last release
	@.ci/api "$(APIDIFF)" '$(BASE)'

# Only Squall's own code is instrumented, which guides the fuzzer better and saves a cold build.
FUZZ ?= FuzzScenarios
FUZZTIME ?= 10m
FUZZ_DIR ?= $(CURDIR)/.fuzz
fuzz: ## Fuzz scenarios for FUZZTIME, with DEFECTS on; FUZZ=FuzzBundle chooses a reader
	go test -c -gcflags='$(shell go list -m)/...=-d=libfuzzer' -o bin/fuzz.test ./suites/fuzz
	@.ci/fuzz "$(CURDIR)/bin/fuzz.test" "$(FUZZ_DIR)" '$(FUZZ)' '$(FUZZTIME)' '$(DEFECTS)'

# The shell reads each value from the environment, so a pattern needs no second layer of quotes and keeps its $.
MUTANTS_OPTION = $(if $(value $2),-$1 "$$$2")
export MUTANTS_MATCH := $(value MATCH)
mutants: ## Search for a sample of mechanical mistakes in the provisioner; see docs/mutants.md
	go build -o bin/ ./suites/internal/mutants
	@bin/mutants $(call MUTANTS_OPTION,sample,SAMPLE) $(call MUTANTS_OPTION,sample-seed,SAMPLE_SEED) \
		$(call MUTANTS_OPTION,seed,SEED) $(call MUTANTS_OPTION,runs,RUNS) $(call MUTANTS_OPTION,jobs,JOBS) \
		$(call MUTANTS_OPTION,match,MUTANTS_MATCH) $(call MUTANTS_OPTION,json,JSON) $(MUTANTS_FLAGS)

assets: ## Print the folder of the Kubernetes binaries, fetching them if need be
	@set -e; dir="$(CONDA_ASSETS)/bin"; \
	if [ -n "$$KUBEBUILDER_ASSETS" ]; then dir=$$KUBEBUILDER_ASSETS; \
	elif [ -x "$$dir/kubectl" ]; then :; \
	elif command -v micromamba >/dev/null; then \
		$(CONDA_CREATE) -p "$(CONDA_ASSETS)" $(CONDA_PACKAGES) >&2; \
	else \
		dir=$$(go run $(SETUP_ENVTEST) use $(KUBERNETES_VERSION).x --bin-dir "$(TOOLS)/envtest" -p path) || \
			{ echo "No Kubernetes binaries were fetched. $(ASSETS_HINT)" >&2; exit 1; }; \
	fi; \
	for name in etcd kube-apiserver; do \
		[ -x "$$dir/$$name" ] || { echo "There is no $$name in '$$dir'. $(ASSETS_HINT)" >&2; exit 1; }; \
	done; \
	echo "$$dir"

# A tool that cannot be fetched does not stop the other tests. Those that need it are skipped, or fail with CI=true.
tools: ## Fetch uv and bubblewrap, unless they are on PATH
	@$(WITH_TOOLS) uv --version >/dev/null 2>&1 || \
		python3 -m pip install -q --upgrade --only-binary :all: --target "$(UV_HOME)" uv==$(UV_VERSION) || \
		$(CONDA_CREATE) -p "$(UV_HOME)" uv=$(UV_VERSION) || \
		echo "uv was not fetched. To run charms' code, install it, or else pip or micromamba." >&2
	@$(WITH_TOOLS) ! $(ON_LINUX) || command -v bwrap >/dev/null || \
		$(CONDA_CREATE) -p "$(BWRAP_HOME)" bubblewrap=$(BWRAP_VERSION) || \
		echo "bubblewrap was not fetched. To run charms' code, install it, or else micromamba." >&2

pebble: ## Build the real Pebble for the tests, on Linux, unless SQUALL_PEBBLE names one
	@[ -n "$$SQUALL_PEBBLE" ] || [ -x "$(PEBBLE)" ] || ! $(ON_LINUX) || \
		GOBIN="$(dir $(PEBBLE))" go install github.com/canonical/pebble/cmd/pebble@$(PEBBLE_VERSION)

lint: $(LINTER) lint-python ## Run the linters
	$(LINTER) run ./... ./sim/testdata/documenttest
	cd suites/subjects && $(LINTER) run ./...
	cd suites/oracle && $(LINTER) run ./...

# Every charm has a module named charm, so each is checked by itself, with its own requirements.
lint-python: tools ## Run only the linters of Python: ruff and mypy
	$(RUFF) check
	$(RUFF) format --check
	$(call MYPY) model/internal/sandbox/runner
	$(call MYPY,--with-requirements=suites/pytest/testdata/requirements.txt) suites/pytest/pytest_squall suites/examples/charms/tests
	@set -e; for charm in $(patsubst %/src/charm.py,%,$(wildcard suites/examples/charms/*/src/charm.py)); do \
		needs=--with=ops==3.9.0; [ ! -f $$charm/requirements.txt ] || needs=--with-requirements=$$charm/requirements.txt; \
		echo "mypy $$charm"; export MYPYPATH=$$charm/lib; $(call MYPY,$$needs) $$charm/src; \
	done

format: $(LINTER) tools ## Format the Go and Python files
	$(RUFF) check --select I --fix
	$(RUFF) format
	$(LINTER) fmt ./...
	cd suites/subjects && $(LINTER) fmt ./...
	cd suites/oracle && $(LINTER) fmt ./...

$(LINTER):
	GOBIN=$(dir $@) go install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@$(LINTER_VERSION)

$(APIDIFF):
	GOBIN=$(dir $@) go install golang.org/x/exp/cmd/apidiff@v0.0.0-20261121134650-e1094eeca1b5
