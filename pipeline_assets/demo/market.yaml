# Written by `pipeline demo`, which starts this folder afresh each time.
start: SITE_URL/
each: items
fields:
  id: id
  title: name
  gtin: {jmespath: ean, type: gtin}
  price: {jmespath: price, type: price, currency: GBP, required: true}
  in_stock: {jmespath: available, type: bool}
key: id
fetch: {delay: 0}
