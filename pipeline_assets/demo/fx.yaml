# Written by `pipeline demo`, which starts this folder afresh each time.
start: SITE_URL/
each: rates
fields:
  currency: currency
  rate: {jmespath: rate, type: decimal} # of that currency for one pound
key: currency
fetch: {delay: 0}
