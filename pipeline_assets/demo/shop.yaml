# Written by `pipeline demo`, which starts this folder afresh each time.
start: SITE_URL/
next: a[rel=next]
each: li.card
fields:
  department: .department
follow:
  link: h2 a
  fields:
    sku: {css: .sku, regex: 'No\. (\S+)'}
    title: h1
    price: {css: .price, type: price, required: true, min: 1, max: 500}
    in_stock: {css: .stock, contains: In stock}
key: sku
checks:
  volume: {min: 40}
fetch:
  delay: 0 # the shop is on this machine
