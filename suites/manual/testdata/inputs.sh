juju --charms charms add-model shop
juju deploy webapp
juju wait-for application webapp
echo 'applications: {webapp: {options: {greeting: welcome}}}' >overlay.yaml
