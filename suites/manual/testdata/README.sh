python_environment
uv pip install -q jubilant -c "$PIP_CONSTRAINT"
cp -r suites/examples/charms/{shop,tests} .
rm tests/integration/test_stock.py
operator_project
stuck_model
