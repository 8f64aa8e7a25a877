# Written by `pipeline demo`, which starts this folder afresh each time.
sheets:
  Positions: >
    SELECT product AS "SKU", title AS "Product", our_price AS "Our price", lowest AS "Lowest",
      currency AS "Currency", cheapest_source AS "Cheapest shop", rank AS "Our rank",
      price_index AS "Index", url AS "Link"
    FROM prices.positions WHERE _day = $day ORDER BY price_index DESC
  Offers: >
    SELECT product AS "SKU", source AS "Shop", title AS "Listed as", price AS "Price in GBP",
      shown_price AS "Shown price", shown_currency AS "Shown in", in_stock AS "In stock", url AS "Link"
    FROM prices.offers WHERE _day = $day ORDER BY product, price
to: out/morning.xlsx
