# Written by `pipeline demo`, which starts this folder afresh each time.
start: SITE_URL/
each: li
fields:
  id: {xpath: "@id"}
  title: h2
  brand: cite
  mpn: code
  price: {css: b, type: price, required: true}
key: id
fetch: {delay: 0}
