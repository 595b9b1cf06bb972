bundle: kubernetes
applications:
  shop:
    charm: ./shop
    scale: 2
    trust: true
  stock:
    charm: ./stock
    scale: 1
relations:
  - [shop:db, stock:db]
