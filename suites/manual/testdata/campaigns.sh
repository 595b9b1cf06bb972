# The example operator, with only its first test, under the page's names.
cd suites/examples/database
find . -name '*_test.go' ! -name first_test.go -delete
sed -i -e 's/^func TestUnderFaults_Long.*/func subject() properties.Subject {/' \
  -e 's/properties.Check(t, /return /' -e 's/^\t})$/\t}/' internal/controller/first_test.go
echo 'func TestOperator(t *testing.T) { properties.Check(t, subject()) }' >>internal/controller/first_test.go
grep '^func FuzzOperator' "$clone/docs/campaigns.md" >>internal/controller/first_test.go
