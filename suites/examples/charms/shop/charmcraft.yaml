name: shop
type: charm
summary: A web shop behind a LoadBalancer
description: An example for Squall. Its units know each other, and keep their goods in a stock.

base: ubuntu@24.04
platforms:
  amd64:
parts:
  charm:
    plugin: python
    source: .
    python-requirements: [requirements.txt]

containers:
  web:
    resource: web-image
resources:
  web-image:
    type: oci-image

peers:
  cluster:
    interface: shop_cluster
requires:
  db:
    interface: stock
    limit: 1

config:
  options:
    greeting:
      type: string
      default: Welcome
      description: The words at the top of each page.
