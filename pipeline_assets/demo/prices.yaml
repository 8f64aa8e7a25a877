# Written by `pipeline demo`, which starts this folder afresh each time.
catalogue: catalogue.csv
sources: [shop, market, haus]
confirmed: matches.csv # your yes and no, once you have filled in data/review/prices.csv
currency: {to: GBP, rates: fx}
max_age: 1 # a shop that is blocked counts with its offers of the day before
