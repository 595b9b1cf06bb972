# The files that the manual takes for the reader's own. This runs before each page, in its shell, at the top of a clone.
clone=$PWD
mkdir bin && cp "$GOBIN/squall" bin

# A command that is given no seed draws one. Here it always draws 1, so that a failure repeats.
squall() {
  if [[ $1 =~ ^(check|bugs)$ && $* != *--seed* ]]; then set -- "$@" --seed 1; fi
  command squall "$@"
}
export PYTEST_ADDOPTS=--squall-seed=1 SQUALL_JUJU_FLAGS=--seed=1
# A controller's search would otherwise have 100 runs.
export SQUALL_RUNS=4

cp -r suites/examples/charms/shop my-charm
cp -r fixtures/charms charms
cp fixtures/examples/shop.yaml bundle.yaml
cp model/internal/deployment/testdata/plan.json .
sed -n 's/^  - //p' suites/internal/cli/testdata/pasted/service-reboot.yaml >commands.txt

mkdir -p deploy overlays/prod
cp properties/testdata/web.yaml deploy/install.yaml
cp deploy/install.yaml overlays/prod
echo '{namePrefix: prod-, resources: [install.yaml]}' >overlays/prod/kustomization.yaml

# An empty Python environment. The page itself must install what it uses.
python_environment() {
  uv venv -q --seed --python '>=3.10' "$TMPDIR/venv"
  . "$TMPDIR/venv/bin/activate"
  export PIP_CONSTRAINT=$clone/suites/pytest/testdata/requirements.txt
}

# The example operator as a project of its own, with none of its tests.
operator_project() {
  cp -r suites/examples/database my-operator
  find my-operator -name '*_test.go' -delete
  find my-operator -type f -exec sed -i 's,github.com/squall/squall/suites/examples,example.com,' {} +
  printf 'module example.com/database\n\ngo 1.26.0\n' >my-operator/go.mod
}

# juju is squall juju here. This gives it a model in which a unit is stuck.
stuck_model() {
  juju --juju 4.0.1 --assume postgresql-k8s add-model shop
  juju deploy postgresql-k8s db --channel 14/stable
  juju wait-for unit db/0
  juju remove-application db --no-prompt
  pass_time
  juju deploy postgresql-k8s db --channel 14/stable
  pass_time
}

pass_time() { for _ in 1 2 3 4 5 6; do juju status >/dev/null; done; }
