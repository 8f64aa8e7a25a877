# Written by `pipeline demo`, which starts this folder afresh each time.
sheets:
  Positions: >
    SELECT product, title, our_price, lowest, currency, cheapest_source, rank, price_index, url
    FROM prices.positions WHERE _day = $day ORDER BY price_index DESC
  Offers: >
    SELECT product, source, title, price, currency, shown_price, shown_currency, in_stock, url
    FROM prices.offers WHERE _day = $day ORDER BY product, price
to: out/morning.xlsx
